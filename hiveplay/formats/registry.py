"""Which format reads and writes a layout. A format's module loads when it is first needed."""

from __future__ import annotations

from functools import lru_cache
from importlib import import_module

from hiveplay.catalog import storage
from hiveplay.errors import UnsupportedError
from hiveplay.formats.model import Format, Layout

#: The LZO formats count as plain text, so that such a table can be tried out.
_TEXT_INPUTS = (
    storage.TEXT_INPUT,
    "com.hadoop.mapred.DeprecatedLzoTextInputFormat",
    "com.hadoop.mapreduce.LzoTextInputFormat",
)

#: For each SerDe: the input formats that it goes with, and our module and class.
_FORMATS = {
    storage.LAZY_SIMPLE_SERDE: (_TEXT_INPUTS, "text.delimited", "Delimited"),
    storage.DELIMITED_JSON_SERDE: (_TEXT_INPUTS, "text.delimited", "DelimitedJson"),
    storage.MULTI_DELIMIT_SERDE: (_TEXT_INPUTS, "text.delimited", "MultiDelimited"),
    storage.CSV_SERDE: (_TEXT_INPUTS, "text.opencsv", "OpenCsv"),
    storage.JSON_SERDE: (_TEXT_INPUTS, "text.json_lines", "JsonLines"),
    storage.HCATALOG_JSON_SERDE: (_TEXT_INPUTS, "text.json_lines", "JsonLines"),
    storage.REGEX_SERDE: (_TEXT_INPUTS, "text.regex_lines", "RegexLines"),
    storage.CONTRIB_REGEX_SERDE: (_TEXT_INPUTS, "text.regex_lines", "RegexLines"),
    storage.ORC_SERDE: ((storage.ORC_INPUT,), "columnar.orc", "Orc"),
    storage.PARQUET_SERDE: ((storage.PARQUET_INPUT,), "columnar.parquet", "Parquet"),
}


@lru_cache(maxsize=64)
def format_for(layout: Layout) -> Format:
    serde, input_format = layout.storage.serde, layout.storage.input_format
    inputs, module, name = _FORMATS.get(serde, (_TEXT_INPUTS, None, ""))
    hint = "hiveplay reads and writes delimited text, CSV, JSON, ORC and Parquet."
    if input_format not in inputs:
        raise UnsupportedError(f"data stored with {input_format} and {serde.rpartition('.')[2]}", hint=hint)
    if module is None:
        raise UnsupportedError(f"data stored with {serde}", hint=hint)
    format: Format = getattr(import_module(f"hiveplay.formats.{module}"), name)(layout)
    return format
