"""Plans the filters that a join's keys give to the scans beneath its other inputs.

    store_sales JOIN item ON ss_item_sk = i_item_sk WHERE i_color = 'red'

Once the red items are known, the scan of store_sales can drop the rows of all others, and skip the row groups
that have none of them. So the input that is likely to be smallest runs first. A filter is carried up through
every operator that passes the key on unchanged, and in which a row that it drops affects no other row.
"""

from __future__ import annotations

from collections.abc import Container, Iterator, Mapping
from typing import NamedTuple

from hiveplay.plan import operators as ops
from hiveplay.plan.expressions import Call, Cast, Column, Expression, conjuncts
from hiveplay.plan.flow import feeders
from hiveplay.plan.operators import Join, JoinType, Operator, TableScan

#: An input with no condition on it is unlikely to rule anything out, so it counts as this much larger.
_UNFILTERED = 256


class KeySource(NamedTuple):
    """One column of the rows that a sink has gathered for a join."""

    sink: Operator
    place: int


class KeyFilter(NamedTuple):
    source: KeySource
    scan: TableScan
    column: str


def key_filters(
    consumers: Mapping[Operator, list[Operator]], sizes: Mapping[Operator, int], shared: Container[Operator]
) -> Iterator[KeyFilter]:
    """`sizes` are the weights of the scans above each operator. No filter passes one that is `shared`."""
    filtered: set[Operator] = set()
    for operator in consumers:
        if _is_selective(operator) or not filtered.isdisjoint(feeders(operator)):
            filtered.add(operator)

    def rank(sink: Operator) -> int:
        return sizes[sink] * (1 if sink in filtered else _UNFILTERED)

    def scans_above(operator: Operator, value: Expression) -> Iterator[tuple[TableScan, str]]:
        pending, seen = [(operator, value)], set()
        while pending:
            operator, value = pending.pop()
            name = _column_in(value)
            if name is None or (operator, name) in seen or len(consumers[operator]) > 1 or operator in shared:
                continue
            seen.add((operator, name))
            if not isinstance(operator, TableScan):
                pending += _origins(operator, name)
            elif operator.table and operator.row_limit is None:
                yield operator, name

    def filters(sink: Operator, value: Expression, join: Join, tag: int, index: int) -> list[KeyFilter]:
        if not isinstance(value, Column):
            return []
        source = KeySource(sink, sink.names.index(value.name))
        return [KeyFilter(source, *found) for found in scans_above(join.parents[tag], join.keys[tag][index])]

    for join in [operator for operator in consumers if isinstance(operator, Join)]:
        parents, keys = join.parents, [(tag, i) for tag in _required(join) for i in _filtering_keys(join)]
        # A key that a larger input has from a filtered dimension is known before that input is.
        for tag, index in keys:
            sink, value = _first_sink(parents[tag], join.keys[tag][index])
            for other, parent in enumerate(parents):
                is_known_early = sink in filtered and sizes[sink] <= sizes[parent] < sizes[parents[tag]]
                if (
                    is_known_early
                    and parent not in filtered
                    and (found := filters(sink, value, join, other, index))
                ):
                    filtered.add(parent)
                    yield from found
        streamed = join.big if isinstance(join, ops.MapJoin) else None
        tags = sorted(range(len(parents)), key=lambda tag: (tag == streamed, rank(parents[tag])))
        for tag, index in keys:
            for other in tags[tags.index(tag) + 1 :]:
                yield from filters(parents[tag], join.keys[tag][index], join, other, index)


def _first_sink(operator: Operator, value: Expression) -> tuple[Operator, Expression]:
    """Follow a join's key up to the first input of a join that has all its values. Return it there."""
    found = operator, value
    while isinstance(value, Column) and not isinstance(operator, ops.Union):
        if not (origins := _origins(operator, value.name)):
            break
        if not isinstance(operator, Join):
            operator, value = origins[0]
            continue
        tag, value = operator.outputs[operator.names.index(value.name)]
        is_gathered = not (isinstance(operator, ops.MapJoin) and tag == operator.big)
        operator = operator.parents[tag]
        found = (operator, value) if is_gathered else found
    return found


def _is_selective(operator: Operator) -> bool:
    if isinstance(operator, ops.Filter):
        return not all(isinstance(t, Call) and t.name == "isnotnull" for t in conjuncts(operator.predicate))
    return isinstance(operator, ops.Limit) or (isinstance(operator, TableScan) and bool(operator.pruned))


def _required(join: Join) -> list[int]:
    """Return the inputs without whose key the join gives no row."""
    types = [condition.type for condition in join.conditions]
    if types == [JoinType.RIGHT]:
        return [1]
    if not {JoinType.INNER, JoinType.SEMI, JoinType.LEFT}.issuperset(types):
        return []
    return [0, *[each.right for each in join.conditions if each.type is not JoinType.LEFT]]


def _filtering_keys(join: Join) -> list[int]:
    """Return the keys that are equal exactly where Arrow's values are, and never match on NULL."""
    types = [key.type for key in join.keys[0]]
    is_plain = [type.is_integral or type.name in ("string", "date", "decimal") for type in types]
    return [index for index, is_safe in enumerate(join.null_safe) if is_plain[index] and not is_safe]


def _column_in(value: Expression) -> str | None:
    if isinstance(value, Cast) and value.type.name == "bigint" and value.operand.type.is_integral:
        value = value.operand
    return value.name if isinstance(value, Column) else None


def _origins(operator: Operator, name: str) -> list[tuple[Operator, Expression]]:
    """Return the operators that feed this one, with the values of theirs that can be filtered for `name`."""
    is_filter = isinstance(operator, ops.Filter) and operator.predicate.is_deterministic
    if is_filter or isinstance(operator, ops.FileSink | ops.HashTableSink):
        return [(operator.parent, slot.column) for slot in operator.parent.schema if slot.name == name]
    if name not in operator.names:
        return []
    place = operator.names.index(name)
    slot = operator.schema[place]
    match operator:
        case ops.Select(expressions=values) | ops.ReduceSink(outputs=values, top_n=None):
            is_safe = all(value.is_deterministic for value in values) and values[place].type == slot.type
            return [(operator.parent, values[place])] if is_safe else []
        case ops.GroupBy(grouping_sets=[], prunes_grouping_id=False, keys=keys) if place < len(keys):
            return [(operator.parent, keys[place])]
        case ops.IntermediateScan(source=sink):
            return [(sink, sink.parent.schema[place].column)]
        case ops.Union():
            theirs = [(parent, parent.schema[place]) for parent in operator.parents]
            return [(parent, given.column) for parent, given in theirs if given.type == slot.type]
        case ops.PTF() if slot.column in operator.partition_by:
            return [(operator.parent, slot.column)]
        case Join() if (tag := operator.outputs[place][0]) in _required(operator):
            value, keys = operator.outputs[place][1], operator.keys[tag]
            if value not in keys or keys.index(value) not in _filtering_keys(operator):
                return [(operator.parents[tag], value)]
            equals = [others[keys.index(value)] for others in operator.keys]
            return list(zip(operator.parents, equals, strict=True))
    return []
