"""How a table's rows lie in its files, named by Hive's Java classes."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field

from hiveplay.errors import SemanticError

_IO = "org.apache.hadoop.hive.ql.io"
_SERDE = "org.apache.hadoop.hive.serde2"

TEXT_INPUT = "org.apache.hadoop.mapred.TextInputFormat"
TEXT_OUTPUT = "org.apache.hadoop.hive.ql.io.HiveIgnoreKeyTextOutputFormat"
SEQUENCE_INPUT = "org.apache.hadoop.mapred.SequenceFileInputFormat"
SEQUENCE_OUTPUT = "org.apache.hadoop.hive.ql.io.HiveSequenceFileOutputFormat"
LAZY_SIMPLE_SERDE = "org.apache.hadoop.hive.serde2.lazy.LazySimpleSerDe"
LAZY_BINARY_SERDE = "org.apache.hadoop.hive.serde2.lazybinary.LazyBinarySerDe"
RCFILE_INPUT = f"{_IO}.RCFileInputFormat"
LAZY_BINARY_COLUMNAR_SERDE = f"{_SERDE}.columnar.LazyBinaryColumnarSerDe"
ORC_INPUT = f"{_IO}.orc.OrcInputFormat"
ORC_SERDE = f"{_IO}.orc.OrcSerde"
PARQUET_INPUT = f"{_IO}.parquet.MapredParquetInputFormat"
PARQUET_SERDE = f"{_IO}.parquet.serde.ParquetHiveSerDe"
CSV_SERDE = f"{_SERDE}.OpenCSVSerde"
JSON_SERDE = f"{_SERDE}.JsonSerDe"
HCATALOG_JSON_SERDE = "org.apache.hive.hcatalog.data.JsonSerDe"
REGEX_SERDE = f"{_SERDE}.RegexSerDe"
#: Delimited text with nested values as JSON, which is what TRANSFORM writes to its script.
DELIMITED_JSON_SERDE = f"{_SERDE}.DelimitedJSONSerDe"


@dataclass(frozen=True)
class Storage:
    """The default is Hive's delimited text."""

    input_format: str = TEXT_INPUT
    output_format: str = TEXT_OUTPUT
    serde: str = LAZY_SIMPLE_SERDE
    serde_properties: dict[str, str] = field(default_factory=dict)


_ORC = (ORC_INPUT, f"{_IO}.orc.OrcOutputFormat", ORC_SERDE)
_PARQUET = (PARQUET_INPUT, f"{_IO}.parquet.MapredParquetOutputFormat", PARQUET_SERDE)
_AVRO = (
    f"{_IO}.avro.AvroContainerInputFormat",
    f"{_IO}.avro.AvroContainerOutputFormat",
    f"{_SERDE}.avro.AvroSerDe",
)

#: The input format, output format and SerDe behind each word that may follow STORED AS.
_FILE_FORMATS = {
    "TEXTFILE": (TEXT_INPUT, TEXT_OUTPUT, LAZY_SIMPLE_SERDE),
    "SEQUENCEFILE": (SEQUENCE_INPUT, SEQUENCE_OUTPUT, LAZY_SIMPLE_SERDE),
    "RCFILE": (RCFILE_INPUT, f"{_IO}.RCFileOutputFormat", LAZY_BINARY_COLUMNAR_SERDE),
    "ORC": _ORC,
    "ORCFILE": _ORC,
    "PARQUET": _PARQUET,
    "PARQUETFILE": _PARQUET,
    "AVRO": _AVRO,
    "AVROFILE": _AVRO,
}
FILE_FORMAT_WORDS = tuple(_FILE_FORMATS)


def resolve_storage(
    stored_as: str | None = None,
    *,
    input_format: str | None = None,
    output_format: str | None = None,
    serde: str | None = None,
    serde_properties: Mapping[str, str] | None = None,
    default: str = "TEXTFILE",
) -> Storage:
    """Fill in the classes that a storage clause leaves unsaid. `default` is `hive.default.fileformat`."""
    word = "TEXTFILE" if input_format else (stored_as or default or "TEXTFILE").upper()
    if word not in _FILE_FORMATS:
        raise SemanticError(
            f"Unrecognized file format in STORED AS clause: '{word}'",
            hint=f"Hive 3.1 knows {', '.join(FILE_FORMAT_WORDS)}. For JSON, use ROW FORMAT SERDE '{JSON_SERDE}'.",
        )
    own_input, own_output, own_serde = _FILE_FORMATS[word]
    return Storage(
        input_format or own_input,
        output_format or own_output,
        serde or own_serde,
        dict(serde_properties or {}),
    )
