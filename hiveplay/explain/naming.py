"""Calls a column `amount`, not `orders.amount`, unless the statement itself writes `orders.`."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from functools import cache

from hiveplay.explain.wording import labels, sql
from hiveplay.plan.flow import Flow
from hiveplay.plan.operators import Operator, ReduceSink
from hiveplay.plan.stages import Plan

_QUALIFIER = re.compile(r"'(?:\\.|[^'\\])*'|(?<![\w.])(\w+)\.")


def shortener(operators: Sequence[Operator]) -> Callable[[str], str]:
    texts = {
        operator.origin.span.source for operator in operators if operator.origin and operator.origin.span
    }
    written = {name for text in texts for name in _QUALIFIER.findall(text.lower().replace("`", ""))}
    needless = {slot.table for operator in operators for slot in operator.schema if slot.table} - written
    return cache(lambda label: _QUALIFIER.sub(lambda match: "" if match[1] in needless else match[0], label))


def shorten_labels(plan: Plan) -> Plan:
    operators = Flow(plan).operators
    shorten = shortener(operators)
    for operator in operators:
        operator.schema = [slot._replace(label=shorten(slot.label)) for slot in operator.schema]
        if isinstance(operator, ReduceSink):
            # A key that is computed for the shuffle has no name but its expression.
            names, pairs = labels(operator.parent), zip(operator.schema, operator.outputs, strict=True)
            operator.schema = [slot._replace(label=slot.label or sql(value, names)) for slot, value in pairs]
    return plan
