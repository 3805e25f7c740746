"""The statements that look inside another: EXPLAIN in all its forms, PROFILE, TRACE and COMPARE."""

from __future__ import annotations

from dataclasses import dataclass
from enum import Enum

from hiveplay.syntax.tree import Expression, Query, Statement


class ExplainOption(Enum):
    EXTENDED = "EXTENDED"
    FORMATTED = "FORMATTED"
    DEPENDENCY = "DEPENDENCY"
    LOGICAL = "LOGICAL"
    AUTHORIZATION = "AUTHORIZATION"
    ANALYZE = "ANALYZE"
    REOPTIMIZATION = "REOPTIMIZATION"
    VECTORIZATION = "VECTORIZATION"


class VectorizationOption(Enum):
    """What may follow EXPLAIN VECTORIZATION: ONLY, and then one level of detail."""

    ONLY = "ONLY"
    SUMMARY = "SUMMARY"
    OPERATOR = "OPERATOR"
    EXPRESSION = "EXPRESSION"
    DETAIL = "DETAIL"


@dataclass(eq=False, repr=False)
class Explain(Statement):
    """Hive's EXPLAIN."""

    statement: Statement
    options: frozenset[ExplainOption | VectorizationOption] = frozenset()


@dataclass(eq=False, repr=False)
class OwnExplain(Statement):
    """A form of EXPLAIN that Hive 3.1 does not have."""

    statement: Statement


class ExplainTree(OwnExplain):
    pass


class ExplainSteps(OwnExplain):
    pass


class ExplainCbo(OwnExplain):
    pass


class ExplainLineage(OwnExplain):
    pass


class ExplainMermaid(OwnExplain):
    pass


@dataclass(eq=False, repr=False)
class Profile(Statement):
    statement: Statement


@dataclass(eq=False, repr=False)
class Trace(Statement):
    """TRACE, TRACE WHERE (a condition on a source table) or TRACE RESULT WHERE (one on the result)."""

    statement: Statement
    condition: Expression | None = None
    on_result: bool = False


@dataclass(eq=False, repr=False)
class Compare(Statement):
    """COMPARE (query) WITH (query) [ON (keys)]."""

    queries: tuple[Query, Query]
    keys: list[str]
