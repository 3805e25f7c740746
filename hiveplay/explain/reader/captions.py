"""What each operator of a printed plan does, in the words of EXPLAIN TREE."""

from __future__ import annotations

from collections.abc import Sequence

from hiveplay.explain.reader.model import Estimate, Node
from hiveplay.explain.wording import bare, counted, plain

_JOINS = {
    "Inner": "",
    "Left Outer": "LEFT JOIN ",
    "Right Outer": "RIGHT JOIN ",
    "Outer": "FULL JOIN ",
    "Full Outer": "FULL JOIN ",
}


def rounded(amount: int, units: Sequence[str], step: int = 1000) -> str:
    power = 0
    while amount >= (step - 0.5) * step**power and power < len(units) - 1:
        power += 1
    scaled = amount / step**power
    return f"{scaled:.{int(bool(power) and scaled < 9.95)}f}{units[power]}"


def row_count(rows: int) -> str:
    return f"{rows:,}" if rows < 100_000 else rounded(rows, ["", "K", "M", "B", "T", "Qa", "Qi"])


def byte_count(size: int) -> str:
    return rounded(size, [" B", " kB", " MB", " GB", " TB", " PB", " EB"])


def amount(estimate: Estimate) -> str:
    return (
        f"{row_count(estimate.rows)} {'row' if estimate.rows == 1 else 'rows'} ({byte_count(estimate.size)})"
    )


def scan_name(scan: Node) -> str:
    table = scan.table.removeprefix("default.")
    if "_dummy_table" in (scan.alias, table.rpartition(".")[2]):
        return "(no table)"
    is_aliased = table and scan.alias and scan.alias != table.rpartition(".")[2]
    return f"{table} ({scan.alias})" if is_aliased else table or scan.alias


def _joined(texts: Sequence[str]) -> str:
    return ", ".join(map(bare, texts))


def shuffle_keys(sender: Node) -> str:
    if sender.is_broadcast:
        return f"broadcast, keyed by {_joined(sender.partition_by)}" if sender.partition_by else "broadcast"
    spread = [] if sender.is_gathered else sender.partition_by
    where = "to one reducer" if sender.is_gathered or not sender.keys else ""
    directions = (sender.sort_order or "").ljust(len(sender.keys))
    order = [
        f"{bare(key)} DESC" if direction == "-" else key
        for key, direction in zip(sender.keys, directions, strict=False)
        if key not in sender.partition_by or direction == "-"
    ]
    parts = [f"by {_joined(spread)}" if spread else where, f"sorted by {_joined(order)}" if order else ""]
    return ", ".join(filter(None, parts))


def _join(join: Node) -> str:
    parts, keys = [], join.join_keys
    for condition in join.conditions:
        is_known = keys is not None and max(condition.left, condition.right) < len(keys)
        pairs = zip(keys[condition.left], keys[condition.right], strict=False) if keys and is_known else ()
        tests = [f"{left} = {right}" for left, right in pairs]
        words = _JOINS.get(condition.kind, f"{condition.kind.upper()} JOIN ")
        if is_known and not tests:
            words += "of all pairs "
        tests += [bare(test) for test in join.expressions] if condition is join.conditions[-1] else []
        parts.append(f"{words}ON {' AND '.join(tests)}" if tests else words.strip())
    return "; ".join(parts)


def _select(select: Node) -> str:
    if select.expressions or not select.outputs:
        return _joined(select.expressions) or "no columns"
    return counted(len(select.outputs), "column")


def _detail(node: Node) -> str:
    if node.is_join:
        return _join(node)
    keys = _joined(node.keys)
    match node.title:
        case "TableScan":
            return "what the earlier stage wrote" if node.reads_stage else scan_name(node)
        case "Select":
            return _select(node)
        case "Group By":
            return " ".join(
                filter(None, ["partial" * node.is_partial, _joined(node.calls), keys and f"by {keys}"])
            )
        case "Reduce Output":
            return shuffle_keys(node)
        case "PTF":
            return f"{_joined(node.calls)}{keys and f' within {keys}'}".strip()
        case "File Output":
            return f"into table {node.table.removeprefix('default.')}" if node.table else ""
    limit = "" if node.limit is None else f"{node.limit:,}"
    return " ".join(filter(None, [limit, node.remark, _joined(node.expressions), keys and f"by {keys}"]))


def detail(node: Node) -> str:
    return plain(_detail(node))
