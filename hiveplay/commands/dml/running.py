"""Runs a plan, and then warns of what went wrong unnoticed."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from hiveplay.commands.context import Context
from hiveplay.commands.dml.optimistic_reads import watching
from hiveplay.executor.run import Outcome, execute, is_streamable, stream
from hiveplay.plan.stages import Plan
from hiveplay.tracing.warnings.detectors import WarningDetector

if TYPE_CHECKING:
    import pyarrow as pa


def run_plan(plan: Plan, context: Context, staging: Path | None = None) -> Outcome:
    with _detecting(plan, context) as detector:
        return execute(plan, context.execution(staging, detector))


def result_batches(plan: Plan, context: Context) -> Callable[[], Iterator[list[pa.Array]]]:
    """Return what yields a query's result. It has run by then, unless it is to run as it is read."""
    if not (context.streams and is_streamable(plan, context.settings)):
        return run_plan(plan, context).batches
    files = [file.path for scan in plan.scans for source in scan.inputs for file in source.files]
    check = watching(files)

    def streamed() -> Iterator[list[pa.Array]]:
        with _detecting(plan, context) as detector:
            yield from stream(plan, context.execution(None, detector), check)

    return streamed


@contextmanager
def _detecting(plan: Plan, context: Context) -> Iterator[WarningDetector | None]:
    is_wanted = context.wants_warnings and context.settings.flag("hiveplay.warnings")
    detector = WarningDetector(plan) if is_wanted else None
    yield detector
    if detector and (findings := list(detector.findings())):
        from hiveplay.explain.naming import shorten_labels
        from hiveplay.tracing.warnings.messages import warning_text

        shorten_labels(plan)
        for text in dict.fromkeys([warning_text(finding) for finding in findings]):
            context.warn(text)
