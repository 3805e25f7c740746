"""What in a plan makes a query slow, worst first. All sizes are Hive's estimates."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from math import prod

from hiveplay.explain.reader.captions import amount, byte_count, row_count, scan_name
from hiveplay.explain.reader.expressions import cast_of, is_constant
from hiveplay.explain.reader.model import Node, PrintedPlan
from hiveplay.explain.wording import bare, listed, plain, wrap

#: What Hive itself takes to be enough for one reducer: `hive.exec.reducers.bytes.per.reducer`.
_REDUCER_BYTES = 256_000_000
_REDUCER_ROWS = 10_000_000
#: Ten times the most that a stock Hive broadcasts.
_BROADCAST_BYTES = 100_000_000
#: From so many rows on, two scans with one estimate are taken to read one table, and a table counts as large.
_TELLING_ROWS, _MANY_ROWS = 1_000, 1_000_000
_INEXACT = ("double", "float")
#: So many findings of one kind are spelled out.
_MOST_OF_A_KIND = 3
#: The operators that never give more rows than they get.
_SHRINKING = ("Select", "Filter", "File Output", "Limit", "Group By", "Forward", "PTF", "Top N Key")


@dataclass(frozen=True)
class Finding:
    #: A few words that are the same in any plan with this fault, wherever it is and whatever the sizes.
    title: str
    text: str
    #: How much data it concerns, to rank it within its kind.
    weight: int = 0


def findings(plan: PrintedPlan) -> list[Finding]:
    consumers = plan.consumers()
    kinds = [
        _cross_products(plan.nodes),
        _single_reducers(plan.nodes, consumers),
        _cast_keys(plan.nodes),
        _repeated_scans(plan.nodes),
        _large_broadcasts(plan.nodes),
        _missing_statistics(plan.nodes),
    ]
    found = []
    for kind in kinds:
        ranked = sorted(dict.fromkeys(kind), key=lambda finding: -finding.weight)
        found += ranked[:_MOST_OF_A_KIND]
        if others := [finding.title for finding in ranked[_MOST_OF_A_KIND:]]:
            found.append(Finding("More of that kind", f"{listed(others, most=4)}."))
    return found


def findings_text(found: Sequence[Finding]) -> list[str]:
    lines = ["Worth a look, worst first:" if len(found) > 1 else "Worth a look:"]
    for finding in found:
        lines += wrap(plain(f"{finding.title}: {finding.text}"), "  - ", "    ")
    return lines


def _tables(node: Node) -> str:
    """Name a node's rows after the tables that they come from."""
    seen, pending, names = {node}, [node], dict[str, None]()
    while pending and len(seen) < 200:
        if (each := pending.pop()).is_table_scan:
            names[scan_name(each) or "a table"] = None
        pending += [source for source in each.inputs[::-1] if source not in seen]
        seen.update(each.inputs)
    return " + ".join([*names][:2]) + " + …" * (len(names) > 2) or "an input"


def _with_one_row(nodes: Sequence[Node]) -> set[Node]:
    """Return those that surely give no more. An estimate of one row may only mean that Hive does not know."""
    found: set[Node] = set()
    for node in nodes:
        is_total = node.title == "Group By" and not node.is_partial and all(map(is_constant, node.keys))
        is_single = (
            is_total or (node.title == "Limit" and node.limit in (0, 1)) or scan_name(node) == "(no table)"
        )
        adds_none = node.is_join or (
            len(node.inputs) == 1 and (node.title in _SHRINKING or node.is_sender or node.reads_stage)
        )
        if is_single or (adds_none and node.inputs and found.issuperset(node.inputs)):
            found.add(node)
    return found


def _cross_products(nodes: Sequence[Node]) -> Iterator[Finding]:
    single = _with_one_row(nodes)
    for join in nodes:
        sides = [side for side in join.inputs if side not in single] if _lacks_keys(join) else []
        if len(sides) > 1 and len(join.inputs) - len(sides) < join.tags - 1:
            counts = [side.flow.rows for side in sides[:4] if side.flow]
            sizes = f", about {' × '.join(map(row_count, counts))}" if counts[1:] and max(counts) > 1 else ""
            yield Finding(
                f"Cross product of {' and '.join([_tables(side) for side in sides[:3]])}",
                f"the join in {join.side} has no keys, so it pairs every row with every row{sizes}. "
                "Give it an equality between its sides that is not under an OR.",
                prod(counts),
            )


def _lacks_keys(node: Node) -> bool:
    keys = node.join_keys
    return node.is_join and keys is not None and not any(keys)


def _single_reducers(nodes: Sequence[Node], consumers: Mapping[Node, list[Node]]) -> Iterator[Finding]:
    for sender in nodes:
        flow, receiver = sender.flow, next(iter(consumers[sender]), sender)
        if sender.title != "Reduce Output" or sender.is_broadcast or sender.is_gathered is False or not flow:
            continue
        after = [receiver, *consumers[receiver][:1]] if receiver is not sender else []
        titles = [each.title for each in after]
        is_top_n = sender.is_top_n or (
            sender.sort_order is None and "Limit" in titles and "Group By" not in titles
        )
        if receiver.is_join or is_top_n or (flow.size < _REDUCER_BYTES and flow.rows < _REDUCER_ROWS):
            continue
        if "PTF" in titles:
            cause, cure = "a window without PARTITION BY", "Partition it, if the result allows."
        elif receiver.title == "Group By":
            cause, cure = (
                "an aggregate without keys",
                "For DISTINCT, group by its argument in a subquery first.",
            )
        elif sender.sort_order == "":
            cause, cure = "a LIMIT or a constant key", "Distribute the rows by a column."
        else:
            cause = (
                "ORDER BY" if sender.is_gathered else "ORDER BY (unless it is SORT BY, which prints alike)"
            )
            cure = "Add a LIMIT, or sort within groups by DISTRIBUTE BY and SORT BY."
        yield Finding(
            f"One reducer for the rows of {_tables(sender)}",
            f"{receiver.side} gets all {amount(flow)}, for {cause}. {cure}",
            flow.size,
        )


def _cast_keys(nodes: Sequence[Node]) -> Iterator[Finding]:
    for join in [node for node in nodes if node.is_join]:
        for keys in zip(*join.join_keys or (), strict=False):
            casts = [cast for key in keys if (cast := cast_of(key)) and not is_constant(cast[0])]
            operands = [bare((cast_of(key) or (key,))[0]) for key in keys]
            # A count that is widened, say, has no stored type that could be changed.
            if casts and (casts[0][1] in _INEXACT or not any("(" in operand for operand in operands)):
                names = " = ".join(dict.fromkeys(operands))
                risk = (
                    "Long numbers then lose digits and match wrongly, and other text becomes NULL."
                    if casts[0][1] in _INEXACT
                    else "That rules out joining by buckets."
                )
                yield Finding(
                    f"Join key under a cast, {names}",
                    f"{join.side} compares them as {casts[0][1]}. {risk} Store both with one type.",
                    (join.estimate.size if join.estimate else 0) + (casts[0][1] == "double") * 2**64,
                )


def _repeated_scans(nodes: Sequence[Node]) -> Iterator[Finding]:
    groups: dict[object, list[Node]] = {}
    for scan in [node for node in nodes if node.is_table_scan and scan_name(node) not in ("", "(no table)")]:
        is_telling = scan.estimate and scan.estimate.rows >= _TELLING_ROWS
        # Without a table's name, an alias counts only together with the estimate: two tables may both be `t`.
        unnamed = scan.estimate if is_telling else (scan.alias, scan.estimate)
        groups.setdefault(scan.table or unnamed, []).append(scan)
    for scans in [scans for scans in groups.values() if len(scans) > 1]:
        names = list(dict.fromkeys([scan.table.removeprefix("default.") or scan.alias for scan in scans]))
        size = sum(scan.estimate.size for scan in scans if scan.estimate)
        alike = "" if len(names) == 1 else ", going by their equal estimates"
        verb = "is" if len(names) == 1 else "are one table,"
        yield Finding(
            f"{listed(names, most=3)} {verb} scanned {len(scans)} times",
            f"{f'{byte_count(size)} in all{alike}. ' if size else ''}"
            f"{'One' if size else 'one'} scan may do, with CASE, a window or a multi-insert.",
            size,
        )


def _large_broadcasts(nodes: Sequence[Node]) -> Iterator[Finding]:
    for sender in nodes:
        if sender.is_broadcast and (flow := sender.flow) and flow.size >= _BROADCAST_BYTES:
            yield Finding(
                f"Large broadcast of {_tables(sender)}",
                f"every task of the map join loads {amount(flow)} from {sender.side}, and may run out of "
                "memory. Filter it first, or lower hive.auto.convert.join.noconditionaltask.size.",
                flow.size,
            )


def _missing_statistics(nodes: Sequence[Node]) -> Iterator[Finding]:
    """They matter where Hive chooses the order and the kind of joins."""
    scans = [node for node in nodes if node.is_table_scan and scan_name(node) != "(no table)"]
    if not any(node.is_join for node in nodes):
        return
    uncounted = [scan for scan in scans if scan.basic_state in ("NONE", "PARTIAL")]
    large = [s for s in scans if s.column_state == "NONE" and s.estimate and s.estimate.rows >= _MANY_ROWS]
    if uncounted:
        yield Finding(
            f"No count of rows for {_names(uncounted)}",
            "Hive guesses at the order and the kind of the joins. Run ANALYZE TABLE … COMPUTE STATISTICS, "
            "or give an empty table the cluster's figures by ALTER TABLE … UPDATE STATISTICS.",
            1,
        )
    if large:
        yield Finding(
            f"No column statistics for {_names(large)}",
            "the estimates after each filter and join are rules of thumb. Run ANALYZE TABLE … COMPUTE "
            "STATISTICS FOR COLUMNS, and SET hive.stats.fetch.column.stats=true.",
        )


def _names(scans: Sequence[Node]) -> str:
    return listed(
        list(dict.fromkeys([scan.table.removeprefix("default.") or scan.alias for scan in scans])), most=4
    )
