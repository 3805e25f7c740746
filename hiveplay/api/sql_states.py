"""A failure as HiveServer2 reports it: a message, an SQLSTATE and Hive's error code."""

from __future__ import annotations

from typing import NamedTuple

from hiveplay.errors import CancelledError, ExecutionError, HiveError, ParseError, SemanticError
from hiveplay.syntax.script import command_name

#: The errors whose SQLSTATE is not 42000, "syntax error or access rule violation".
_STATES = {10001: "42S02", 10015: "21000", 10073: "42S02", 10074: "42S02"}
#: The code of an error that has no number of its own.
_GENERIC = 40000


class Diagnosis(NamedTuple):
    message: str
    state: str
    code: int


def diagnose(error: HiveError, statement: str = "") -> Diagnosis:
    if isinstance(error, CancelledError):
        return Diagnosis(error.message, "HY008", 0)
    if command_name(statement) and not isinstance(error, ParseError):
        return Diagnosis(f"Error while processing statement: {error.message}", "42000", 1)
    if isinstance(error, ExecutionError):
        return Diagnosis(f"Error while processing statement: {error}", "08S01", error.exit_code)
    code = (isinstance(error, SemanticError) and error.code) or _GENERIC
    return Diagnosis(f"Error while compiling statement: {error}", _STATES.get(code, "42000"), code)
