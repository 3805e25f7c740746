"""The expressions that only a logical plan has. Neither kind can be evaluated on one row."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from hiveplay.datatypes.types import BOOLEAN, HiveType
from hiveplay.functions.definitions import AggregateFunction, WindowFunction
from hiveplay.plan.attributes import attributes_in
from hiveplay.plan.expressions import Expression
from hiveplay.plan.logical import Node, outer_names
from hiveplay.plan.operators import Order, WindowFrame
from hiveplay.plan.origins import Clause, Origin


class Subquery(Expression):
    """A query's one value, or with IN or EXISTS a test of its rows.

    Its operands are the left side of IN, and then the attributes of the enclosing query that it reads.
    """

    def __init__(self, plan: Node, source: Origin, alias: str, left: Expression | None = None) -> None:
        self.plan = plan
        #: Its clause tells the kind: SUBQUERY, IN or EXISTS, or their negations right under a WHERE's NOT.
        self.source = source
        #: What Hive's rule-based planner calls it: `sq_1`.
        self.alias = alias
        self.left = left
        self.correlated = [
            attribute
            for node in plan.walk()
            if (names := outer_names(node))
            for attribute in attributes_in(node.expressions)
            if attribute.name in names
        ]
        type = plan.outputs[0].type if self.is_scalar else BOOLEAN
        self._seal(plan.outputs[0].name, type, [*([left] if left else []), *self.correlated])
        self.is_constant, self.is_opaque = False, True

    @property
    def is_scalar(self) -> bool:
        return self.source.clause is Clause.SUBQUERY

    def with_operands(self, operands: Sequence[Expression]) -> Expression:
        """Only the left side of IN may change."""
        return Subquery(self.plan, self.source, self.alias, self.left and operands[0])

    def shown(self, operands: Sequence[str]) -> str:
        left = f"{operands[0]} IN " if self.left else "" if self.is_scalar else "EXISTS "
        return f"{left}({self.alias})"


class WindowSpec(NamedTuple):
    """How a window function is called, apart from its operands."""

    function: AggregateFunction | WindowFunction
    distinct: bool
    #: How many of the operands are arguments, and how many partition the rows. The rest sort them.
    arguments: int
    partition_keys: int
    orders: tuple[Order, ...]
    frame: WindowFrame
    source: Origin
    #: Whether it is a `lead` or `lag` without OVER, which looks along the window of the call around it.
    is_offset: bool = False
    #: The function's name in the user's letter case, which plans show.
    name: str = ""

    @property
    def ranks(self) -> bool:
        return isinstance(self.function, WindowFunction) and self.function.ranks


class Over(Expression):
    """A window function."""

    def __init__(self, spec: WindowSpec, type: HiveType, operands: Sequence[Expression]) -> None:
        self.spec = spec
        label = spec.function.name, spec.distinct, spec.arguments, spec.orders, spec.frame, spec.is_offset
        self._seal(repr(label), type, operands)
        self.is_constant, self.is_opaque = False, True

    @property
    def arguments(self) -> tuple[Expression, ...]:
        return self.operands[: self.spec.arguments]

    @property
    def partition_by(self) -> tuple[Expression, ...]:
        return self.operands[self.spec.arguments : self.spec.arguments + self.spec.partition_keys]

    @property
    def order_by(self) -> list[tuple[Expression, Order]]:
        keys = self.operands[self.spec.arguments + self.spec.partition_keys :]
        return list(zip(keys, self.spec.orders, strict=True))

    def with_operands(self, operands: Sequence[Expression]) -> Expression:
        return Over(self.spec, self.type, operands)

    def shown(self, operands: Sequence[str]) -> str:
        return f"{self.spec.function.name}({', '.join(operands[: self.spec.arguments])}) OVER (…)"


def subqueries_in(expressions: Iterable[Expression]) -> list[Subquery]:
    """Return the subqueries among the expressions, each before those in its left side."""
    return [
        part for each in expressions if each.is_opaque for part in each.walk() if isinstance(part, Subquery)
    ]


def with_subqueries(root: Node) -> Iterator[Node]:
    """Yield the nodes of a plan, and those of the subqueries in its expressions."""
    for node in root.walk():
        yield node
        for subquery in subqueries_in(node.expressions):
            yield from with_subqueries(subquery.plan)


def windows_in(expressions: Iterable[Expression]) -> list[Over]:
    parts = (part for each in expressions if each.is_opaque for part in each.walk())
    return [part for part in parts if isinstance(part, Over) and not part.spec.is_offset]
