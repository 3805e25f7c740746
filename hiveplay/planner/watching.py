"""What EXPLAIN STEPS and EXPLAIN CBO are shown of planning."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Protocol

from hiveplay.plan.logical import Node
from hiveplay.plan.logical_statement import LogicalStatement
from hiveplay.plan.operators import TableScan


class Watcher(Protocol):
    def bound(self, statement: LogicalStatement) -> None: ...

    def rewritten(self, rewrite: str, before: Node, after: Node) -> None:
        """One of the cost-based optimiser's rewrites has replaced a part of the plan."""

    def optimised(self, root: Node, rows: Callable[[Node], float | None]) -> None:
        """The optimiser has finished. `rows` gives its estimate for a node."""

    def declined(self, reason: str) -> None:
        """The rule-based planner takes the statement as it was bound."""

    def graph(self, step: str, scans: Sequence[TableScan]) -> None:
        """The operator graph, by its scans, as it is first and after each rule."""
