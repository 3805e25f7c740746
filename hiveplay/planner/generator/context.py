"""What the parts of the generator share."""

from __future__ import annotations

from dataclasses import dataclass, field, replace

from hiveplay.conf.settings import Settings
from hiveplay.plan.logical_statement import LogicalStatement
from hiveplay.planner.graph import OperatorGraph


@dataclass(eq=False, repr=False)
class GeneratorContext:
    statement: LogicalStatement
    settings: Settings
    graph: OperatorGraph = field(default_factory=OperatorGraph)
    #: The aliases of the subqueries around the current node, as in `TableScan.path`.
    path: str = ""

    def inside(self, alias: str) -> GeneratorContext:
        return replace(self, path=f"{self.path}:{alias}" if self.path else alias)
