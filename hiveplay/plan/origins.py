"""Why an operator or a condition exists, in the user's terms."""

from __future__ import annotations

from enum import Enum
from typing import NamedTuple

from hiveplay.errors import Span


class Clause(Enum):
    """The values are for display only."""

    FROM = "FROM"
    TABLESAMPLE = "TABLESAMPLE"
    VALUES = "VALUES"
    LATERAL_VIEW = "LATERAL VIEW"
    JOIN = "JOIN"
    LEFT_JOIN = "LEFT JOIN"
    RIGHT_JOIN = "RIGHT JOIN"
    FULL_JOIN = "FULL JOIN"
    SEMI_JOIN = "LEFT SEMI JOIN"
    UNIQUE_JOIN = "UNIQUEJOIN"
    ON = "ON"
    WHERE = "WHERE"
    GROUP_BY = "GROUP BY"
    #: An aggregation without GROUP BY.
    AGGREGATE = "aggregate"
    DISTINCT = "DISTINCT"
    HAVING = "HAVING"
    OVER = "OVER"
    SELECT = "SELECT"
    TRANSFORM = "TRANSFORM"
    UNION = "UNION"
    INTERSECT = "INTERSECT"
    EXCEPT = "EXCEPT"
    ORDER_BY = "ORDER BY"
    SORT_BY = "SORT BY"
    DISTRIBUTE_BY = "DISTRIBUTE BY"
    CLUSTER_BY = "CLUSTER BY"
    LIMIT = "LIMIT"
    INSERT = "INSERT"
    CLUSTERED_BY = "CLUSTERED BY"
    CONSTRAINT = "constraint"
    SUBQUERY = "subquery"
    IN = "IN"
    NOT_IN = "NOT IN"
    EXISTS = "EXISTS"
    NOT_EXISTS = "NOT EXISTS"
    #: The planner's own test that an inner join's key is not NULL.
    KEY_CHECK = "join key is not null"
    #: On Tez, the test that a key occurs in the other input, by which partitions are pruned.
    KEY_MATCH = "join key has a match"
    SKEW = "SKEWED BY"
    #: What `hive.stats.column.autogather` adds to an insert.
    STATISTICS = "column statistics"
    #: These mark the columns from which the value of IN is computed: one that is NULL unless the subquery
    #: gave the value, the number of the subquery's rows, and the number of those that are not NULL.
    SUBQUERY_MATCH = "subquery match"
    SUBQUERY_ROWS = "subquery rows"
    SUBQUERY_VALUES = "subquery values"

    @property
    def tests_subquery(self) -> bool:
        return self in (Clause.IN, Clause.NOT_IN, Clause.EXISTS, Clause.NOT_EXISTS)

    @property
    def is_written_join(self) -> bool:
        """Whether it is a join in FROM, rather than one that stands for a subquery."""
        return self in (Clause.JOIN, Clause.LEFT_JOIN, Clause.RIGHT_JOIN, Clause.FULL_JOIN)


class Origin(NamedTuple):
    clause: Clause
    span: Span | None = None
    #: What to call it, where the clause says too little: the function of an `AGGREGATE`.
    name: str = ""

    def __str__(self) -> str:
        return self.name or self.clause.value
