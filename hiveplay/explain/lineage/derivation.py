"""Derives each attribute of a bound plan from the columns of its tables, in one pass from the scans up."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace

from hiveplay.datatypes.types import HiveType, Value
from hiveplay.explain.lineage.model import Derivation, Source, Use
from hiveplay.explain.wording import LONGEST_SQL, bare, clip, literal, plain, sql_operand
from hiveplay.functions.definitions import WindowFunction
from hiveplay.plan import logical
from hiveplay.plan.attributes import Attribute
from hiveplay.plan.expressions import Expression, columns_in
from hiveplay.plan.logical_expressions import Over, Subquery
from hiveplay.plan.operators import WindowFrame
from hiveplay.plan.origins import Clause


@dataclass
class Rows:
    """What decides which rows a node gives. The dictionaries are sets that keep their order."""

    tables: dict[Source, None] = field(default_factory=dict)
    uses: dict[Use, dict[Source, None]] = field(default_factory=dict)

    def add(self, use: Use, sources: Iterable[Source]) -> None:
        self.uses.setdefault(use, {}).update({source: None for source in sources if source.column})

    def add_uses(self, other: Rows) -> None:
        for use, sources in other.uses.items():
            self.add(use, sources)


class Deriver:
    def __init__(self, shared: logical.Node | None, database: str, *, stops_at_views: bool) -> None:
        """`shared` is the FROM of a multi-insert. Expressions leave `database` out of their names."""
        self._database = database
        self._stops_at_views = stops_at_views
        #: By an attribute's name. An expression here has the parentheses that it needs inside another.
        self._derived: dict[str, Derivation] = {}
        self._shared = self.visit(shared) if shared else Rows()

    def derivation(self, value: Expression) -> Derivation:
        """Return that of an output of a node that has been visited, or of a constant."""
        derived = self._value(value, Rows())
        return replace(derived, expression=bare(derived.expression))

    def visit(self, node: logical.Node) -> Rows:
        match node:
            case logical.Scan(table=None):
                return Rows()
            case logical.Scan(table=table) if table:
                rows = self._read(table.qualified_name, node.fields, node.columns)
                self._use(Use.FILTER, filter(None, [node.bucket_test]), rows)
                return rows
            case logical.Alias(view=view) if view and self._stops_at_views:
                names = [column.name for column in (*view.columns, *view.partition_columns)]
                return self._read(view.qualified_name, names, node.columns)
        rows = Rows()
        inputs = [self._shared] if isinstance(node, logical.SharedSource) else []
        for each in inputs or [self.visit(each) for each in node.inputs]:
            rows.tables |= each.tables
            rows.add_uses(each)
        for attribute, derived in zip(node.defined, self._defined(node, rows), strict=True):
            self._derived[attribute.name] = replace(derived, span=attribute.span or derived.span)
        self._note_uses(node, rows)
        return rows

    def _read(self, table: str, names: Sequence[str], columns: Sequence[Attribute]) -> Rows:
        for name, attribute in zip(names, columns, strict=False):
            source = Source(table, name)
            self._derived[attribute.name] = Derivation(plain(source.shown(self._database)), (source,))
        return Rows({Source(table): None})

    def _defined(self, node: logical.Node, rows: Rows) -> Sequence[Derivation]:
        match node:
            case logical.Project():
                return self._values(node.values, rows)
            case logical.Alias():
                return self._values(node.input.outputs, rows)
            case logical.Aggregate():
                return list(self._aggregated(node, rows))
            case logical.Window():
                return [self._windowed(call, rows) for call in node.calls if isinstance(call, Over)]
            case logical.SetOperation():
                return self._combined(node, rows)
            case logical.TableFunctionScan():
                return self._generated(node, rows)
            case logical.Transform():
                given = self._values(node.input.outputs, rows)
                text = f"(TRANSFORM({_joined(given)}) USING '{plain(node.command)}')"
                return [_made_of(text, given)] * len(node.columns)
        return self._values(node.defined, rows)

    def _note_uses(self, node: logical.Node, rows: Rows) -> None:
        match node:
            case logical.Filter():
                self._use(Use.FILTER, node.expressions, rows)
            case logical.Binary() | logical.UniqueJoin():
                self._use(Use.JOIN, node.expressions, rows)
            case logical.Sort():
                self._use(Use.SORT, node.expressions, rows)
            case logical.Aggregate():
                self._use(Use.GROUP, node.keys, rows)
            case logical.TableFunctionScan():
                self._use(Use.EXPAND, node.arguments, rows)
            case logical.Transform():
                self._use(Use.EXPAND, node.input.outputs, rows)
            case logical.Intersect() | logical.Except():
                self._use(Use.FILTER, [each for branch in node.branches for each in branch.outputs], rows)

    def _use(self, use: Use, values: Iterable[Expression], rows: Rows) -> None:
        for name in columns_in([self._without_subqueries(value, rows) for value in values]):
            rows.add(use, self._derived[name].sources)

    def _values(self, values: Iterable[Expression], rows: Rows) -> list[Derivation]:
        return [self._value(value, rows) for value in values]

    def _value(self, value: Expression, rows: Rows) -> Derivation:
        """What filters the subqueries in `value` is added to `rows`."""
        if isinstance(value := self._without_subqueries(value, rows), Attribute):
            return self._derived[value.name]
        parts = {name: self._derived[name] for name in value.column_names}
        text = sql_operand(value, {name: part.expression for name, part in parts.items()}, _constant)
        return _made_of(text, parts.values())

    def _without_subqueries(self, value: Expression, rows: Rows) -> Expression:
        def as_attribute(part: Expression) -> Expression:
            if not isinstance(part, Subquery):
                return part
            attribute = Attribute(part.type, part.alias)
            self._derived[attribute.name] = self._subquery(part, rows)
            return attribute

        return value.rewrite(as_attribute) if value.is_opaque else value

    def _subquery(self, subquery: Subquery, rows: Rows) -> Derivation:
        inner = self.visit(subquery.plan)
        rows.add_uses(inner)
        selected = self._derived[subquery.plan.outputs[0].name]
        select = f"(SELECT {bare(selected.expression)} …)"
        if subquery.left:
            left = self._value(subquery.left, rows)
            return _made_of(f"({left.expression} IN {select})", [left, selected])
        if subquery.is_scalar:
            return _made_of(select, [selected])
        return Derivation("EXISTS (…)", tuple(inner.tables))

    def _aggregated(self, node: logical.Aggregate, rows: Rows) -> Iterator[Derivation]:
        yield from (keys := self._values(node.keys, rows))
        if node.sets:
            yield _made_of("grouping__id", keys)
        for call in node.calls:
            arguments = self._values(call.arguments, rows)
            name = call.function.shown_name
            text = f"{name}({'DISTINCT ' * call.distinct}{_joined(arguments) or '*'})"
            yield _or_of_rows(_made_of(text, arguments), rows)

    def _windowed(self, call: Over, rows: Rows) -> Derivation:
        """A rank or a running sum changes with the keys of its window, so they are sources too."""
        spec, arguments = call.spec, self._values(call.arguments, rows)
        partition = self._values([key for key in call.partition_by if not key.is_constant], rows)
        # The binder sorts a window without ORDER BY by its partition's keys.
        order = [(key, by) for key, by in call.order_by if by.descending or key not in call.partition_by]
        keys = self._values([key for key, _ in order], rows)
        sort = [
            bare(key.expression) + " DESC" * by.descending for key, (_, by) in zip(keys, order, strict=True)
        ]
        clauses = [f"PARTITION BY {_joined(partition)}"] if partition else []
        clauses += [f"ORDER BY {', '.join(sort)}"] if order else []
        takes_frame = not isinstance(spec.function, WindowFunction) or spec.function.takes_frame
        is_implied = spec.frame == (
            WindowFrame(True, None, 0) if order and takes_frame else WindowFrame(False, None, None)
        )
        clauses += [] if is_implied else [_frame(spec.frame)]
        listed = _joined(arguments) or "*" * (spec.function.name == "count")
        text = f"{spec.function.name}({'DISTINCT ' * spec.distinct}{listed}) OVER ({' '.join(clauses)})"
        return _or_of_rows(_made_of(text, [*arguments, *partition, *keys]), rows)

    def _combined(self, node: logical.SetOperation, rows: Rows) -> Sequence[Derivation]:
        """The right side of EXCEPT only takes rows away."""
        branches = node.branches[:1] if isinstance(node, logical.Except) else node.branches
        columns = zip(*[self._values(branch.outputs, rows) for branch in branches], strict=True)
        return [_any_of(choices, node.origin.clause.value) for choices in columns]

    def _generated(self, node: logical.TableFunctionScan, rows: Rows) -> Sequence[Derivation]:
        width = len(node.columns)
        if node.origin.clause is Clause.VALUES:
            return [Derivation("VALUES (…)")] * width
        arguments = self._values(node.arguments, rows)
        if node.function.name == "stack":
            return [_any_of(arguments[1 + place :: width], "UNION") for place in range(width)]
        text = f"{node.function.name}({_joined(arguments)})"
        fields = [f".{plain(column.label.rpartition('.')[2])}" * (width > 1) for column in node.columns]
        return [_made_of(text + each, arguments) for each in fields]


def _made_of(text: str, parts: Iterable[Derivation]) -> Derivation:
    # Each level of subqueries can double the text.
    sources = dict.fromkeys([source for part in parts for source in part.sources])
    return Derivation(clip(text, LONGEST_SQL), tuple(sources))


def _any_of(choices: Sequence[Derivation], operator: str) -> Derivation:
    texts = list(dict.fromkeys([choice.expression for choice in choices]))
    # A chain of unions is a nest of pairs, and reads better flat.
    first = bare(texts[0]) if f" {operator} " in texts[0] else texts[0]
    text = f"({f' {operator} '.join([first, *texts[1:]])})" if texts[1:] else texts[0]
    return replace(_made_of(text, choices), span=choices[0].span)


def _or_of_rows(derived: Derivation, rows: Rows) -> Derivation:
    return derived if derived.sources else replace(derived, sources=tuple(rows.tables))


def _joined(parts: Iterable[Derivation]) -> str:
    return ", ".join([bare(part.expression) for part in parts])


def _constant(value: Value, type: HiveType) -> str:
    """A JSON path or a pattern says little once it is cut short."""
    return f"'{plain(value)}'" if type.is_text and isinstance(value, str) else literal(value, type)


def _frame(frame: WindowFrame) -> str:
    def end(offset: int | None, open_side: str) -> str:
        if offset is None:
            return f"UNBOUNDED {open_side}"
        return f"{abs(offset)} {'PRECEDING' if offset < 0 else 'FOLLOWING'}" if offset else "CURRENT ROW"

    kind = "RANGE" if frame.is_range else "ROWS"
    return f"{kind} BETWEEN {end(frame.start, 'PRECEDING')} AND {end(frame.end, 'FOLLOWING')}"
