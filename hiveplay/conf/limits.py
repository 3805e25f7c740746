"""How large a statement and its data may be. docs/limits.md lists the same figures."""

from __future__ import annotations

from typing import NamedTuple

from hiveplay.errors import Span, UnsupportedError


class Limit(NamedTuple):
    maximum: int
    #: What is counted, as it reads after the number.
    unit: str

    def check(self, amount: int, span: Span | None = None) -> None:
        """Refuse an amount past the limit."""
        if amount > self.maximum:
            raise self.refusal(span)

    def refusal(self, span: Span | None = None) -> UnsupportedError:
        hint = "This is a limit of hiveplay's, not of Hive's."
        return UnsupportedError(f"more than {self.maximum:,} {self.unit}", span=span, hint=hint)


STATEMENT_SIZE = Limit(32_000_000, "characters in one statement")
VARIABLE_GROWTH = Limit(10_000_000, "characters that variables add to one statement")
SCRIPT_DEPTH = Limit(20, "levels of scripts that `source` one another")
TOKENS = Limit(2_000_000, "words and symbols in one statement")
NESTING = Limit(2_000, "levels of parentheses, brackets or CASE")
#: `a + b + c` is as deep as it is long. AND, OR, IN and CASE are flat.
EXPRESSION_DEPTH = Limit(10_000, "levels of operators and calls in one expression")
#: The optimiser writes some expressions into others, which can double them at each level.
EXPRESSION_SIZE = Limit(1_000_000, "terms in one expression")
TYPE_DEPTH = Limit(100, "levels of nested types")
VIEW_DEPTH = Limit(1_000, "levels of views and common tables that read one another")
JOINED_TABLES = Limit(256, "tables and lateral views in one FROM clause")
SET_BRANCHES = Limit(2_000, "branches in one UNION, INTERSECT or EXCEPT")
COLUMNS = Limit(20_000, "columns")
MACRO_CALLS = Limit(10_000, "calls of macros in one statement")
#: Common tables and views are planned anew at each use, and Hive prints shared operators again.
OPERATORS = Limit(40_000, "operators in one plan")
PLAN_COLUMNS = Limit(500_000, "columns in all the operators of one plan")
#: With `t2.a = t1.a + 1` down a chain of joins, each condition on a key is copied, and grows, at every one.
COPIED_TERMS = Limit(250_000, "terms in the conditions that are copied across joins")
PLAN_LINES = Limit(400_000, "lines in one EXPLAIN")
PRINTED_PLAN = Limit(16_000_000, "bytes in a plan that `--plan` reads")
PRINTED_OPERATORS = Limit(10_000, "operators in a plan that `--plan` reads")
PLAN_DEPTH = Limit(2_000, "levels of indentation in a plan that `--plan` reads")
GROUPING_SETS = Limit(65_536, "grouping sets")
PARTITIONS = Limit(20_000, "partitions written by one insert")
TEXT_LENGTH = Limit(100_000_000, "characters in a value that a function builds, pads or repeats")
COPIED_ROWS = Limit(10_000_000, "copies of one row, by `replicate_rows`, INTERSECT ALL or EXCEPT ALL")
#: Ctrl-C cannot reach a match on a task's thread, so without this one that backtracks would never end.
MATCH_TIME = Limit(20, "seconds for one regular expression on one value")

#: Python's recursion limit, under which any statement within these limits is parsed, planned and run.
PYTHON_FRAMES = 200_000
