"""`--plan` and `.plan`: describe a plan that Hive printed, or how a second one differs from it."""

from __future__ import annotations

import sys
from collections.abc import Sequence

from hiveplay.commands.context import Context
from hiveplay.commands.result import Result, ResultKind
from hiveplay.explain.reader.comparison import comparison_text
from hiveplay.explain.reader.reading import read_plan
from hiveplay.explain.reader.report import report_text


def describe_printed_plans(texts: Sequence[tuple[str, str]], context: Context) -> Result:
    """Each text comes after the name of its file."""
    width = context.settings.number("hiveplay.tree.width") or sys.maxsize
    first, *others = [read_plan(text, origin) for origin, text in texts]
    if not others:
        return Result.of_lines(report_text(first, width), ResultKind.PLAN)
    lines = comparison_text(first, others[0], (texts[0][0], texts[1][0]), width)
    return Result.of_lines(lines, ResultKind.PLAN)
