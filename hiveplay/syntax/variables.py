"""Replace `${name}` in a statement's text, inside quotes too, as Hive does before it parses."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable

from hiveplay.conf.limits import VARIABLE_GROWTH
from hiveplay.errors import HiveError

REFERENCE = re.compile(r"\$\{([^}$ ]+)\}")


def substitute(text: str, look_up: Callable[[str], str | None], depth: int) -> str:
    """Replace references until only unknown names are left. Values may hold references, `depth` deep."""
    expanded = text
    for _ in range(depth + 1):
        replaced = _replace_once(expanded, look_up, len(text))
        if replaced is None:
            return expanded
        expanded = replaced
    raise HiveError(
        f"IllegalStateException Variable substitution depth is deeper than {depth} for expression {text}",
        hint="A variable probably refers to itself.",
    )


def _replace_once(text: str, look_up: Callable[[str], str | None], first_size: int) -> str | None:
    """Return `text` with its known references replaced, or None if it has none."""
    uses = Counter(REFERENCE.findall(text))
    values = {name: value for name in uses if (value := look_up(name)) is not None}
    if not values:
        return None
    # Each round can multiply the text, so its size is checked before it is built.
    growth = sum(uses[name] * (len(value) - len(name) - len("${}")) for name, value in values.items())
    VARIABLE_GROWTH.check(len(text) + growth - first_size)
    return REFERENCE.sub(lambda reference: values.get(reference[1], reference[0]), text)


def flag_for(reference: str) -> str | None:
    """Return the command line's flag that gives `${name}` a value, if there is one."""
    name = reference[2:-1].removeprefix("hivevar:")
    if name.startswith(("env:", "system:")):
        return None
    return f"--hiveconf {name.removeprefix('hiveconf:')}=VALUE" if ":" in name else f"--hivevar {name}=VALUE"
