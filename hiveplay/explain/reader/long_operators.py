"""Reads one operator of the long form, from the lines `label: value` below its title."""

from __future__ import annotations

import re

from hiveplay.explain.reader.expressions import is_constant, plain_list, typed_list
from hiveplay.explain.reader.model import Condition, Estimate, Node
from hiveplay.explain.reader.paste import Line

_STATISTICS = re.compile(
    r"Num rows: (\d{1,20})(?:/\d+)? Data size: (\d{1,20})(?: Basic stats: (\w+) Column stats: (\w+))?"
)
_CONDITION = re.compile(r"([A-Za-z ]{1,30}?) Join ?(\d{1,3}) to (\d{1,3})")
_PARTIAL_MODES = ("hash", "partial1", "partial2", "partials")


def entries_of(line: Line) -> dict[str, tuple[str, Line]]:
    parts = [(child.text.partition(":"), child) for child in line.children]
    return {label: (value.strip(), child) for (label, colon, value), child in parts if colon}


def read_statistics(node: Node, text: str) -> None:
    if match := _STATISTICS.search(text):
        node.estimate = Estimate(int(match[1]), int(match[2]))
        node.basic_state, node.column_state = match[3] or "", match[4] or ""


def whole_number(text: str) -> int | None:
    return int(text) if re.fullmatch(r"[0-9]{1,20}", text) else None


def read_operator(line: Line, side: str) -> Node:
    node, entries = Node(line.text.removesuffix(" Operator"), side), entries_of(line)

    def value(label: str) -> str:
        return entries[label][0] if label in entries else ""

    def below(label: str) -> list[Line]:
        return [*entries[label][1].walk()][1:] if label in entries else []

    def typed(*labels: str) -> list[str]:
        return [item for label in labels for item in typed_list(value(label), node.types)]

    read_statistics(node, value("Statistics"))
    node.alias, node.outputs = value("alias"), plain_list(value("outputColumnNames"))
    node.expressions = typed("expressions", "predicate", "value expressions")
    node.keys, node.calls = typed("keys", "key expressions"), plain_list(value("aggregations"))
    node.is_partial = value("mode") in _PARTIAL_MODES
    node.limit = whole_number(value("Number of rows") or value("top n"))
    node.remark = value("function name") or value("command") or value("Target column")
    node.table = next((each.text[6:] for each in below("table") if each.text.startswith("name: ")), "")
    if node.title == "Reduce Output":
        node.sort_order, node.partition_by = value("sort order"), typed("Map-reduce partition columns")
        node.is_top_n = "TopN Hash Memory Usage" in entries
        is_sorted = bool(node.keys) and not node.partition_by
        node.is_gathered = None if is_sorted else all(map(is_constant, node.partition_by))
    elif node.is_join or node.is_sender:
        found = [_CONDITION.fullmatch(each.text) for each in below("condition map")]
        node.conditions = [Condition(each[1], int(each[2]), int(each[3])) for each in found if each]
        sides = [each.text.partition(" ")[2] for each in below("keys")]
        node.join_keys = [typed_list(each, node.types) for each in sides] if len(sides) > 1 else None
        tests = [each.text for each in below("filter predicates")] + [value("residual filter predicates")]
        node.expressions = [test for text in tests for test in re.findall(r"\{([^{}]*)\}", text)]
        node.is_broadcast = node.is_sender
    _read_window(node, below("Function definitions"))
    return node


def _read_window(node: Node, lines: list[Line]) -> None:
    arguments = ""
    for label, _, text in [line.text.partition(": ") for line in lines]:
        if label == "partition by":
            node.keys = [key for key in plain_list(text) if not is_constant(key)]
        elif label == "alias":
            node.outputs.append(text)
            arguments = ""
        elif label == "arguments":
            arguments = text
        elif label == "name" and len(node.calls) < len(node.outputs):
            # Hive hands a ranking function the keys of the order.
            node.calls.append(f"{text}({'' if text.endswith(('rank', 'cume_dist')) else arguments})")
