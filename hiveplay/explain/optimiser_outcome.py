"""EXPLAIN CBO: the logical plan from which the operators are generated."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from hiveplay.explain.logical_text import logical_text
from hiveplay.explain.wording import clip, wrap
from hiveplay.plan.logical import Node
from hiveplay.plan.logical_statement import LogicalStatement
from hiveplay.plan.operators import Operator


class OptimiserOutcome:
    """A `Watcher` of the planner that keeps what the optimiser was given, and what came of it."""

    def __init__(self) -> None:
        self.roots: list[Node] = []
        #: The optimiser's result, or why there is none.
        self.outcome: list[str] = []
        self.is_declined = False

    def bound(self, statement: LogicalStatement) -> None:
        self.roots = statement.roots

    def rewritten(self, rewrite: str, before: Node, after: Node) -> None:
        pass

    def optimised(self, root: Node, rows: Callable[[Node], float | None]) -> None:
        self.outcome = logical_text(root, rows)

    def declined(self, reason: str) -> None:
        self.is_declined = True
        self.outcome = wrap(f"The optimiser declines the statement, because of {reason}.")

    def graph(self, step: str, scans: Sequence[Operator]) -> None:
        pass

    def bound_plan(self) -> list[str]:
        return [line for root in self.roots for line in logical_text(root)]

    def final_plan(self, width: int) -> list[str]:
        lines = [*self.outcome, "", *self.bound_plan()] if self.is_declined else self.outcome
        return [clip(line, width) for line in lines]
