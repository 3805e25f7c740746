"""Looks up the graph from an operator."""

from __future__ import annotations

from typing import TypeVar

from hiveplay.plan.operators import Operator

_Kind = TypeVar("_Kind", bound=Operator)


def sole_upstream(start: Operator, kind: type[_Kind]) -> _Kind | None:
    """Return the operator of this kind at or above `start`, unless there are several."""
    found: list[_Kind] = []
    seen, pending = {start}, [start]
    while pending and len(found) < 2:
        operator = pending.pop()
        if isinstance(operator, kind):
            found.append(operator)
        pending += [parent for parent in operator.parents if parent not in seen]
        seen.update(operator.parents)
    return found[0] if len(found) == 1 else None
