"""Operators, with Hive's precedence.

sqlglot's methods read OR, AND, `=`, `+`, `*` and `^`, and what follows BETWEEN, IN, LIKE and `[`. The methods
here are the levels at which Hive's precedence differs.
"""

# ruff: noqa: RUF012

from __future__ import annotations

from collections.abc import Container
from typing import Any

from sqlglot import TokenType, exp

from hiveplay.errors import SemanticError, Span
from hiveplay.syntax.dialect import nodes
from hiveplay.syntax.dialect.terms import E, TermParser, found

#: Loosest first. For sqlglot they are one level.
_BITWISE: dict[str, tuple[int, type[exp.Expr]]] = {
    "|": (0, exp.BitwiseOr),
    "&": (1, exp.BitwiseAnd),
    "||": (2, exp.DPipe),
}
_PREFIXES: dict[str, type[exp.Expr]] = {"+": nodes.UnaryPlus, "-": exp.Neg, "~": exp.BitwiseNot}
_NEGATABLE = {"LIKE", "RLIKE", "REGEXP", "IN", "BETWEEN"}


class ExpressionParser(TermParser):
    EXPONENT = {TokenType.CARET: exp.BitwiseXor}
    IS_PREDICATE_TOKENS = {TokenType.IS}
    BRACKETS = frozenset({TokenType.L_BRACKET})
    ARRAY_CONSTRUCTORS = {}

    def expression(self, instance: E, token: object = None, comments: object = None) -> E:
        """Give a span to an operator that sqlglot has built. Its symbol follows its left operand."""
        if isinstance(instance, (exp.Binary, exp.Bracket)):
            # A Paren without a span is one that sqlglot has added.
            left = instance.this.meta or instance.this.this.meta
            self._place(instance, left["first"], left["next"])
        return instance

    def _parse_equality(self, parse_is: bool = True) -> exp.Expr | None:
        """NOT is a level of its own, so `a = NOT b` is an error."""
        first = self._index
        if self._accept_prefix(("NOT",)):
            return self.node(exp.Not, first, first, this=super()._parse_equality())
        return super()._parse_equality()

    def _accept_prefix(self, words: Container[str]) -> str | None:
        if self._curr.word not in words:
            return None
        operator = self.take()
        if self._curr.word in words:
            raise _doubled_prefix(operator.word, self.span_of(operator))
        return operator.word

    def _parse_range(self, this: exp.Expr | None = None, parse_is: bool = False) -> exp.Expr:
        """Of the forms of IS, only IS DISTINCT FROM is on the level of `=`."""
        self.expect("IS")
        kind = exp.NullSafeEQ if self.accept("NOT") else exp.NullSafeNEQ
        self.expect("DISTINCT", "FROM")
        return self.expression(kind(this=this, expression=self._parse_comparison()))

    def _parse_comparison(self, this: exp.Expr | None = None) -> exp.Expr:
        """`<`, LIKE, IN and BETWEEN are one level, and do not chain."""
        first = self._index
        if this:
            return this
        if self.accept("EXISTS"):
            return self.node(exp.Exists, first, this=self._parse_inner_query())
        this = self._parse_bitwise()
        token = self._index
        if kind := self.COMPARISON.get(self._curr.token_type):
            self._advance()
            return self.node(kind, first, token, this=this, expression=self._parse_bitwise())
        if self._curr.word in _NEGATABLE:
            return self._parse_negatable(this, first)
        if self._curr.word == "NOT" and self.peek(1).word != "ENFORCED":
            if self.peek(1).word not in _NEGATABLE:
                self.unrecognized("expression specification", ahead=1)
            self._advance()
            return self.node(exp.Not, first, token, this=self._parse_negatable(this, first))
        return this

    def _parse_negatable(self, this: exp.Expr, first: int) -> exp.Expr:
        token = self._index
        operator = self.take()
        if operator.word == "IN":
            self.require("(")
            if self._at_query():
                return self.node(exp.In, first, token, this=this, query=self._parse_likely_query())
        elif operator.word == "LIKE" and (quantifier := self.accept_any(("ANY", "ALL"))):
            patterns = (exp.Any if quantifier == "ANY" else exp.All)(this=self.parse_tuple())
            return self.node(exp.Like, first, token, this=this, expression=patterns)
        predicate: exp.Expr = self.RANGE_PARSERS[operator.token_type](self, this)
        return self._place(predicate, first, token)

    def _parse_bitwise(self, loosest: int = 0) -> exp.Expr:
        this = found(self._parse_term())
        while (operator := _BITWISE.get(self._curr.word)) and operator[0] >= loosest:
            self._advance()
            this = self.expression(operator[1](this=this, expression=self._parse_bitwise(operator[0] + 1)))
        return this

    def parse_sum(self) -> exp.Expr:
        """Read an expression whose operators bind at least as tightly as `+`."""
        return found(self._parse_term())

    def _parse_unary(self) -> exp.Expr:
        """Tightest first: `[]` and `.`, one sign, and IS NULL."""
        start = self._index
        prefix = self._accept_prefix(_PREFIXES)
        first = self._index
        this = self._parse_head()
        while self._curr.word in (".", "["):
            if self.accept("."):
                field = self.parse_identifier("expression specification")
                this = self.node(exp.Dot, first, this=this, expression=field)
            else:
                this = found(self._parse_bracket(this))
        if prefix:
            this = self.node(_PREFIXES[prefix], start, start, this=this)
        if self._curr.word == "IS" and not (self.at("IS", "DISTINCT") or self.at("IS", "NOT", "DISTINCT")):
            self._advance()
            negate = self.accept("NOT")
            value = self.expect_any(("NULL", "TRUE", "FALSE"), "expression specification")
            return self.expression(exp.Is(this=this, expression=exp.Var(this=value), negate=negate))
        return this

    def _parse_bracket_key_value(self, *_: Any, **__: Any) -> exp.Expr:
        """One index, and no slice."""
        index = self.parse_expression()
        self.require("]")
        return index


def _doubled_prefix(word: str, span: Span) -> SemanticError:
    """Of two prefix operators in a row, Hive's grammar leaves the first without an operand."""
    code, problem, detail = {
        "NOT": (10015, "Arguments length mismatch", "The operator NOT only accepts 1 argument."),
        "-": (10014, "Wrong arguments", "GenericUDFOPMinus requires two arguments."),
        "+": (10014, "Wrong arguments", "GenericUDFOPPlus requires two arguments."),
        "~": (10014, "Wrong arguments", "The operator ~ has no operand."),
    }[word]
    hint = f"Put what follows {span.text} in parentheses."
    return SemanticError(
        f"Line {span.position} {problem} '{span.text}': {detail}", code, span=span, hint=hint
    )
