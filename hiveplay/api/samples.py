"""The tables that a temporary warehouse starts with."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from hiveplay.catalog.model import Table
from hiveplay.catalog.storage import Storage
from hiveplay.catalog.warehouse import Warehouse
from hiveplay.datatypes.types import DOUBLE, INT, STRING, ArrayType, Field, HiveType, MapType, StructType
from hiveplay.errors import HiveError
from hiveplay.session import Session


def sample_folder() -> Path:
    """A wheel has the samples inside the package, and a checkout has them beside it."""
    package = Path(__file__).parents[1]
    return (package if (package / "sample_data").is_dir() else package.parent) / "sample_data"


def add_samples(warehouse: Warehouse) -> None:
    warehouse.add_samples(_samples())


def _samples() -> Iterator[tuple[Table, Path]]:
    yield _sample("join_d1.csv", {"field.delim": ","}, c1=INT, c2=STRING, c3=DOUBLE, c4=STRING)
    yield _sample("window_test_table.tsv", {"field.delim": "\t"}, id=INT, sq=STRING)
    yield _sample(
        "people.tsv",
        {"field.delim": "\t", "collection.delim": "|", "mapkey.delim": ":"},
        name=STRING,
        skills=ArrayType(STRING),
        scores=MapType(STRING, INT),
        home=StructType((Field("city", STRING), Field("code", INT))),
        event=STRING,
        url=STRING,
    )


def warm_up() -> None:
    """Load all that a first query needs, by running one on the side."""
    with suppress(HiveError), Session() as session:
        add_samples(session.context.warehouse)
        list(session.execute("SELECT c1, upper(c2) FROM join_d1 WHERE c3 > '1.2'").rows)


def _sample(file_name: str, delimiters: dict[str, str], **types: HiveType) -> tuple[Table, Path]:
    file = sample_folder() / file_name
    columns = tuple(Field(name, column_type) for name, column_type in types.items())
    storage = Storage(serde_properties=delimiters | {"serialization.format": delimiters["field.delim"]})
    return Table("default", file.stem, columns, storage=storage), file
