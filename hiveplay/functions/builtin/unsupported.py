"""Functions of Hive that hiveplay knows by name, and refuses."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NoReturn

from hiveplay.errors import UnsupportedError
from hiveplay.functions.definitions import Argument, ScalarFunction
from hiveplay.functions.registry import register

#: What each one needs.
UNSUPPORTED = {
    "current_groups": "a cluster's directory of users",
}


def _register(name: str, need: str) -> None:
    def refuse(arguments: Sequence[Argument]) -> NoReturn:
        raise UnsupportedError(f"the function {name}(), which needs {need}")

    register(ScalarFunction(name, f"Unsupported, because it needs {need}.", refuse))


for _name, _need in UNSUPPORTED.items():
    _register(_name, _need)
