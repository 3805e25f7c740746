"""Replace `${name}` in a statement's text, inside quotes too, as Hive does before it parses."""

from __future__ import annotations

import re
from collections.abc import Callable

from hiveplay.errors import HiveError, UnsupportedError

#: How many characters variables may add to one statement. Each can double it, 40 times over.
MAX_GROWTH = 10_000_000

REFERENCE = re.compile(r"\$\{([^}$ ]+)\}")


def substitute(text: str, look_up: Callable[[str], str | None], depth: int) -> str:
    """Replace references until only unknown names are left. Values may hold references, `depth` deep."""
    expanded, limit = text, len(text) + MAX_GROWTH
    for _ in range(depth + 1):
        replaced = _replace_once(expanded, look_up, limit)
        if replaced is None:
            return expanded
        expanded = replaced
    raise HiveError(
        f"IllegalStateException Variable substitution depth is deeper than {depth} for expression {text}",
        hint="A variable probably refers to itself.",
    )


def _replace_once(text: str, look_up: Callable[[str], str | None], limit: int) -> str | None:
    """Return `text` with its known references replaced, or None if it has none."""
    values = {name: value for name in set(REFERENCE.findall(text)) if (value := look_up(name)) is not None}
    if not values:
        return None
    size = len(text) + sum([text.count(f"${{{name}}}") * len(value) for name, value in values.items()])
    if size > limit:
        raise UnsupportedError(
            f"variables that add more than {MAX_GROWTH:,} characters to a statement",
            hint="A variable probably refers to itself.",
        )
    return REFERENCE.sub(lambda reference: values.get(reference[1], reference[0]), text)
