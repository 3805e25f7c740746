"""What COMPARE says: of the rows first, then of the columns and the shuffles."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import pyarrow as pa

from hiveplay.datatypes.types import Field
from hiveplay.explain.exchanges import exchanges_text
from hiveplay.explain.wording import WIDTH, clip, counted, listed, plain, shown, wrap
from hiveplay.plan.stages import Plan
from hiveplay.tracing.row_differences import Differences, Pair, Values, surplus_copies

_SIDES = ("first", "second")
_EXAMPLES = 3


def rows_text(
    found: Differences, pairs: Sequence[Pair], names: Sequence[str], keys: Sequence[int]
) -> list[str]:
    counts = [len(side.array) for side in pairs[0]]
    rounding = f"In {counted(found.rounded)}, doubles differ in their last digits, which counts as the same."
    notes = wrap(rounding, "", "") * bool(found.rounded)
    if not found.any:
        return [f"Same rows ({counts[0]:,})", *notes]
    sizes = f"the first query has {counts[0]:,}, and the second {counts[1]:,}"
    lines = [f"Different rows: {f'each query has {counts[0]:,}' if counts[0] == counts[1] else sizes}."]
    for side, rows in enumerate(found.only):
        if len(rows):
            lines += ["", f"{counted(len(rows))} only in the {_SIDES[side]}:"]
            lines += _examples(rows, [pair[side] for pair in pairs], names)
            if copies := surplus_copies(pairs, side, rows):
                lines.append(f"  The {_SIDES[1 - side]} has {copies:,} of them too, but fewer times.")
    if found.changed_rows:
        lines += ["", f"{counted(found.changed_rows)} changed:", *_changes(found, pairs, names, keys)]
    if found.has_repeated_keys and found.changed_rows:
        notes += ["Some keys repeat, so their rows were paired in the order in which they came."]
    return [*lines, *[""] * bool(notes), *notes]


def _cells(row: int, columns: Sequence[Values], names: Sequence[str]) -> str:
    pairs = zip(names, columns, strict=True)
    return ", ".join([f"{plain(name)} = {shown(column.at(row), column.type)}" for name, column in pairs])


def _examples(rows: pa.Array, columns: Sequence[Values], names: Sequence[str]) -> Iterator[str]:
    for row in rows[:_EXAMPLES].to_pylist():
        yield from wrap(clip(_cells(row, columns, names), 4 * WIDTH), "  ")
    if len(rows) > _EXAMPLES:
        yield f"  and {len(rows) - _EXAMPLES:,} more"


def _changes(
    found: Differences, pairs: Sequence[Pair], names: Sequence[str], keys: Sequence[int]
) -> Iterator[str]:
    for place, (firsts, seconds) in found.changed.items():
        yield f"  {plain(names[place])}, in {counted(len(firsts))}:"
        old, new = pairs[place]
        for first, second in zip(
            firsts[:_EXAMPLES].to_pylist(), seconds[:_EXAMPLES].to_pylist(), strict=True
        ):
            key = _cells(first, [pairs[key][0] for key in keys], [names[key] for key in keys])
            yield from wrap(
                f"{key}: {shown(old.at(first), old.type)} → {shown(new.at(second), new.type)}", "    "
            )


def columns_text(
    first: Sequence[Field], second: Sequence[Field], places: Sequence[tuple[int, int]]
) -> list[str]:
    """`places` pairs the columns that were compared."""
    lines = []
    for side, columns in enumerate((first, second)):
        paired = {pair[side] for pair in places}
        if alone := [plain(each.name) for place, each in enumerate(columns) if place not in paired]:
            lines += wrap(f"only in the {_SIDES[side]}, and not compared: {listed(alone, most=10)}", "  ")
    for old, new in [(first[a], second[b]) for a, b in places]:
        is_renamed = old.name != new.name and not any(each.name.startswith("_c") for each in (old, new))
        changes = [f"{old.type} → {new.type}"] * (old.type != new.type) + [f"now {new.name}"] * is_renamed
        lines += wrap(plain(f"{old.name}: {', '.join(changes)}"), "  ") if changes else []
    return ["", "Different columns:", *lines] if lines else []


def shuffles_text(first: Plan, second: Plan) -> list[str]:
    texts = [exchanges_text(first), exchanges_text(second)]
    if texts[0] == texts[1]:
        return []
    lines = ["", "Different shuffles:"]
    for side, (heading, *rest) in zip(_SIDES, texts, strict=True):
        lines += [f"  The {side}: {heading[0].lower()}{heading[1:]}", *[f"  {line}" for line in rest]]
    return lines
