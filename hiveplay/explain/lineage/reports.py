"""Lineage as text for people, and as JSON for programs."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping, Sequence

from hiveplay.explain.lineage.history import Ancestor, Line, Step
from hiveplay.explain.lineage.model import Derivation, Source, Target, Use
from hiveplay.explain.wording import plain, wrap

_USES = {
    Use.JOIN: "Joined on",
    Use.FILTER: "Filtered by",
    Use.EXPAND: "Expanded by",
    Use.GROUP: "Grouped by",
    Use.SORT: "Sorted by",
}


def statement_text(targets: Sequence[Target], database: str) -> list[str]:
    """Return what EXPLAIN LINEAGE prints."""
    lines: list[str] = []
    for target in targets:
        heading = f"{target.action} {(target.table or '').removeprefix(f'{database}.')}".strip()
        indent = "" if heading == "SELECT" else "  "
        lines += ["", plain(heading)] if indent else [""]
        for name, derived in target.columns:
            origin = (
                f"← {_names(derived.sources, database)}" if derived.sources else f"= {derived.expression}"
            )
            lines += wrap(f"{plain(name)} {origin}", indent, f"{indent}    ")
            lines += _expression(derived, database, f"{indent}  ") if derived.sources else []
        if uses := _uses(target.uses_besides([each for _, each in target.columns]), database, f"{indent}  "):
            lines += [*[""] * bool(target.columns), f"{indent}Columns that only decide the rows:", *uses]
    return lines[1:]


def ancestry_text(column: Ancestor, database: str) -> list[str]:
    """Return a tree, in which each column is spelled out once."""
    seen: set[Ancestor] = set()
    path: set[Ancestor] = set()
    lines: list[str] = []

    def add(ancestor: Ancestor, indent: str) -> None:
        name = indent + _names([ancestor.source], database)
        if ancestor in seen and ancestor.steps:
            lines.append(f"{name}: {'a cycle, ' * (ancestor in path)}see above")
            return
        seen.add(ancestor)
        path.add(ancestor)
        lines.append(name + _ending(ancestor))
        for step in ancestor.steps:
            lines.extend(_step(step, database, f"{indent}  "))
            for source in step.sources:
                add(source, f"{indent}    ")
        for line, reason in ancestor.unread if ancestor.source.column else ():
            lines.append(f"{indent}  ? {_place(line)}  may write it, and could not be read:")
            lines.extend(wrap(plain(reason), f"{indent}    ", f"{indent}    "))
        path.remove(ancestor)

    add(column, "")
    return lines


def _ending(ancestor: Ancestor) -> str:
    if ancestor.steps or ancestor.unread or not ancestor.source.column:
        return ""
    return ": no script writes it" + (f" (created at {_place(ancestor.created)})" if ancestor.created else "")


def _step(step: Step, database: str, indent: str) -> Iterator[str]:
    yield f"{indent}← {_place(step.line) if step.line else 'the warehouse'}  {plain(step.action)}"
    yield from _expression(step.derivation, database, f"{indent}  ")
    yield from _uses(step.uses, database, f"{indent}  ")


def _place(line: Line) -> str:
    return plain(f"{line.file}:{line.number}")


def _names(sources: Sequence[Source], database: str) -> str:
    return plain(", ".join([source.shown(database) for source in sources]))


def _expression(derived: Derivation, database: str, indent: str) -> list[str]:
    """A plain copy needs none."""
    is_copy = derived.expression == _names(derived.sources, database)
    return [] if is_copy else wrap(derived.expression, f"{indent}= ", f"{indent}  ")


def _uses(uses: Mapping[Use, Sequence[Source]], database: str, indent: str) -> list[str]:
    sentences = [f"{_USES[use]} {_names(sources, database)}" for use, sources in uses.items() if sources]
    return [line for sentence in sentences for line in wrap(sentence, indent)]


def ancestry_json(ancestors: Sequence[Ancestor], unread: Sequence[tuple[Line, str]]) -> list[str]:
    """Columns refer to one another by `id`, since they may form a cycle."""
    ids = {ancestor: number for number, ancestor in enumerate(ancestors)}

    def place(line: Line | None) -> dict[str, object]:
        return {"file": line and line.file, "line": line and line.number}

    def reasons(statements: Sequence[tuple[Line, str]]) -> list[object]:
        return [{**place(line), "reason": reason} for line, reason in statements]

    def write(step: Step) -> object:
        return {
            **place(step.line),
            "action": step.action,
            "expression": step.derivation.expression,
            "sources": [ids[source] for source in step.sources],
            **{use.value: [each._asdict() for each in sources] for use, sources in step.uses.items()},
        }

    columns = [
        {
            "id": ids[ancestor],
            **ancestor.source._asdict(),
            "created": ancestor.created and place(ancestor.created),
            "writes": list(map(write, ancestor.steps)),
            "unread": reasons(ancestor.unread),
        }
        for ancestor in ancestors
    ]
    return json.dumps({"columns": columns, "unread": reasons(unread)}, indent=2, ensure_ascii=False).split(
        "\n"
    )
