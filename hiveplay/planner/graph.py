"""The operator graph of one statement, and the ways to walk and rewire it."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import count
from typing import Any, TypeVar

from hiveplay.conf import limits
from hiveplay.plan.expressions import Expression
from hiveplay.plan.operators import Filter, Operator, Select, Slot, TableScan

_Kind = TypeVar("_Kind", bound=Operator)


class OperatorGraph:
    def __init__(self) -> None:
        #: In the order of their creation, which decides the numbers of the stages.
        self.scans: list[TableScan] = []
        self.next_id = count().__next__
        #: What operators were before columns were pruned from them. Hive forgets that only in part.
        self.before_pruning: dict[Operator, Operator] = {}
        #: Whether it was made from the result of the cost-based optimiser.
        self.is_optimised = False
        self._kinds: set[type[Operator]] = set()
        self._columns = 0

    def add(self, operator: _Kind, *parents: Operator) -> _Kind:
        operator.id = self.next_id()
        self._kinds.add(type(operator))
        self._columns += len(operator.schema)
        limits.OPERATORS.check(operator.id)
        limits.PLAN_COLUMNS.check(self._columns)
        for parent in parents:
            link(parent, operator)
        if isinstance(operator, TableScan):
            self.scans.append(operator)
        return operator

    def operators(self) -> list[Operator]:
        """Return every operator, each after all its parents."""
        return downstream(self.scans)

    def find(self, kind: type[_Kind]) -> list[_Kind]:
        """Return the operators of just this class, in the order of `operators`."""
        if kind not in self._kinds:
            return []
        return [operator for operator in self.operators() if type(operator) is kind]

    def unpruned(self, operator: Operator) -> Operator:
        return self.before_pruning.get(operator, operator)

    def narrow_scans(self) -> None:
        """Leave each scan only the columns that it reads, once the estimates no longer need the others."""
        for scan in self.scans:
            scan.schema = [slot for slot in scan.schema if slot.name in scan.needed]

    def insert_between(self, parent: Operator, child: Operator, operator: _Kind) -> _Kind:
        self.add(operator)
        operator.parents, operator.children = [parent], [child]
        replace(parent.children, child, operator)
        replace(child.parents, parent, operator)
        return operator

    def filter_below(self, parent: Operator, predicate: Expression) -> Filter:
        """Put a Filter between `parent` and all its children."""
        operator = self.add(Filter(predicate=predicate, schema=parent.schema, origin=predicate.origin))
        operator.parents, operator.children, parent.children = [parent], parent.children, [operator]
        for child in operator.children:
            replace(child.parents, parent, operator)
        return operator

    def select_between(self, parent: Operator, child: Operator, slots: Sequence[Slot]) -> Select:
        """Let only `slots` pass from `parent` to `child`."""
        select = Select(expressions=[slot.column for slot in slots], schema=list(slots))
        return self.insert_between(parent, child, select)

    def remove(self, operator: Operator) -> None:
        """Hand the children of an operator with one parent to that parent."""
        parent = operator.parent
        replace(parent.children, operator, *operator.children)
        for child in operator.children:
            replace(child.parents, operator, parent)
        operator.parents, operator.children = [], []

    def remove_branch(self, last: Operator) -> None:
        """Remove an operator without children, and those above it that feed nothing else."""
        while len(last.parent.children) == 1:
            last = last.parent
        last.parent.children.remove(last)

    def copy_downstream(self, sources: Sequence[Operator]) -> dict[Any, Any]:
        """Return a twin for each of these operators and of all that they reach."""
        twins = {operator: unlinked_copy(operator) for operator in downstream(sources)}
        for operator, twin in twins.items():
            twin.id = self.next_id()
            twin.parents = [twins.get(parent, parent) for parent in operator.parents]
            twin.children = [twins[child] for child in operator.children]
        return twins

    def copy_upstream(self, operator: Operator) -> Operator:
        """Return a twin of `operator` that gets the same rows from twins of everything above it."""
        twins: dict[Operator, Operator] = {}

        def twin_of(original: Operator) -> Operator:
            if original not in twins:
                parents = [twin_of(parent) for parent in original.parents]
                twins[original] = self.add(unlinked_copy(original), *parents)
            return twins[original]

        return twin_of(operator)


def link(parent: Operator, child: Operator) -> None:
    parent.children.append(child)
    child.parents.append(parent)


def replace(items: list[Operator], old: Operator, *new: Operator) -> None:
    position = items.index(old)
    items[position : position + 1] = new


def unlinked_copy(operator: _Kind) -> _Kind:
    """Twins share their lists, which is safe because rules replace a list and never change it."""
    twin = object.__new__(type(operator))
    twin.__dict__.update(operator.__dict__, parents=[], children=[])
    return twin


def downstream(sources: Sequence[Operator]) -> list[Operator]:
    """Return the sources and all that they reach, each after those of its parents that are reached."""
    finished: list[Operator] = []
    _visit(sources, set(), finished)
    return finished[::-1]


def _visit(operators: Sequence[Operator], seen: set[Operator], finished: list[Operator]) -> None:
    for operator in reversed(operators):
        if operator not in seen:
            seen.add(operator)
            _visit(operator.children, seen, finished)
            finished.append(operator)
