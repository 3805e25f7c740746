"""What a set of scripts writes, and the way back from one column through those writes."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from hiveplay.explain.lineage.model import Derivation, Source, Target, Use
from hiveplay.syntax.script import ScriptStatement


class Line(NamedTuple):
    file: str
    number: int


@dataclass(frozen=True, eq=False)
class Write:
    target: Target
    #: None for a view that the warehouse has, and no script creates.
    statement: ScriptStatement | None = None
    #: For each table that it reads and that its own script has filled anew: the writes that did so.
    inputs: Mapping[str, tuple[Write, ...]] = field(default_factory=dict)

    def line_of(self, column: Derivation) -> Line | None:
        if not self.statement:
            return None
        return Line(self.statement.origin, self.statement.position(column.span or self.target.span)[0])


@dataclass(frozen=True)
class Step:
    """One way in which a column gets its values."""

    action: str
    line: Line | None
    derivation: Derivation
    sources: Sequence[Ancestor]
    uses: Mapping[Use, Sequence[Source]]


@dataclass(eq=False)
class Ancestor:
    """A column on the way back. One that scripts use as scratch is there once for each filling of it."""

    source: Source
    #: Where its table is created.
    created: Line | None = None
    steps: list[Step] = field(default_factory=list)
    #: The statements that seem to write its table and could not be read, each with the reason.
    unread: Sequence[tuple[Line, str]] = ()


class History:
    """Scripts may run in any order and again, so a statement may read what any other one writes.

    The exception is a table that its own script has just created or overwritten.
    """

    def __init__(self) -> None:
        self.created: dict[str, Line] = {}
        #: By table.
        self.writes: defaultdict[str, list[Write]] = defaultdict(list)
        self._temporary_writes: set[Write] = set()
        #: A script that others `source` is met several times.
        self._known: dict[object, Write] = {}
        # Of the script at hand:
        self._filled: dict[str, tuple[Write, ...]] = {}
        self._temporary: set[str] = set()

    def start_script(self) -> None:
        self._filled, self._temporary = {}, set()

    def create(self, table: str, line: Line, *, is_temporary: bool, is_new: bool) -> None:
        """After IF NOT EXISTS, a table may still have the rows of other scripts."""
        if is_new or is_temporary:
            self._filled[table] = ()
        if is_temporary:
            self._temporary.add(table)
        else:
            self.created.setdefault(table, line)

    def drop(self, table: str) -> None:
        self._filled.pop(table, None)
        self._temporary.discard(table)

    def add(
        self, targets: Iterable[Target], statement: ScriptStatement, place: object, *, is_view: bool
    ) -> None:
        """Record all that a statement writes. A view reads its tables later, whenever it is read itself."""
        filled = {name: writes for name, writes in self._filled.items() if writes or name in self._temporary}
        for target in targets:
            if not (table := target.table):
                continue
            read = dict.fromkeys([source.table for _, each in target.columns for source in each.sources])
            inputs = {name: filled[name] for name in read if name in filled and not is_view}
            key = place, table, tuple(target.columns), tuple(inputs.items())
            if key not in self._known:
                self._known[key] = Write(target, statement, inputs)
                self.writes[table].append(self._known[key])
            if table in self._temporary:
                self._temporary_writes.add(self._known[key])
            if target.replaces_all:
                self._filled[table] = ()
            if table in self._filled:
                self._filled[table] += (self._known[key],)

    def follow(self, column: Source, stored_view: Callable[[str], Sequence[Target]]) -> list[Ancestor]:
        """Return the column and all that it comes from, nearest first. Those may form a cycle."""
        found: dict[object, Ancestor] = {}
        pending: list[tuple[Ancestor, Sequence[Write]]] = []

        def ancestor(source: Source, writes: Sequence[Write] | None) -> Ancestor:
            writes = self._lasting(source.table, stored_view) if writes is None else writes
            if (key := (source, *writes)) not in found:
                found[key] = Ancestor(source, self.created.get(source.table))
                pending.append((found[key], writes))
            return found[key]

        ancestor(column, self._lasting(column.table, stored_view) or self.writes[column.table])
        for current, writes in pending:
            for write in writes:
                if derived := dict(write.target.columns).get(current.source.column or ""):
                    sources = [ancestor(each, write.inputs.get(each.table)) for each in derived.sources]
                    line, uses = write.line_of(derived), write.target.uses_besides([derived])
                    current.steps.append(Step(write.target.action, line, derived, sources, uses))
        return list(found.values())

    def _lasting(self, table: str, stored_view: Callable[[str], Sequence[Target]]) -> list[Write]:
        if not self.writes[table]:
            self.writes[table] = [Write(target) for target in stored_view(table)]
        return [write for write in self.writes[table] if write not in self._temporary_writes]
