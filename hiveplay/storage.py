"""How a table's rows lie in its files, named by Hive's Java classes."""

from __future__ import annotations

from dataclasses import dataclass, field

TEXT_INPUT = "org.apache.hadoop.mapred.TextInputFormat"
TEXT_OUTPUT = "org.apache.hadoop.hive.ql.io.HiveIgnoreKeyTextOutputFormat"
SEQUENCE_INPUT = "org.apache.hadoop.mapred.SequenceFileInputFormat"
SEQUENCE_OUTPUT = "org.apache.hadoop.hive.ql.io.HiveSequenceFileOutputFormat"
LAZY_SIMPLE_SERDE = "org.apache.hadoop.hive.serde2.lazy.LazySimpleSerDe"
LAZY_BINARY_SERDE = "org.apache.hadoop.hive.serde2.lazybinary.LazyBinarySerDe"


@dataclass(frozen=True)
class Storage:
    """The default is Hive's delimited text."""

    input_format: str = TEXT_INPUT
    output_format: str = TEXT_OUTPUT
    serde: str = LAZY_SIMPLE_SERDE
    serde_properties: dict[str, str] = field(default_factory=dict)
