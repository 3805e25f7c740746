"""Runs a plan, and then warns of what went wrong unnoticed."""

from __future__ import annotations

from pathlib import Path

from hiveplay.commands.context import Context
from hiveplay.executor.run import Outcome, execute
from hiveplay.plan.stages import Plan
from hiveplay.tracing.warnings.detectors import WarningDetector


def run_plan(plan: Plan, context: Context, staging: Path | None = None) -> Outcome:
    if not (context.wants_warnings and context.settings.flag("hiveplay.warnings")):
        return execute(plan, context.execution(staging))
    detector = WarningDetector(plan)
    outcome = execute(plan, context.execution(staging, detector))
    if findings := list(detector.findings()):
        from hiveplay.explain.naming import shorten_labels
        from hiveplay.tracing.warnings.messages import warning_text

        shorten_labels(plan)
        for text in dict.fromkeys([warning_text(finding) for finding in findings]):
            context.warn(text)
    return outcome
