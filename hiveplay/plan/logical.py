"""The logical plan: an immutable tree that says what a query computes.

A node's expressions read the `outputs` of its inputs. Inside a correlated subquery they may also read
attributes of the query around it. The outputs of one node are all different, but a node may pass an input's
attribute on. Nodes compare by identity.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, NamedTuple, Self, TypeAlias

from hiveplay.catalog.model import Table
from hiveplay.catalog.storage import Storage
from hiveplay.functions.definitions import AggregateFunction, BoundAggregate, TableFunction
from hiveplay.plan.attributes import Attribute
from hiveplay.plan.expressions import Expression
from hiveplay.plan.operators import JoinType, Narrowing, Order
from hiveplay.plan.origins import Origin

Change: TypeAlias = Callable[[Expression], Expression]


def _each(change: Change, expressions: Sequence[Expression]) -> tuple[Expression, ...]:
    return tuple([change(expression) for expression in expressions])


class Node:
    __match_args__: ClassVar[tuple[str, ...]]
    #: Every rewrite asks for these two, so they are worked out as the node is made.
    inputs: tuple[Node, ...]
    outputs: tuple[Attribute, ...]

    def __post_init__(self) -> None:
        self.inputs = self._inputs()
        self.outputs = self._outputs()

    def _inputs(self) -> tuple[Node, ...]:
        return ()

    @property
    def expressions(self) -> Sequence[Expression]:
        return ()

    @property
    def defined(self) -> tuple[Attribute, ...]:
        """The outputs that the node lists itself, rather than taking them over from an input."""
        return getattr(self, "columns", ())

    @cached_property
    def names(self) -> frozenset[str]:
        return frozenset([attribute.name for attribute in self.outputs])

    def _outputs(self) -> tuple[Attribute, ...]:
        return self.defined

    def with_inputs(self, inputs: Sequence[Node]) -> Self:
        return self

    def with_expressions(self, change: Change) -> Self:
        return self

    def with_defined(self, attributes: Sequence[Attribute]) -> Self:
        return self.but(columns=tuple(attributes)) if attributes else self

    def but(self, **changes: Any) -> Self:
        """Do as `dataclasses.replace` does, but sooner."""
        fields = [
            changes.pop(name) if name in changes else getattr(self, name) for name in self.__match_args__
        ]
        return type(self)(*fields, **changes)

    def walk(self) -> Iterator[Node]:
        """Yield this node and all below it, parents first. The plans of subqueries are not among them."""
        pending: list[Node] = [self]
        while pending:
            node = pending.pop()
            yield node
            pending += node.inputs[::-1]


@dataclass(eq=False, repr=False)
class Unary(Node):
    input: Node

    def _inputs(self) -> tuple[Node, ...]:
        return (self.input,)

    def with_inputs(self, inputs: Sequence[Node]) -> Self:
        return self if inputs[0] is self.input else self.but(input=inputs[0])


@dataclass(eq=False, repr=False)
class Variadic(Node):
    branches: tuple[Node, ...]

    def _inputs(self) -> tuple[Node, ...]:
        return self.branches

    def with_inputs(self, inputs: Sequence[Node]) -> Self:
        return self if tuple(inputs) == self.branches else self.but(branches=tuple(inputs))


@dataclass(eq=False, repr=False)
class Scan(Node):
    """A table's columns, its partition columns and the virtual ones. Without FROM, `table` is None."""

    table: Table | None
    alias: str
    #: The name of each column in the table.
    fields: tuple[str, ...]
    columns: tuple[Attribute, ...]
    origin: Origin | None = None
    is_sampled: bool = False
    #: The test of TABLESAMPLE (BUCKET …), and the number of TABLESAMPLE (n ROWS).
    bucket_test: Expression | None = None
    row_limit: int | None = None
    is_in_view: bool = False

    def with_expressions(self, change: Change) -> Self:
        return self.but(bucket_test=change(self.bucket_test)) if self.bucket_test else self


@dataclass(eq=False, repr=False)
class SharedSource(Node):
    """In a branch of a multi-insert, the rows of the statement's FROM."""

    columns: tuple[Attribute, ...]


@dataclass(eq=False, repr=False)
class Alias(Unary):
    """The end of a query block that another reads. Its columns are those of the input, by position."""

    alias: str
    columns: tuple[Attribute, ...]
    #: Whether it is a view or a common table, which Hive plans after the subqueries of a FROM.
    is_named: bool = False
    view: Table | None = None


@dataclass(eq=False, repr=False)
class Filter(Unary):
    condition: Expression
    #: Whether it is a HAVING that names an alias of the select list.
    names_alias: bool = False

    @property
    def names(self) -> frozenset[str]:
        return self.input.names

    def _outputs(self) -> tuple[Attribute, ...]:
        return self.input.outputs

    @property
    def expressions(self) -> Sequence[Expression]:
        return (self.condition,)

    def with_expressions(self, change: Change) -> Self:
        return self.but(condition=change(self.condition))


@dataclass(eq=False, repr=False)
class Project(Unary):
    values: tuple[Expression, ...]
    columns: tuple[Attribute, ...]
    origin: Origin | None = None
    #: Whether it was written as `*`.
    is_star: bool = False
    #: A name that the select list gives twice, in a way that Hive's optimiser cannot tell apart.
    repeated_name: str | None = None

    @property
    def expressions(self) -> Sequence[Expression]:
        return self.values

    @cached_property
    def definitions(self) -> Mapping[str, Expression]:
        return {column.name: value for column, value in zip(self.columns, self.values, strict=True)}

    def with_expressions(self, change: Change) -> Self:
        return self.but(values=_each(change, self.values))


@dataclass(eq=False, repr=False)
class Binary(Node):
    left: Node
    right: Node
    type: JoinType
    condition: Expression
    origin: Origin

    def _inputs(self) -> tuple[Node, ...]:
        return self.left, self.right

    @property
    def expressions(self) -> Sequence[Expression]:
        return (self.condition,)

    @cached_property
    def names(self) -> frozenset[str]:
        return self.left.names if self.type is JoinType.SEMI else self.left.names | self.right.names

    def _outputs(self) -> tuple[Attribute, ...]:
        return self.left.outputs if self.type is JoinType.SEMI else self.left.outputs + self.right.outputs

    def with_inputs(self, inputs: Sequence[Node]) -> Self:
        return self if tuple(inputs) == self.inputs else self.but(left=inputs[0], right=inputs[1])

    def with_expressions(self, change: Change) -> Self:
        return self.but(condition=change(self.condition))


@dataclass(eq=False, repr=False)
class Join(Binary):
    #: The predicates that the optimiser has derived for the inputs, and must not derive again.
    derived: frozenset[Expression] = frozenset()
    narrowing: Narrowing | None = None

    def with_expressions(self, change: Change) -> Self:
        return self.but(condition=change(self.condition), derived=frozenset(map(change, self.derived)))


@dataclass(eq=False, repr=False)
class Correlate(Binary):
    """A join whose right side reads attributes of the left. It lasts only until decorrelation."""

    #: Whether the result stays the same if a left row matches several right ones.
    ignores_duplicates: bool = False


@dataclass(eq=False, repr=False)
class UniqueJoin(Variadic):
    keys: tuple[tuple[Expression, ...], ...]
    preserved: tuple[bool, ...]
    origin: Origin

    @property
    def expressions(self) -> Sequence[Expression]:
        return [key for keys in self.keys for key in keys]

    def _outputs(self) -> tuple[Attribute, ...]:
        return tuple([attribute for branch in self.branches for attribute in branch.outputs])

    def with_expressions(self, change: Change) -> Self:
        return self.but(keys=tuple([_each(change, keys) for keys in self.keys]))


class AggregateCall(NamedTuple):
    function: AggregateFunction
    bound: BoundAggregate
    arguments: tuple[Expression, ...]
    distinct: bool = False
    #: Whether the optimiser knows that it is never NULL. It knows that only of the counts that it makes.
    is_never_null: bool = False

    @property
    def identity(self) -> object:
        """Equal for two calls that give the same result."""
        return self.function.name, self.bound.takes, self.arguments, self.distinct


@dataclass(eq=False, repr=False)
class Aggregate(Unary):
    """Its columns are the keys, the grouping id if there are `sets`, and the results of the calls.

    The optimiser takes the grouping id out for as long as nothing reads it.
    """

    keys: tuple[Expression, ...]
    calls: tuple[AggregateCall, ...]
    columns: tuple[Attribute, ...]
    origin: Origin
    #: As `GroupBy.grouping_sets`.
    sets: tuple[int, ...] = ()

    @property
    def expressions(self) -> Sequence[Expression]:
        return [*self.keys, *[argument for call in self.calls for argument in call.arguments]]

    @property
    def key_columns(self) -> tuple[Attribute, ...]:
        """The keys as they come out, followed by the grouping id if there is one."""
        return self.columns[: len(self.columns) - len(self.calls)]

    @property
    def results(self) -> tuple[Attribute, ...]:
        return self.columns[len(self.columns) - len(self.calls) :]

    @cached_property
    def definitions(self) -> Mapping[str, Expression]:
        """The keys that come out as they went in, which those that a grouping set leaves out do not."""
        dropped = 0
        for grouping_set in self.sets:
            dropped |= grouping_set
        last = len(self.keys) - 1
        return {self.columns[n].name: key for n, key in enumerate(self.keys) if not dropped >> (last - n) & 1}

    @property
    def distinct_arguments(self) -> list[Expression]:
        return list(dict.fromkeys(a for call in self.calls if call.distinct for a in call.arguments))

    def with_expressions(self, change: Change) -> Self:
        calls = [call._replace(arguments=_each(change, call.arguments)) for call in self.calls]
        return self.but(keys=_each(change, self.keys), calls=tuple(calls))


@dataclass(eq=False, repr=False)
class Window(Unary):
    """Adds a column for each of `calls`, which are `Over` expressions with one partitioning and order."""

    calls: tuple[Expression, ...]
    columns: tuple[Attribute, ...]
    #: What the plan calls each: `rank_window_0`.
    call_names: tuple[str, ...]

    @property
    def expressions(self) -> Sequence[Expression]:
        return self.calls

    def _outputs(self) -> tuple[Attribute, ...]:
        return self.input.outputs + self.columns

    def with_expressions(self, change: Change) -> Self:
        return self.but(calls=_each(change, self.calls))


@dataclass(eq=False, repr=False)
class Sort(Unary):
    """ORDER, SORT, DISTRIBUTE or CLUSTER BY, and then LIMIT. Either part may be missing, or both."""

    origin: Origin
    keys: tuple[tuple[Expression, Order], ...] = ()
    limit: int | None = None
    offset: int = 0
    distribute_by: tuple[Expression, ...] = ()
    #: Whether the order is that of all rows, and not only of each reducer's.
    is_total: bool = True
    #: Whether a key was written as a number.
    is_by_position: bool = False
    #: The positions of the keys that the optimiser looks up behind the select list, and computes again.
    unselected: frozenset[int] = frozenset()
    #: Whether the optimiser finds no column for one of the numbers, and gives up.
    has_unknown_position: bool = False

    @property
    def expressions(self) -> Sequence[Expression]:
        return [*[key for key, _ in self.keys], *self.distribute_by]

    def _outputs(self) -> tuple[Attribute, ...]:
        return self.input.outputs

    def with_expressions(self, change: Change) -> Self:
        keys = tuple([(change(key), order) for key, order in self.keys])
        return self.but(keys=keys, distribute_by=_each(change, self.distribute_by))


@dataclass(eq=False, repr=False)
class SetOperation(Variadic):
    """Its columns are those of each branch by position, converted to a common type."""

    columns: tuple[Attribute, ...]
    origin: Origin


class Union(SetOperation):
    """UNION ALL. A plain UNION is an `Aggregate` above one."""


@dataclass(eq=False, repr=False)
class Intersect(SetOperation):
    distinct: bool


@dataclass(eq=False, repr=False)
class Except(SetOperation):
    distinct: bool


@dataclass(eq=False, repr=False)
class TableFunctionScan(Unary):
    """The rows that a table function makes of each input row."""

    function: TableFunction
    arguments: tuple[Expression, ...]
    columns: tuple[Attribute, ...]
    origin: Origin

    @property
    def expressions(self) -> Sequence[Expression]:
        return self.arguments

    def with_expressions(self, change: Change) -> Self:
        return self.but(arguments=_each(change, self.arguments))


@dataclass(eq=False, repr=False)
class LateralView(TableFunctionScan):
    """Each of those rows beside the input row that it was made of."""

    outer: bool = False

    def _outputs(self) -> tuple[Attribute, ...]:
        return self.input.outputs + self.columns


@dataclass(eq=False, repr=False)
class Transform(Unary):
    command: str
    input_storage: Storage
    output_storage: Storage
    columns: tuple[Attribute, ...]
    origin: Origin


def transformed(node: Node, change: Callable[[Node], Node]) -> Node:
    """Apply `change` to every node, inputs first."""
    return change(node.with_inputs([transformed(each, change) for each in node.inputs]))


def substituted(node: Node, replacements: Mapping[str, Expression]) -> Node:
    """Replace attributes in the node's own expressions."""
    if not replacements or all(replacements.keys().isdisjoint(e.column_names) for e in node.expressions):
        return node
    return node.with_expressions(lambda expression: expression.substitute(replacements))


def block_nodes(query: Node) -> list[Node]:
    """Return the nodes of a query block from its last clause down to its FROM."""
    node = query.input if isinstance(query, Alias) else query
    nodes: list[Node] = []
    while isinstance(node, Unary) and not isinstance(node, Alias):
        nodes.append(node)
        node = node.input
    return nodes


def copied(root: Node) -> Node:
    """Return a plan without subqueries on new attributes, so that it can stand beside the original."""
    twins: dict[str, Attribute] = {}

    def copy(node: Node) -> Node:
        for attribute in node.defined:
            if attribute.name not in twins:
                twins[attribute.name] = attribute.fresh()
        defined = [twins[attribute.name] for attribute in node.defined]
        return node.with_expressions(lambda each: each.substitute(twins)).with_defined(defined)

    return transformed(root, copy)


def outer_names(node: Node) -> list[str]:
    """Return the attributes that the node's own expressions read from an enclosing query."""
    return [
        name
        for expression in node.expressions
        for name in expression.column_names
        if not any(name in each.names for each in node.inputs)
    ]
