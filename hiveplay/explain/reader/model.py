"""A plan as far as its text tells: operators with their expressions as text, and the links between them."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple


class Estimate(NamedTuple):
    rows: int
    size: int


class Condition(NamedTuple):
    """Joins the inputs `left` and `right`. `kind` is Hive's word: "Inner", "Left Outer", "Left Semi"…"""

    kind: str
    left: int
    right: int


@dataclass(eq=False, repr=False)
class Node:
    """One operator. What its kind does not have, or the text does not say, is empty."""

    #: Hive's name, less the word "Operator". Every kind of shuffle's sender is a "Reduce Output".
    title: str
    #: Its vertex, or its side of a MapReduce stage.
    side: str = ""
    #: For a join, in the order of their tags.
    inputs: list[Node] = field(default_factory=list)
    estimate: Estimate | None = None
    basic_state: str = ""
    column_state: str = ""
    #: The long form names only the alias of a table that is scanned.
    table: str = ""
    alias: str = ""
    #: The names of its columns: `_col0`, `_col1`…
    outputs: list[str] = field(default_factory=list)
    #: The type of each expression that the long form prints.
    types: dict[str, str] = field(default_factory=dict)
    #: A Select's list, a Filter's predicate, a join's other conditions, or what a shuffle's rows carry.
    expressions: list[str] = field(default_factory=list)
    #: Of a Group By, a shuffle's order, or a window's partitions.
    keys: list[str] = field(default_factory=list)
    #: One sign for each key of a shuffle: `+-`. None in the short form, which prints no keys.
    sort_order: str | None = None
    partition_by: list[str] = field(default_factory=list)
    #: A Group By's aggregates, or a window's functions.
    calls: list[str] = field(default_factory=list)
    is_partial: bool = False
    conditions: list[Condition] = field(default_factory=list)
    #: For each input of a join. None if the text does not say.
    join_keys: list[list[str]] | None = None
    #: Whether the text says which input of a join has which tag.
    has_tags: bool = False
    #: Whether every task of the receiver gets all its rows.
    is_broadcast: bool = False
    #: Whether all its rows go to one reducer. None where the text of SORT BY and of ORDER BY is the same.
    is_gathered: bool | None = False
    #: The most rows that a Limit passes, or whether a shuffle sends only the first of them.
    limit: int | None = None
    is_top_n: bool = False
    #: What else tells it from others of its kind: a function's name, or a command.
    remark: str = ""
    #: For each of its columns whose source is known, that in the names of the tables' columns.
    meanings: dict[str, str] = field(default_factory=dict)

    @property
    def is_join(self) -> bool:
        return self.title.endswith("Join") and self.title != "Lateral View Join"

    @property
    def tags(self) -> int:
        """How many inputs a join has, where all branches of a Union count as one."""
        return len(self.join_keys) if self.join_keys else len(self.conditions) + 1

    @property
    def is_sender(self) -> bool:
        return self.title == "Reduce Output" or self.title.endswith("HashTable Sink")

    @property
    def is_table_scan(self) -> bool:
        return self.title == "TableScan" and not self.reads_stage

    @property
    def reads_stage(self) -> bool:
        return self.title == "TableScan" and self.side.startswith(("map ", "local ")) and not self.alias

    @property
    def flow(self) -> Estimate | None:
        """Its estimate, or its input's if it only passes rows on and prints none."""
        node, passed = self, 0
        while not node.estimate and len(node.inputs) == 1 and not node.is_join and passed < 4:
            node, passed = node.inputs[0], passed + 1
        return node.estimate


@dataclass
class PrintedPlan:
    #: "Tez", "MapReduce" or "Spark". Empty for a plan without a job.
    engine: str = ""
    #: The operators that run, each after its inputs.
    nodes: list[Node] = field(default_factory=list)
    #: What the reader should know of the text: that it was cut short, or which alternative is drawn.
    notes: list[str] = field(default_factory=list)
    is_cut_short: bool = False

    def consumers(self) -> dict[Node, list[Node]]:
        found: dict[Node, list[Node]] = {node: [] for node in self.nodes}
        for node in self.nodes:
            for source in node.inputs:
                found[source].append(node)
        return found


def in_order(nodes: Iterable[Node]) -> list[Node]:
    """Return the nodes one branch at a time, each after its inputs. A link that closes a circle is cut."""
    nodes = list(nodes)
    read = {source for node in nodes for source in node.inputs}
    done: dict[Node, None] = {}
    entered: set[Node] = set()
    pending = [(node, False) for node in sorted(nodes, key=lambda node: node in read)[::-1]]
    while pending:
        node, is_ready = pending.pop()
        if is_ready:
            done[node] = None
        elif node not in entered:
            entered.add(node)
            node.inputs = [source for source in node.inputs if source in done or source not in entered]
            pending += [(node, True), *[(source, False) for source in reversed(node.inputs)]]
    return list(done)
