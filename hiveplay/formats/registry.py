"""Which format reads and writes a layout. A format's module loads when it is first needed."""

from __future__ import annotations

from functools import cache, lru_cache
from importlib import import_module
from typing import Any

from hiveplay.catalog import storage
from hiveplay.errors import UnsupportedError
from hiveplay.formats.model import Format, Layout

#: The LZO formats count as plain text, so that such a table can be tried out.
_TEXT_INPUTS = (
    storage.TEXT_INPUT,
    "com.hadoop.mapred.DeprecatedLzoTextInputFormat",
    "com.hadoop.mapreduce.LzoTextInputFormat",
)

_ROW_INPUTS = (*_TEXT_INPUTS, storage.SEQUENCE_INPUT)

#: For each SerDe: the input formats that it goes with, and our module and class.
_SERDES = {
    storage.LAZY_SIMPLE_SERDE: (_ROW_INPUTS, "text.delimited.Delimited"),
    storage.DELIMITED_JSON_SERDE: (_ROW_INPUTS, "text.delimited.DelimitedJson"),
    storage.MULTI_DELIMIT_SERDE: (_ROW_INPUTS, "text.delimited.MultiDelimited"),
    storage.CSV_SERDE: (_ROW_INPUTS, "text.opencsv.OpenCsv"),
    storage.JSON_SERDE: (_ROW_INPUTS, "text.json_lines.JsonLines"),
    storage.HCATALOG_JSON_SERDE: (_ROW_INPUTS, "text.json_lines.JsonLines"),
    storage.OPENX_JSON_SERDE: (_ROW_INPUTS, "text.openx_json.OpenXJson"),
    storage.REGEX_SERDE: (_ROW_INPUTS, "text.regex_lines.RegexLines"),
    storage.CONTRIB_REGEX_SERDE: (_ROW_INPUTS, "text.regex_lines.RegexLines"),
    storage.LAZY_BINARY_SERDE: ((storage.SEQUENCE_INPUT,), "containers.lazy_binary.LazyBinaryRows"),
    storage.LAZY_BINARY_COLUMNAR_SERDE: ((storage.RCFILE_INPUT,), "containers.lazy_binary.LazyBinaryFields"),
    storage.COLUMNAR_SERDE: ((storage.RCFILE_INPUT,), "text.fields.TextFields"),
    storage.AVRO_SERDE: ((storage.AVRO_INPUT,), "avro.avro_format.Avro"),
    storage.ORC_SERDE: ((storage.ORC_INPUT,), "columnar.orc.Orc"),
    storage.PARQUET_SERDE: ((storage.PARQUET_INPUT,), "columnar.parquet.Parquet"),
}
#: The formats that only hold what a SerDe makes.
_CONTAINERS = {
    storage.SEQUENCE_INPUT: "containers.sequence_file.SequenceFile",
    storage.RCFILE_INPUT: "containers.rcfile.RcFile",
}


@lru_cache(maxsize=64)
def format_for(layout: Layout) -> Format:
    serde, input_format = layout.storage.serde, layout.storage.input_format
    inputs, name = _SERDES.get(serde, (_ROW_INPUTS, None))
    hint = "hiveplay reads and writes delimited text, CSV, JSON, ORC, Parquet, Avro, SequenceFile and RCFile."
    if input_format not in inputs:
        raise UnsupportedError(f"data stored with {input_format} and {serde.rpartition('.')[2]}", hint=hint)
    if name is None:
        raise UnsupportedError(f"data stored with {serde}", hint=hint)
    format: Format = _load(name)(layout)
    return _load(_CONTAINERS[input_format])(layout, format) if input_format in _CONTAINERS else format


@cache
def _load(name: str) -> Any:
    module, _, member = name.rpartition(".")
    return getattr(import_module(f"hiveplay.formats.{module}"), member)
