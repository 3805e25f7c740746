"""The reader's door: pasted text in, a `PrintedPlan` out."""

from __future__ import annotations

from hiveplay.errors import CommandError
from hiveplay.explain.reader.column_names import resolve_names
from hiveplay.explain.reader.long_form import read_long_form
from hiveplay.explain.reader.model import PrintedPlan
from hiveplay.explain.reader.paste import outline
from hiveplay.explain.reader.short_form import OPERATOR, read_short_form


def read_plan(text: str, origin: str) -> PrintedPlan:
    """`origin` names the text in errors."""
    pasted = outline(text, origin)
    lines = [line.text for line in pasted.top.walk()]
    if not pasted.is_indented and any("TableScan" in line for line in lines):
        hint = "Only that tells which operator feeds which. Save the plan to a file, or paste it as code."
        raise CommandError(f"The plan in {origin} has lost its indentation", hint=hint)
    is_long = any(line.startswith(("STAGE ", "Stage: ")) or line == "TableScan" for line in lines)
    is_short = not is_long or any(OPERATOR.match(line) for line in lines)
    plan = (read_short_form if is_short else read_long_form)(pasted.top)
    resolve_names(plan)
    if pasted.has_more:
        plan.notes.append(f"Only the first plan in {origin} was read.")
    return plan
