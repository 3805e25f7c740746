"""Puts a statement's parameters into its text as PyHive does, so that a cluster gives the same rows.

Unlike PyHive, it lets no value become SQL or a variable. Decimals, maps, NaN and bytes that are not
UTF-8, which PyHive cannot send, get expressions of their own type.
"""

from __future__ import annotations

import math
import re
from collections.abc import Mapping, Sequence
from datetime import date, datetime
from decimal import Decimal
from typing import Any, TypeAlias

from hiveplay.api.python_values import is_collection, unwrapped
from hiveplay.syntax.script import QUOTED_OR_COMMENT

Parameters: TypeAlias = Mapping[str, Any] | Sequence[Any]

#: One of Python's `%` conversions, and what stands before it where that matters.
_PLACEHOLDER = re.compile(
    r"(?P<before>-|(?P<membership>\b(?i:in)\s*))?%(?:\((?P<name>[^)]*)\))?(?P<conversion>[-+ #0-9.]*.?)"
)
#: Besides what Hive's strings must escape: what would start a variable, or end a comment or a name.
_SPECIAL_IN_STRINGS = re.compile(r"""[\\'"]|(?<=\$)\{|(?<=\*)/|(?<=/)\*|([\x00-\x1f`])""")


def bind(operation: str, parameters: Parameters) -> str:
    """Raise KeyError, TypeError or ValueError if the parameters do not fit the placeholders."""
    if isinstance(parameters, str | bytes):
        raise TypeError("they must be a sequence or a mapping of values")
    named = parameters if isinstance(parameters, Mapping) else {}
    pending = [] if isinstance(parameters, Mapping) else list(parameters)[::-1]
    in_strings = {
        token.start() + at
        for token in QUOTED_OR_COMMENT.finditer(operation)
        if token[0].startswith("'") and "%" in token[0]
        for at in range(1, len(token[0]))
    }

    def filled(placeholder: re.Match[str]) -> str:
        before, name = placeholder["before"] or "", placeholder["name"]
        if placeholder["conversion"] == "%":
            return f"{before}%"
        if name is None and not pending:
            raise TypeError("there are more placeholders than values")
        value = pending.pop() if name is None else named[name]
        if placeholder["membership"] and isinstance(value, Mapping):
            value = list(value)
        text = f"%{placeholder['conversion']}" % (_literal(value),)
        if "'" in text and placeholder.start() in in_strings:
            raise ValueError("a string brings its own quotes, so its placeholder must stand outside any")
        # Two minus signs in a row would start a comment.
        return f"- {text}" if before == "-" and text.startswith("-") else before + text

    statement = _PLACEHOLDER.sub(filled, operation)
    if pending:
        raise TypeError("there are more values than placeholders")
    return statement


def _literal(value: Any) -> str | int | float:
    """Return HiveQL for a value. A number stays a number, for conversions such as `%d` and `%.2f`."""
    match value := unwrapped(value):
        case None:
            return "NULL"
        case bool():
            return value
        case int():
            return int(value)
        case float() | Decimal() if not math.isfinite(value):
            return f"CAST('{Decimal(value)}' AS DOUBLE)"
        case float():
            return float(value)
        case Decimal():
            return f"{value:f}BD"
        case str():
            escaped = _SPECIAL_IN_STRINGS.sub(lambda m: f"\\u{ord(m[1]):04x}" if m[1] else f"\\{m[0]}", value)
            return f"'{escaped}'"
        case bytes() | bytearray() | memoryview():
            try:
                return _literal(bytes(value).decode())
            except UnicodeDecodeError:
                return f"unhex('{value.hex()}')"
        case datetime():
            return f"'{value.replace(tzinfo=None).isoformat(' ', 'microseconds')}'"
        case date():
            return f"'{value.isoformat()}'"
        case Mapping():
            return f"map{_literal([part for entry in value.items() for part in entry])}"
        case _ if is_collection(value):
            return f"({','.join([str(_literal(item)) for item in value])})"
    raise ValueError(f"a {type(value).__name__} cannot be a parameter")
