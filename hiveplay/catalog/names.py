"""The names of folders and files, as Hive makes them."""

from __future__ import annotations

import os
import re
from collections.abc import Container, Sequence

from hiveplay.catalog.model import DEFAULT_PARTITION, Table
from hiveplay.datatypes.types import STRING, Field, HiveType, Value
from hiveplay.errors import SemanticError

_RESERVED = re.compile(r"""[\x00-\x1f"#%'*/:=?\\\x7f{\[\]^]""")
#: Windows lets no folder have one of these names, even before a dot.
_DEVICE = re.compile(r"con|prn|aux|nul|com\d|lpt\d")


def escape(text: str, reserved: re.Pattern[str] = _RESERVED) -> str:
    """Make a partition's column or value fit into a folder's name."""
    return reserved.sub(lambda match: f"%{ord(match[0]):02X}", text)


def unescape(text: str) -> str:
    return re.sub("%([0-9A-Fa-f]{2})", lambda match: chr(int(match[1], 16)), text)


def partition_name(table: Table, values: Sequence[str]) -> str:
    """Return `ds=2024-01-31/hr=08`, or its start if there are fewer values than partition columns."""
    pairs = zip(table.partition_columns, values, strict=False)
    return "/".join(
        [f"{escape(column.name)}={escape(value or DEFAULT_PARTITION)}" for column, value in pairs]
    )


def partition_row(table: Table, values: Sequence[str]) -> dict[str, Value]:
    """Return a partition's columns as a query sees them.

    The default partition's name is read as any other, so a string column shows it.
    """
    from hiveplay.datatypes.casts import strict_reader

    pairs = zip(table.partition_columns, values, strict=True)
    return {column.name: strict_reader(column.type)(text) for column, text in pairs}


def partition_value(value: Value, value_type: HiveType, column: Field) -> str:
    """Return a constant of a PARTITION clause as the column's own type spells it: `'07'` is 7 for an INT."""
    from hiveplay.datatypes.casts import converter

    if value_type == STRING and (column.type == STRING or value.upper() == DEFAULT_PARTITION):
        return str(value)
    converted = converter(value_type, column.type)(value)
    if converted is None:
        raise SemanticError(
            f"Cannot add partition column {column.name} of type {value_type} "
            f"as it cannot be converted to type {column.type}",
            10248,
        )
    if isinstance(converted, bool):
        return str(converted).lower()
    return str(converted if column.type.is_text else converter(column.type, STRING)(converted))


def folder_name(name: str) -> str:
    """Return the folder's name for a table or a database."""
    if os.name == "nt" and _DEVICE.fullmatch(name):
        return f"{name}-"
    return re.sub(r"\W", lambda match: f"-{ord(match[0])}-", name)


def is_hidden(name: str) -> bool:
    """Tell whether Hadoop takes a file of this name for something other than data."""
    return name.startswith((".", "_"))


def free_name(name: str, taken: Container[str]) -> str:
    """Return `name`, or the first of `name_copy_1.txt`, `name_copy_2.txt`… that is not taken."""
    stem, dot, extension = name.rpartition(".") if "." in name else (name, "", "")
    candidate, copies = name, 0
    while candidate in taken:
        copies += 1
        candidate = f"{stem}_copy_{copies}{dot}{extension}"
    return candidate
