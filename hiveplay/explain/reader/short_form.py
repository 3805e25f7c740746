"""Reads Tez's short form of a plan, whose operators stand above their inputs and have ids."""

from __future__ import annotations

import re
from dataclasses import dataclass, field

from hiveplay.conf import limits
from hiveplay.explain.reader.expressions import is_constant, plain_list
from hiveplay.explain.reader.long_operators import read_statistics, whole_number
from hiveplay.explain.reader.model import Condition, Estimate, Node, PrintedPlan, in_order
from hiveplay.explain.reader.paste import Line

_NAME = r"(?:Map|Reducer|Union) \d{1,6}"
_LEAD = r"(?P<arrow><-)? ?(?P<again>Please refer to the previous )?"
OPERATOR = re.compile(rf"{_LEAD}(?P<title>[A-Z][\w ]{{1,60}}?) \[(?P<id>[A-Z]+_\d+)\]")
_VERTEX = re.compile(rf"{_LEAD}(?P<name>{_NAME})(?: \[(?P<edge>[A-Z_]+)\])?(?! <-)(?= |$)")
_ESTIMATE = re.compile(r"rows=(\d{1,20})(?:/\d+)? width=(\d{1,20})")
_ATTRIBUTE = re.compile(r"([A-Za-z][A-Za-z -]{1,40}):(.*)")
_SOURCE = rf"(?:[A-Z]+_\d+|{_NAME}|null)"
_KIND = re.compile(r"\(((?:Left |Right |Full )?(?:Inner|Outer|Semi|Anti|Unique))\)(?:,|$)")
_SIDES = re.compile(rf"({_SOURCE})\.(.*?)=({_SOURCE})\.(.*)")


@dataclass
class _Reader:
    #: By vertex and id: the inputs of a Union have copies of its operators, with the same ids.
    nodes: dict[tuple[str, str], Node] = field(default_factory=dict)
    latest: dict[str, Node] = field(default_factory=dict)
    #: What each vertex that was printed has sent.
    sent: dict[str, list[Node]] = field(default_factory=dict)
    #: The ids and the vertices by which a join may name an operator.
    aliases: dict[Node, set[str]] = field(default_factory=dict)
    #: For each join, what it calls its inputs, by tag.
    tagged: dict[Node, list[str]] = field(default_factory=dict)
    #: The operators whose inputs the text's last operator was among, and that one.
    last_branch: list[Node] = field(default_factory=list)
    depth: int = 0

    def inputs(self, lines: list[Line], home: str) -> list[Node]:
        """Return the operators among these lines. Those after a vertex's name are its last ones."""
        found: list[Node] = []
        side, edge = home, None
        for line in lines:
            if vertex := _VERTEX.match(line.text):
                side, edge = vertex["name"], vertex["edge"]
                members = self.sent.get(side, []) if vertex["again"] else self.inputs(line.children, side)
                self.sent.setdefault(side, [])
                found += self._sent(members, side, edge)
            elif match := OPERATOR.match(line.text):
                # A reference to a map join's large input has no arrow.
                is_own = match["arrow"] or (match["again"] and edge and not match["id"].startswith("RS_"))
                side, edge = (home, None) if is_own else (side, edge)
                nodes = self.operator(line, match, side)
                found += self._sent(nodes, side, edge) if edge else nodes
            else:
                self.inputs(line.children, home)
        return list(dict.fromkeys(found))

    def _sent(self, nodes: list[Node], side: str, edge: str | None) -> list[Node]:
        senders = [node for node in nodes if node.is_sender]
        for node in senders:
            node.is_broadcast |= edge == "BROADCAST_EDGE"
            self.aliases[node].add(side)
        self.sent[side] = senders or self.sent.get(side, [])
        return senders

    def operator(self, line: Line, match: re.Match[str], side: str) -> list[Node]:
        id = match["id"]
        node = self.nodes.get((side, id))
        del self.last_branch[self.depth :]
        if match["again"]:
            return [each] if (each := node or self.latest.get(id)) else []
        if node is None:
            limits.PRINTED_OPERATORS.check(len(self.nodes) + 1)
            title = "Reduce Output" if id.startswith("RS_") else match["title"].removesuffix(" Operator")
            node = self.nodes[side, id] = self.latest[id] = Node(title, side)
            self.aliases[node] = {id}
            self._describe(node, line)
        self.last_branch.append(node)
        self.depth += 1
        node.inputs = list(dict.fromkeys([*node.inputs, *self.inputs(line.children, side)]))
        self.depth -= 1
        return [node]

    def _describe(self, node: Node, line: Line) -> None:
        if estimate := _ESTIMATE.search(line.text):
            node.estimate = Estimate(int(estimate[1]), int(estimate[1]) * int(estimate[2]))
        facts = _attributes(node, line)
        read_statistics(node, facts.get("Statistics", ""))
        node.alias = facts.get("alias", node.alias)
        node.basic_state = facts.get("Tbl", node.basic_state)
        node.column_state = facts.get("Col", node.column_state)
        node.outputs = _strings(facts.get("Output") or facts.get("outputColumnNames", ""))
        node.calls = _strings(facts.get("aggregations", ""))
        node.limit = whole_number(facts.get("Number of rows") or facts.get("top n", ""))
        node.remark = facts.get("function name") or facts.get("command", "")
        node.expressions = [facts["predicate"]] if "predicate" in facts else []
        node.expressions += re.findall(r"\{([^{}]*)\}", facts.get("residual filter predicates", ""))
        if table := re.search(r'"name:":"([^"]*)"', facts.get("table", "")):
            node.table = table[1]
        if window := re.search(r'"partition by:":"([^"]*)"', facts.get("Function definitions", "")):
            node.keys = [key for key in plain_list(window[1]) if not is_constant(key)]
        if node.is_join:
            self._read_conditions(node, facts.get("Conds", ""))
        elif node.is_sender:
            node.partition_by = plain_list(
                facts.get("PartitionCols") or facts.get("Map-reduce partition columns", "")
            )
            node.is_gathered = all(map(is_constant, node.partition_by)) if node.partition_by else None
        elif "keys" in facts:
            node.keys = plain_list(facts["keys"])

    def _read_conditions(self, join: Node, text: str) -> None:
        """Read `RS_3._col0, _col1=SEL_5._col0, _col2(Inner),…`. Without keys, only the kinds are there."""
        keys: dict[str, list[str]] = {}
        parts = _KIND.split(text)
        for number, (test, kind) in enumerate(zip(parts[::2], parts[1::2], strict=False)):
            places = [0, number + 1]
            if sides := _SIDES.fullmatch(test):
                keys |= {sides[1]: plain_list(sides[2]), sides[3]: plain_list(sides[4])}
                places = [list(keys).index(sides[1]), list(keys).index(sides[3])]
            join.conditions.append(Condition(kind, *places))
        self.tagged[join] = list(keys)
        if len(keys) > 1:
            join.join_keys, join.has_tags = list(keys.values()), True
        elif join.conditions and not any(parts[:-1:2]):
            join.join_keys = [[] for _ in range(len(join.conditions) + 1)]

    def sort_by_tag(self, join: Node) -> None:
        tags = self.tagged[join]

        def tag(source: Node) -> int:
            return next((n for n, name in enumerate(tags) if name in self.aliases[source]), len(tags))

        join.inputs.sort(key=tag)


def _attributes(node: Node, line: Line) -> dict[str, str]:
    facts: dict[str, str] = {}
    label = ""
    for child in line.children:
        text = re.sub(r" \(type: [^ ]*\)", "", child.text)
        if OPERATOR.match(text) or _VERTEX.match(text):
            continue
        items = [text] if text.startswith("predicate:") else plain_list(text)
        if node.title == "TableScan" and len(items) > 1 and re.fullmatch(r"[^:]+@[^:]+", items[0]):
            node.table, node.alias = items[0].replace("@", "."), items[1]
        for item in items:
            if attribute := _ATTRIBUTE.fullmatch(item):
                label = attribute[1]
                facts[label] = attribute[2]
            elif label and len(facts[label]) < 100_000:
                facts[label] += ("," if facts[label].endswith(("Inner)", "Outer)", "Semi)")) else ", ") + item
    return facts


def _strings(text: str) -> list[str]:
    return [item.strip('"') for item in plain_list(text.removeprefix("[").removesuffix("]"))]


def read_short_form(top: Line) -> PrintedPlan:
    reader = _Reader()
    reader.inputs(top.children, "fetch")
    for join in reader.tagged:
        reader.sort_by_tag(join)
    nodes = list(reader.nodes.values())
    # A vertex's first operator lists all its inputs that no map join has shown yet.
    joined = {
        source for node in nodes if node.title == "Map Join" for source in node.inputs if source.is_sender
    }
    for node in nodes:
        node.inputs = [source for source in node.inputs if node.title == "Map Join" or source not in joined]
    for sender in [node for node in nodes if node.is_sender]:
        for group in sender.inputs:
            group.is_partial = group.title == "Group By" and not _reads_shuffle(group)
    listed = {name for line in top.children if " <- " in line.text for name in re.findall(_NAME, line.text)}
    lines = [line.text for line in top.walk()]
    return PrintedPlan(
        "Tez" if reader.sent else "",
        in_order(nodes),
        [text for text in lines if text.startswith("Plan not optimized")][:1],
        any(map(_lacks_inputs, reader.last_branch))
        or not listed <= reader.sent.keys()
        or not any(line.text.startswith("Stage-") and line.children for line in top.children)
        or bool(_VERTEX.match(lines[-1]) and "Please" not in lines[-1])
        or lines[-1].startswith(("Stage-", "Fetch Operator")),
    )


def _lacks_inputs(node: Node) -> bool:
    """Hive leaves out a reducer's input if it has shown that vertex as the small input of a map join."""
    if node.is_join:
        return len(node.inputs) < node.tags
    return not (node.inputs or node.is_table_scan or any("(VALUE." in call for call in node.calls))


def _reads_shuffle(group: Node) -> bool:
    return any(source.is_sender for source in group.inputs)
