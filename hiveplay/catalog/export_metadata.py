"""The `_metadata` file of EXPORT and IMPORT: the metastore's records, each as Thrift's JSON inside JSON.

Thrift writes a record as an object of field numbers, each with its kind and value: {"1": {"str": "orders"}}.
"""

from __future__ import annotations

import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeAlias

from hiveplay.catalog.model import Buckets, Partition, Skew, Table, TableKind
from hiveplay.catalog.storage import Storage
from hiveplay.datatypes.types import Field, HiveType

METADATA_FILE = "_metadata"
#: Holds the files of a table without partitions.
DATA_FOLDER = "data"

_Record: TypeAlias = dict[int, Any]
_TypeParser: TypeAlias = Callable[[str], HiveType]
_CATALOG, _USER = "hive", 1


def is_export(folder: Path) -> bool:
    """Parquet's writers leave a file of the same name in a table's folder."""
    if not (folder / METADATA_FILE).is_file():
        return False
    with (folder / METADATA_FILE).open("rb") as file:
        return file.read(10) == b'{"version"'


def encode_metadata(
    table: Table, partitions: Sequence[Partition], place: Callable[[Table | Partition], str | None]
) -> bytes:
    """`place` gives a location as Hive prints it."""
    record = {
        1: table.name,
        2: table.database,
        3: table.owner,
        4: table.created,
        5: 0,
        6: 0,
        7: _descriptor(table, table.skew, place(table)),
        8: _fields(table.partition_columns),
        9: _texts(table.properties),
        10: table.view_text,
        11: table.expanded_text,
        12: table.kind.value,
        15: False,
        17: _CATALOG,
        18: _USER,
    }
    parts = [
        {
            1: _list("str", partition.values),
            2: table.database,
            3: table.name,
            4: partition.created,
            5: 0,
            6: _descriptor(partition, table.skew, place(partition)),
            7: _texts(partition.properties),
            9: _CATALOG,
        }
        for partition in partitions
    ]
    texts = [_compact(_thrift(each)) for each in (record, *parts)]
    return _compact({"version": "0.2", "table": texts[0], "partitions": texts[1:]}).encode()


def decode_metadata(content: bytes, parse_type: _TypeParser) -> tuple[Table, list[Partition]]:
    """Return them without locations. Raise ValueError if the content is anything else."""
    try:
        document = json.loads(content)
        record = _plain("rec", json.loads(document["table"]))
        columns, storage, buckets = _layout(record[7], parse_type)
        skewed = record[7].get(11, {})
        values = tuple([tuple(each) for each in skewed.get(2, ())])
        table = Table(
            record[2].lower(),
            record[1].lower(),
            columns,
            _columns(record.get(8, ()), parse_type),
            TableKind(record[12]),
            storage,
            buckets,
            record.get(9, {}),
            view_text=record.get(10),
            expanded_text=record.get(11),
            skew=Skew(tuple(skewed[1]), values, bool(record[7].get(12))) if skewed.get(1) else None,
        )
        partitions = []
        for text in document.get("partitions", ()):
            part = _plain("rec", json.loads(text))
            if len(part[1]) != len(table.partition_columns):
                raise ValueError("a partition has too few or too many values")
            columns, storage, buckets = _layout(part[6], parse_type)
            partitions.append(Partition(tuple(part[1]), columns, storage, part.get(7, {}), buckets=buckets))
    except (LookupError, TypeError, AttributeError) as error:
        raise ValueError("a field is missing or has the wrong type") from error
    return table, partitions


def _compact(value: object) -> str:
    return json.dumps(value, separators=(",", ":"), ensure_ascii=False)


def _thrift(record: _Record) -> dict[str, object]:
    """A tuple among the values is a container with its kind, and None a field that is not set."""

    def tagged(value: object) -> dict[str, object]:
        match value:
            case bool():
                return {"tf": int(value)}
            case int():
                return {"i32": value}
            case dict():
                return {"rec": _thrift(value)}
            case (str(kind), content):
                return {kind: content}
        return {"str": value}

    return {str(number): tagged(value) for number, value in record.items() if value is not None}


def _list(kind: str, items: Iterable[object]) -> tuple[str, list[object]]:
    listed = list(items)
    return "lst", [kind, len(listed), *listed]


def _texts(pairs: Mapping[str, str]) -> tuple[str, list[object]]:
    return "map", ["str", "str", len(pairs), dict(pairs)]


def _fields(columns: Sequence[Field]) -> tuple[str, list[object]]:
    return _list("rec", [_thrift({1: c.name, 2: str(c.type), 3: c.comment}) for c in columns])


def _descriptor(stored: Table | Partition, skew: Skew | None, location: str | None) -> _Record:
    storage, buckets, skew = stored.storage, stored.buckets or Buckets(-1, ()), skew or Skew((), ())
    return {
        1: _fields(stored.columns),
        2: location,
        3: storage.input_format,
        4: storage.output_format,
        5: False,
        6: buckets.count,
        7: {2: storage.serde if location else None, 3: _texts(storage.serde_properties)},
        8: _list("str", buckets.columns),
        9: _list("rec", [_thrift({1: name, 2: int(ascends)}) for name, ascends in buckets.sorted_by]),
        10: _texts({}),
        11: {
            1: _list("str", skew.columns),
            2: _list("lst", [_list("str", values)[1] for values in skew.values]),
            3: ("map", ["lst", "str", 0, {}]),
        },
        12: skew.as_directories,
    }


def _plain(kind: str, value: Any) -> Any:
    match kind, value:
        case "rec", dict():
            return {
                int(number): _plain(*next(iter(field.items()), ("", ""))) for number, field in value.items()
            }
        case "lst" | "set", [item_kind, _, *items]:
            return [_plain(item_kind, item) for item in items]
        case "map", [_, value_kind, _, dict(pairs)]:
            return {key: _plain(value_kind, item) for key, item in pairs.items()}
        case ("str", str()) | ("tf" | "i8" | "i16" | "i32" | "i64" | "dbl", int() | float()):
            return value
    raise ValueError(f"{value!r:.40} is no {kind}")


def _columns(records: Iterable[_Record], parse_type: _TypeParser) -> tuple[Field, ...]:
    return tuple([Field(each[1].lower(), parse_type(each[2]), each.get(3)) for each in records])


def _layout(
    descriptor: _Record, parse_type: _TypeParser
) -> tuple[tuple[Field, ...], Storage, Buckets | None]:
    serde = descriptor[7]
    storage = Storage(descriptor[3], descriptor[4], serde.get(2, Storage.serde), serde.get(3, {}))
    sorted_by = tuple([(order[1], bool(order[2])) for order in descriptor.get(9, ())])
    buckets = Buckets(descriptor[6], tuple(descriptor[8]), sorted_by) if descriptor.get(8) else None
    return _columns(descriptor[1], parse_type), storage, buckets
