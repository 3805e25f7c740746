"""How people write numbers, truth values and dates in a cell. Python and Arrow both read these patterns."""

from __future__ import annotations

import re

INTEGER = r"0|-?[1-9][0-9]*"
NUMBER = r"-?((0|[1-9][0-9]*)(\.[0-9]*)?|\.[0-9]+)([eE][+-]?[0-9]{1,3})?|NaN|nan|-?Infinity|-?inf"
BOOLEAN = r"(?i:true|false)"
DATE = r"([0-9]{4})[-/]([0-9]{1,2})[-/]([0-9]{1,2})"
MOMENT = DATE + r"(?:[ T]([0-9]{1,2}):([0-9]{2})(?::([0-9]{2})(?:\.([0-9]{1,9}))?)?)?"
_VALUE = re.compile(rf"{NUMBER}|{BOOLEAN}|{MOMENT}|\W*\d[\W\d]*")


def is_value(text: str) -> bool:
    """Tell whether a cell is a number, a truth value or a date, as no column's name would be."""
    return bool(_VALUE.fullmatch(text))
