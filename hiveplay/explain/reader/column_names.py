"""Restates a plan's expressions in the names of the tables' columns, where the text tells what `_col3` is."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from itertools import permutations

from hiveplay.explain.reader.expressions import column_number, is_column, is_internal, names_in, restated
from hiveplay.explain.reader.join_columns import Offer, sources_of
from hiveplay.explain.reader.model import Node, PrintedPlan

#: The operators whose columns are those of their input.
_PASSING = (
    "Filter",
    "Limit",
    "Forward",
    "Lateral View Forward",
    "File Output",
    "Top N Key",
    "Dummy Store",
    "PTF",
)
_DISTINCT = re.compile(r"KEY\._col(\d{1,6}):(\d{1,6})\._col0")


def resolve_names(plan: PrintedPlan) -> None:
    """Give every node its `meanings`, and only then rewrite its expressions, which joins need as printed."""
    consumers = plan.consumers()
    given = {}
    for node in plan.nodes:
        given[node] = _given(node)
        node.meanings = _meanings(node, given[node], consumers)
    for node in plan.nodes:
        own = node.meanings if node.is_join else given[node]
        if node.title == "Group By":
            node.calls = [_aggregate(call, node, own) for call in node.calls]
        for name in ("expressions", "keys", "partition_by", *["calls"] * (node.title != "Group By")):
            setattr(node, name, [restated(text, own) for text in getattr(node, name)])
        if node.is_join and node.join_keys and (inputs := tagged_inputs(node)):
            pairs = zip(node.join_keys, inputs, strict=True)
            node.join_keys = [[restated(key, source.meanings) for key in keys] for keys, source in pairs]


def tagged_inputs(join: Node) -> list[Node]:
    """Return one input for each tag, or none if a Union's branches make more of them."""
    return join.inputs if len(join.inputs) == join.tags else []


def _given(node: Node) -> dict[str, str]:
    """Return the meanings of the names that its expressions read. A Union's are those of its first branch."""
    if not node.inputs or node.is_table_scan or node.is_join:
        return {}
    source = node.inputs[0]
    if source.title != "Reduce Output":
        return source.meanings
    keys, values = source.keys, source.expressions
    if source.sort_order is None and (group := next((n for n in source.inputs if n.is_partial), None)):
        count = len(group.outputs) - len(group.calls)
        keys, values = group.outputs[:count], group.outputs[count:]
    used = {name for text in (*node.keys, *node.expressions, *node.calls) for name in names_in(text)}
    numbers = {column_number(name[6:]) or 0 for name in used if name.startswith("VALUE.")}
    # Pruning leaves gaps among the numbers of the values.
    places = sorted(numbers) if len(numbers) == len(values) else range(len(values) * bool(node.calls))
    sent = {f"VALUE._col{number}": value for number, value in zip(places, values, strict=False)}
    sent |= {f"KEY.{name}{n}": key for n, key in enumerate(keys) for name in ("_col", "reducesinkkey")}
    distinct = [match for name in used if (match := _DISTINCT.fullmatch(name))]
    sent |= {
        m[0]: keys[int(m[1]) + int(m[2])]
        for m in distinct
        if int(m[2]) < len(distinct) == len(keys) - int(m[1])
    }
    return _known(sent, source.meanings)


def _known(expressions: Mapping[str, str], meanings: Mapping[str, str]) -> dict[str, str]:
    """Leave out what still reads a made-up name, which would mean something else further down."""
    texts = {name: restated(text, meanings) for name, text in expressions.items()}
    return {name: text for name, text in texts.items() if not any(map(is_internal, names_in(text)))}


def _meanings(node: Node, given: dict[str, str], consumers: Mapping[Node, list[Node]]) -> dict[str, str]:
    if node.is_join:
        return _of_join(node, consumers)
    if node.title == "Select":
        node.expressions = node.expressions or _implied_list(node)
        return _known(dict(zip(node.outputs, node.expressions, strict=False)), given)
    if node.title == "Group By":
        keys = dict(zip(node.outputs[: len(node.outputs) - len(node.calls)], node.keys, strict=False))
        calls = zip(
            node.outputs[::-1], [_aggregate(call, node, given) for call in node.calls[::-1]], strict=False
        )
        return _known(keys, given) | _known(dict(calls), {})
    if node.title == "Lateral View Join":
        return _of_lateral_view(node)
    if node.title == "PTF":
        return given | _known(dict(zip(node.outputs, node.calls, strict=False)), given)
    is_passing = node.title in (*_PASSING, "Union") or node.is_sender or node.reads_stage
    return given if is_passing else {}


def _aggregate(call: str, group: Node, given: Mapping[str, str]) -> str:
    """The `sum` of partial results of `sum(x)` is `sum(x)`."""
    name, _, argument = call.removesuffix(")").partition("(")
    partial = given.get(argument, "") if argument.startswith("VALUE.") else ""
    return partial if partial.startswith(f"{name}(") and _merges(group) else restated(call, given)


def _merges(group: Node) -> bool:
    return bool(group.inputs and group.inputs[0].inputs and _producer(group.inputs[0]).is_partial)


def _producer(node: Node) -> Node:
    """Return the operator that named the columns which leave `node`."""
    while node.inputs and (node.title in _PASSING[:-1] or node.is_sender or node.reads_stage):
        node = node.inputs[0]
    return node


def _implied_list(select: Node) -> list[str]:
    """The short form prints no select list. Names with gaps are the input's own, pruned.

    The Select that Hive's optimiser puts on a scan takes the scanned columns in order, less those that only
    its Filter reads.
    """
    if not select.outputs or not select.inputs:
        return []
    source = _producer(select.inputs[0])
    is_renumbered = select.outputs == [f"_col{n}" for n in range(len(select.outputs))]
    if not is_renumbered and not select.inputs[0].is_sender and {*select.outputs} <= {*source.outputs}:
        return select.outputs if source.is_join or source.is_table_scan else []
    if not source.is_table_scan or select.inputs[0].title != "Filter":
        return []
    predicate = " ".join(select.inputs[0].expressions)
    keys = set(re.findall(r"(\w+)\)? is not null", predicate))
    tested = {*names_in(predicate)} - keys
    for columns in (source.outputs, [name for name in source.outputs if name not in tested]):
        if keys and len(columns) == len(select.outputs) and keys <= {*columns}:
            return columns
    return []


def _of_join(join: Node, consumers: Mapping[Node, list[Node]]) -> dict[str, str]:
    """Inputs with the same keys could have either tag. Only a shuffle's are mostly printed in that order."""
    inputs, keys = tagged_inputs(join), join.join_keys or []
    if not inputs or len(inputs) != len(keys):
        return {}
    is_in_doubt = not join.has_tags and any(each.is_broadcast for each in inputs)
    orders = [list(order) for order in permutations(inputs)] if len(inputs) <= 4 else []
    readings: list[dict[str, str]] = []
    for order in orders if not join.has_tags and (orders or is_in_doubt) else [inputs]:
        is_alike = all(keys[inputs.index(each)] == keys[tag] for tag, each in enumerate(order))
        if (is_alike or is_in_doubt) and (sources := _sources(join, order, consumers)) is not None:
            join.inputs = join.inputs if readings else order
            meanings = [
                _known({name: column}, order[tag].meanings) for name, (tag, column) in sources.items()
            ]
            readings.append({name: meaning for each in meanings for name, meaning in each.items()})
    first, *others = readings[: None if is_in_doubt else 1] or [{}]
    return {
        name: meaning for name, meaning in first.items() if all(each.get(name) == meaning for each in others)
    }


def _sources(
    join: Node, inputs: Sequence[Node], consumers: Mapping[Node, list[Node]]
) -> dict[str, tuple[int, str]] | None:
    """Return None if the inputs cannot have their tags in this order."""
    for condition in join.conditions:
        streamed = {"Left": condition.left, "Right": condition.right}.get(condition.kind.partition(" ")[0])
        if len(inputs) == 2 and streamed in (0, 1) and inputs[streamed].is_broadcast:
            return None
    offers = _offers(join, inputs, consumers)
    for offer, keys, source in zip(offers, join.join_keys or [], inputs, strict=True):
        needed = {name for key in keys for name in names_in(key) if is_internal(name)}
        if source.sort_order is None and offer.possible and not needed <= {*offer.possible}:
            return None
    return sources_of(join.outputs, offers)


def _offers(join: Node, inputs: Sequence[Node], consumers: Mapping[Node, list[Node]]) -> list[Offer]:
    offers = []
    unused = {
        each.right
        for each in join.conditions
        if each.kind.endswith(("Semi", "Anti")) and not join.expressions
    }
    for tag, (source, keys) in enumerate(zip(inputs, join.join_keys or [], strict=True)):
        producer, in_keys = _producer(source), {name for key in keys for name in names_in(key)}
        width = _width(producer)
        if tag in unused:
            offers.append(Offer([], [], is_ordered=True))
        elif source.sort_order is not None:
            possible = [*source.expressions, *filter(is_column, keys)]
            carried = [] if join.expressions else source.expressions
            offers.append(Offer(carried, list(dict.fromkeys(possible)), False, width))
        else:
            last = source.inputs[0] if source.is_sender and source.inputs else source
            is_pruned = producer.title in ("Select", "Map Join", "Merge Join", "Join") and last is producer
            is_pruned = is_pruned and len(consumers[last]) == 1 and not join.expressions
            carried = [name for name in producer.outputs if name not in in_keys] if is_pruned else []
            offers.append(Offer(carried, producer.outputs, True, width))
    return offers


def _width(producer: Node) -> int:
    return max([column_number(name) or 0 for name in producer.outputs], default=-1) + 1


def _of_lateral_view(join: Node) -> dict[str, str]:
    """Its first columns are those that its Select passes on, and the others are the function's."""
    passed = [source for source in join.inputs if source.title == "Select"]
    if not passed:
        return {}
    columns = [passed[0].meanings.get(name) for name in passed[0].outputs]
    function = _producer(join.inputs[-1])
    if len(join.outputs) == len(columns) + 1 and function.remark and function.inputs:
        arguments = function.inputs[0]
        if len(arguments.meanings) == len(arguments.outputs):
            columns.append(f"{function.remark}({', '.join(arguments.meanings.values())})")
    return {name: column for name, column in zip(join.outputs, columns, strict=False) if column}
