import pytest

from hiveplay.catalog.model import DataFile
from hiveplay.catalog.storage import resolve_storage
from hiveplay.formats import reading
from hiveplay.formats.model import Layout
from hiveplay.syntax.parser import parse_columns
from hiveplay.vectors.columns import to_values


@pytest.fixture
def layout():
    """Makes a layout of columns as DDL writes them. Text is separated by commas unless told otherwise."""

    def make(columns, options=None, *, stored_as=None, serde=None):
        properties = {"field.delim": ",", **(options or {})}
        storage = resolve_storage(stored_as, serde=serde, serde_properties=properties)
        return Layout(storage, tuple(parse_columns(columns)))

    return make


@pytest.fixture
def read():
    """Reads a whole file into tuples."""

    def read_file(path, layout, wanted=None, warn=None):
        wanted = range(len(layout.columns)) if wanted is None else wanted
        records = []
        for split in reading.splits(DataFile(path, path.stat().st_size), layout):
            for rows in reading.read(split, layout, wanted, warn=warn):
                values = [to_values(c, layout.types[i]) for c, i in zip(rows.columns, wanted, strict=True)]
                records += zip(*values, strict=True) if values else [()] * rows.length
        return records

    return read_file
