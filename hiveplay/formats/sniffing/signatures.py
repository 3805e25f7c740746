"""Tell a kind of file by its first bytes."""

from __future__ import annotations

import re
from pathlib import Path
from typing import NamedTuple

from hiveplay.errors import DataError

#: So many bytes are enough to tell.
_START_BYTES = 512


class Kind(NamedTuple):
    #: Completes "it is …".
    description: str
    #: What the file starts with. Text may start with the same letters, so each demands a control byte too.
    signature: bytes
    #: What a table needs to read it.
    cure: str


def _format(description: str, signature: bytes, word: str) -> Kind:
    return Kind(description, signature, f"Declare the table STORED AS {word}.")


def _codec(name: str, signature: bytes, suffix: str) -> Kind:
    return Kind(f"compressed with {name}", signature, f"Give it a name that ends in {suffix}.")


_CONTROL = rb".*?[\0\2-\10\16-\37]"

PARQUET = _format("a Parquet file", rb"PAR1" + _CONTROL, "PARQUET")
ORC = _format("an ORC file", rb"ORC" + _CONTROL, "ORC")
AVRO = _format("an Avro file", rb"Obj\x01.{2,4}[\w.]{4}", "AVRO")
RCFILE = _format("an RCFile", rb"RCF\x01[\0\1]|SEQ\x06-org.apache.hadoop.hive.ql.io.RCFile", "RCFILE")
SEQUENCE_FILE = _format("a SequenceFile", rb"SEQ\x06", "SEQUENCEFILE")
UTF_16 = Kind("UTF-16 text with a BOM", rb"\xff\xfe|\xfe\xff", "Save it as UTF-8.")
ZIP = Kind(
    "a workbook or a ZIP archive", rb"PK\x03\x04", "Use .import for a workbook, and unpack an archive."
)

_KINDS = (
    PARQUET,
    ORC,
    AVRO,
    RCFILE,
    SEQUENCE_FILE,
    UTF_16,
    ZIP,
    Kind(
        "an .xls workbook, or one with a password",
        rb"\xd0\xcf\x11\xe0",
        "Save it as a plain .xlsx, and .import that.",
    ),
    _codec("gzip", rb"\x1f\x8b", ".gz"),
    _codec("bzip2", rb"BZh[1-9]1AY&SY", ".bz2"),
    _codec("zstd", rb"\x28\xb5\x2f\xfd", ".zst"),
)
_SIGNATURES = re.compile(b"|".join([b"(%s)" % kind.signature for kind in _KINDS]), re.DOTALL)


def kind_of(start: bytes) -> Kind | None:
    """Return None for what may be UTF-8 text."""
    found = _SIGNATURES.match(start[:_START_BYTES])
    return _KINDS[found.lastindex - 1] if found and found.lastindex else None


def kind_of_file(path: Path) -> Kind | None:
    with path.open("rb") as file:
        return kind_of(file.read(_START_BYTES))


def check_kind(path: Path, expected: Kind) -> None:
    """Refuse a file that is not of its table's format."""
    if (found := kind_of_file(path)) is not expected:
        problem = f"it is {found.description}, not" if found else "it is not"
        hint = "LOAD DATA converts nothing. Load it into a table of its own format, and INSERT from that."
        raise DataError(f"Cannot read {path}: {problem} {expected.description}", hint=hint)
