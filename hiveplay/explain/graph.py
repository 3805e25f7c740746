"""A plan as the boxes and arrows that the tree, the diagram and the page all draw."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

from hiveplay.explain.captions import detail, title
from hiveplay.plan.flow import Flow, feeders, operator_order
from hiveplay.plan.operators import Operator
from hiveplay.plan.stages import Plan


@dataclass(eq=False)
class Box:
    title: str
    detail: str
    #: None for the Fetch, which is a stage and no operator.
    operator: Operator | None
    #: The name of its vertex, or "fetch". Empty before the cut into stages.
    side: str = ""
    parents: list[Box] = field(default_factory=list, repr=False)

    @property
    def text(self) -> str:
        return f"{self.title}  {self.detail}".rstrip()


def below(first: Sequence[Operator]) -> list[Operator]:
    """Return these operators and those that they feed directly or not."""
    found: dict[Operator, None] = {}
    pending = list(reversed(first))
    while pending:
        operator = pending.pop()
        if operator not in found:
            found[operator] = None
            pending.extend(reversed(operator.children))
    return list(found)


def boxes_of_graph(scans: Sequence[Operator]) -> list[Box]:
    """Return the operators below some scans, each after its parents."""
    last = [operator for operator in below(scans) if not operator.children]
    boxes = {operator: Box(title(operator), detail(operator), operator) for operator in operator_order(last)}
    for operator, box in boxes.items():
        box.parents = [boxes[feeder] for feeder in feeders(operator)]
    return list(boxes.values())


def boxes_of_plan(plan: Plan) -> list[Box]:
    """Return what runs, each box after its parents."""
    flow = Flow(plan)
    sides = {operator: vertex.name for _, vertex in plan.vertices() for operator in vertex.operators()}
    boxes = {op: Box(title(op), detail(op), op, sides.get(op, "fetch")) for op in flow.operators}
    for operator, box in boxes.items():
        box.parents = [boxes[feeder] for feeder in flow.feeders[operator]]
    ordered = list(boxes.values())
    if fetch := plan.fetch:
        fed = boxes[fetch.scan or fetch.sink]
        limit = "" if fetch.limit is None else f"at most {fetch.limit:,}"
        limit = "from the table's statistics" if fetch.is_from_statistics else limit
        box = Box("Fetch", limit, None, "fetch", fed.parents)
        fed.parents = [box]
        ordered.insert(ordered.index(fed), box)
    return ordered
