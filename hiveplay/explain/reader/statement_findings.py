"""The findings that need the statement beside its plan: repeated common tables, and ignored hints."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import fields, is_dataclass

from hiveplay.conf.settings import Settings
from hiveplay.errors import Span
from hiveplay.explain.reader.findings import Finding
from hiveplay.plan.flow import Flow
from hiveplay.plan.operators import Join, MapJoin, TableScan
from hiveplay.plan.stages import ConditionalStage, LocalStage, Plan
from hiveplay.syntax import tree


def _parts(node: object) -> Iterator[object]:
    if isinstance(node, list | tuple | dict):
        yield from node.values() if isinstance(node, dict) else node
    elif is_dataclass(node) and not isinstance(node, Span):
        yield from [getattr(node, each.name) for each in fields(node)]


class _Uses:
    """Follows each name in FROM into the common table that it means, once for each definition."""

    def __init__(self) -> None:
        #: For each common table, how often the statement's text names it.
        self.counts = Counter[tree.CommonTable]()
        #: The places of the real tables that it reads, also through others.
        self.scans: dict[tree.CommonTable, set[int]] = {}
        self.hints: list[tree.Hint] = []

    def walk(self, node: object, visible: Mapping[str, tree.CommonTable]) -> set[int]:
        if isinstance(node, tree.TableSource):
            common = None if node.table.database else visible.get(node.table.name.lower())
            self.counts.update([common] if common else [])
            return self.scans[common] if common else {node.table.span.start}
        if isinstance(node, tree.Hint):
            self.hints.append(node)
        if not isinstance(node, tree.Query):
            return {start for part in _parts(node) for start in self.walk(part, visible)}
        for common in node.common_tables:
            self.scans[common] = self.walk(common.query, visible)
            visible = {**visible, common.name.name.lower(): common}
        return self.walk([node.source, node.branches], visible)


def statement_findings(query: tree.Query, plan: Plan, settings: Settings) -> list[Finding]:
    uses = _Uses()
    uses.walk(query, {})
    operators = Flow(plan).operators
    spans = [each.origin.span for each in operators if isinstance(each, TableScan) and each.origin]
    scanned = Counter(span.start for span in spans if span and span.source is query.span.source)
    found = [
        Finding(
            f"The common table {common.name.name} is computed {times} times",
            "Hive plans it anew at each use. Write it into a temporary table first.",
        )
        for common, count in uses.counts.items()
        # Tez may share all of the work between the uses.
        if count > 1 and (times := max([scanned[start] for start in uses.scans[common]], default=0)) > 1
        if (times := min(times, count))
    ]
    aliases = [alias for hint in uses.hints if hint.name.lower() == "mapjoin" for alias in hint.aliases]
    if aliases:
        joins = [each for each in operators if isinstance(each, Join)]
        found.append(
            Finding(f"The hint MAPJOIN({', '.join(aliases)}) is ignored", _why(joins, plan, settings))
        )
    return found


def _why(joins: list[Join], plan: Plan, settings: Settings) -> str:
    rule = "Hive goes by sizes, not by hints (hive.ignore.mapjoin.hint)"
    if not joins:
        return "the query has no join."
    if all(isinstance(join, MapJoin) for join in joins):
        return f"{rule}, and chose a map join by itself."
    if not settings.flag("hive.auto.convert.join"):
        return f"{rule}, and only after SET hive.auto.convert.join=true."
    choices = [
        stage for each in plan.stages() if isinstance(each, ConditionalStage) for stage in each.alternatives
    ]
    if any(isinstance(stage, LocalStage) for stage in choices):
        return f"{rule}, and here decides once it sees those of the inputs."
    limit = settings.number("hive.auto.convert.join.noconditionaltask.size")
    return (
        f"{rule}. The small side must be below hive.auto.convert.join.noconditionaltask.size, {limit:,} "
        "bytes, and cannot be one whose rows an outer join keeps."
    )
