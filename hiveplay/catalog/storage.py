"""How a table's rows lie in its files, named by Hive's Java classes."""

from __future__ import annotations

import codecs
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from hiveplay.datatypes.types import STRING, ArrayType, Field, HiveType, MapType, StructType, UnionType
from hiveplay.errors import ExecutionError, SemanticError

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
COLUMNAR_SERDE = f"{_SERDE}.columnar.ColumnarSerDe"
AVRO_INPUT = f"{_IO}.avro.AvroContainerInputFormat"
AVRO_SERDE = f"{_SERDE}.avro.AvroSerDe"
ORC_INPUT = f"{_IO}.orc.OrcInputFormat"
ORC_SERDE = f"{_IO}.orc.OrcSerde"
PARQUET_INPUT = f"{_IO}.parquet.MapredParquetInputFormat"
PARQUET_SERDE = f"{_IO}.parquet.serde.ParquetHiveSerDe"
CSV_SERDE = f"{_SERDE}.OpenCSVSerde"
JSON_SERDE = f"{_SERDE}.JsonSerDe"
HCATALOG_JSON_SERDE = "org.apache.hive.hcatalog.data.JsonSerDe"
OPENX_JSON_SERDE = "org.openx.data.jsonserde.JsonSerDe"
REGEX_SERDE = f"{_SERDE}.RegexSerDe"
CONTRIB_REGEX_SERDE = "org.apache.hadoop.hive.contrib.serde2.RegexSerDe"
MULTI_DELIMIT_SERDE = "org.apache.hadoop.hive.contrib.serde2.MultiDelimitSerDe"
#: Delimited text with nested values as JSON, which is what TRANSFORM writes to its script.
DELIMITED_JSON_SERDE = f"{_SERDE}.DelimitedJSONSerDe"

AVRO_LITERAL, AVRO_URL = "avro.schema.literal", "avro.schema.url"
OUTPUT_CODEC = "mapreduce.output.fileoutputformat.compress.codec"


@dataclass(frozen=True)
class Storage:
    """The default is Hive's delimited text."""

    input_format: str = TEXT_INPUT
    output_format: str = TEXT_OUTPUT
    serde: str = LAZY_SIMPLE_SERDE
    serde_properties: dict[str, str] = field(default_factory=dict)


_ORC = (ORC_INPUT, f"{_IO}.orc.OrcOutputFormat", ORC_SERDE)
_PARQUET = (PARQUET_INPUT, f"{_IO}.parquet.MapredParquetOutputFormat", PARQUET_SERDE)
_AVRO = (AVRO_INPUT, f"{_IO}.avro.AvroContainerOutputFormat", AVRO_SERDE)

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
            hint=f"Hive 3.1 knows {', '.join(FILE_FORMAT_WORDS)}. JSON is ROW FORMAT SERDE '{JSON_SERDE}'.",
        )
    own_input, own_output, own_serde = _FILE_FORMATS[word]
    return Storage(
        input_format or own_input,
        output_format or own_output,
        serde or own_serde,
        dict(serde_properties or {}),
    )


def reported_columns(storage: Storage, columns: Sequence[Field]) -> tuple[Field, ...]:
    """Return the columns as the SerDe reports them, which is what Hive goes by."""
    if storage.serde == CSV_SERDE:
        return tuple([Field(column.name, STRING, "from deserializer") for column in columns])
    if storage.serde in (
        JSON_SERDE,
        HCATALOG_JSON_SERDE,
        OPENX_JSON_SERDE,
        MULTI_DELIMIT_SERDE,
        CONTRIB_REGEX_SERDE,
    ):
        return tuple([Field(column.name, column.type, "from deserializer") for column in columns])
    return tuple(columns)


def check_storage(storage: Storage, columns: Sequence[Field], properties: Mapping[str, str]) -> None:
    """Raise the error with which a SerDe refuses a table."""
    options = {**storage.serde_properties, **properties}
    if storage.serde in (LAZY_SIMPLE_SERDE, MULTI_DELIMIT_SERDE):
        text_encoding(options)
    if problem := _serde_problem(storage.serde, columns, options):
        cause = f"java.lang.RuntimeException: MetaException(message:{_SERDE}.SerDeException {problem})"
        raise ExecutionError("DDLTask", cause)


def _serde_problem(serde: str, columns: Sequence[Field], options: Mapping[str, str]) -> str | None:
    needed = {REGEX_SERDE: "input.regex", MULTI_DELIMIT_SERDE: "field.delim"}.get(serde)
    if needed and needed not in options:
        return f'This table does not have serde property "{needed}"!'
    count = separator_count(options)
    for index, column in enumerate(columns):
        name, type = column.name, column.type
        if serde == REGEX_SERDE and not type.is_primitive:
            return f"{serde} doesn't allow column [{index}] named {name} with type {type}"
        if serde == CONTRIB_REGEX_SERDE and type != STRING:
            return f"{serde} only accepts string columns, but column[{index}] named {name} has type {type}"
        if serde == LAZY_SIMPLE_SERDE and _separators_in(type) >= count:
            cure = {8: _NESTING, 24: _MORE_NESTING}.get(count)
            return (
                f"Number of levels of nesting supported for LazySimpleSerde is {count - 1} "
                f"Unable to work with level {count}"
                + (f". Use {cure} serde property for tables using LazySimpleSerde." if cure else "")
            )
    return None


_NESTING = "hive.serialization.extend.nesting.levels"
_MORE_NESTING = "hive.serialization.extend.additional.nesting.levels"


def separator_count(options: Mapping[str, str]) -> int:
    """Return how many separators delimited text has, the one between columns included."""
    if options.get(_MORE_NESTING, "").lower() == "true":
        return 154
    return 24 if options.get(_NESTING, "").lower() == "true" else 8


def _separators_in(type: HiveType) -> int:
    match type:
        case ArrayType():
            return 1 + _separators_in(type.element)
        case MapType():
            return 2 + _separators_in(type.value)
        case StructType():
            return 1 + max([_separators_in(field.type) for field in type.fields], default=0)
        case UnionType():
            return 1 + max([_separators_in(alternative) for alternative in type.alternatives], default=0)
    return 0


def text_encoding(options: Mapping[str, str]) -> str:
    """Return Python's name for the table's `serialization.encoding`."""
    name = options.get("serialization.encoding", "UTF-8")
    try:
        # Python also has codecs that are not for text, and only encoding some tells them apart.
        "a".encode(name, "replace")
    except (LookupError, ValueError):
        raise ExecutionError("DDLTask", f"java.nio.charset.UnsupportedCharsetException: {name}") from None
    return codecs.lookup(name).name


#: For each of Hadoop's codecs that we have, how it ends a text file's name.
HADOOP_CODECS = {
    "GzipCodec": ".gz",
    "BZip2Codec": ".bz2",
    "DefaultCodec": ".deflate",
    "DeflateCodec": ".deflate",
    "SnappyCodec": ".snappy",
    "Lz4Codec": ".lz4",
    "ZStandardCodec": ".zst",
}
#: For each columnar format: the property that names its codec, and those that we have, the default first.
_COLUMNAR_CODECS = {
    ORC_INPUT: ("orc.compress", ("ZLIB", "SNAPPY", "NONE")),
    PARQUET_INPUT: ("parquet.compression", ("UNCOMPRESSED", "SNAPPY", "GZIP", "ZSTD")),
}


def columnar_codec(input_format: str, options: Mapping[str, str]) -> str:
    key, known = _COLUMNAR_CODECS[input_format]
    asked = options.get(key, "").upper()
    return asked if asked in known else known[0]


def output_codec(setting: Callable[[str], str | None]) -> str | None:
    """Return the class, without its package, that is to compress text, a SequenceFile or an RCFile."""
    if (setting("hive.exec.compress.output") or "").lower() != "true":
        return None
    return (setting(OUTPUT_CODEC) or "DefaultCodec").rpartition(".")[2]


def _text_codec(storage: Storage, setting: Callable[[str], str | None]) -> str | None:
    return output_codec(setting) if storage.output_format == TEXT_OUTPUT else None


def file_extension(storage: Storage, setting: Callable[[str], str | None]) -> str:
    """Return how the name of a new file ends. `setting` looks up one of the session's settings."""
    codec, chosen = _text_codec(storage, setting), setting("hive.output.file.extension") or ""
    if any(character in chosen for character in "/\\:\0"):
        raise SemanticError(f"hive.output.file.extension cannot be part of a file's name: {chosen}")
    if codec and codec not in HADOOP_CODECS:
        # Plain text is written instead, which a name such as `.lzo` would make unreadable.
        return ""
    return chosen or HADOOP_CODECS.get(codec or "", "")


def codec_note(
    storage: Storage, properties: Mapping[str, str], setting: Callable[[str], str | None]
) -> str | None:
    """Return a sentence for the user if writing calls for a codec that we lack, or that the name belies."""
    if storage.input_format in _COLUMNAR_CODECS:
        options = {**storage.serde_properties, **properties}
        used = columnar_codec(storage.input_format, options)
        asked = options.get(_COLUMNAR_CODECS[storage.input_format][0], used).upper()
        return None if asked == used else f"hiveplay lacks the codec {asked}, and writes {used} instead."
    codec = output_codec(setting) if storage.input_format != AVRO_INPUT else None
    if codec and codec not in HADOOP_CODECS:
        return f"hiveplay lacks {codec}, and writes without compression instead."
    extension = file_extension(storage, setting)
    named = next((suffix for suffix in HADOOP_CODECS.values() if extension.endswith(suffix)), None)
    if storage.output_format == TEXT_OUTPUT and named != HADOOP_CODECS.get(codec or ""):
        return (
            f"hiveplay compresses as the extension {extension} says. Hive would write"
            f" {f'with {codec}' if codec else 'plain text'} under that name, and could not read it back."
        )
    return None
