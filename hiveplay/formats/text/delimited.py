"""Delimited text: Hive's LazySimpleSerDe, and the two SerDes that vary it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import pyarrow as pa
import pyarrow.compute as pc

from hiveplay.catalog.storage import text_encoding
from hiveplay.datatypes.printing import json_formatter
from hiveplay.datatypes.types import BINARY, DOUBLE, STRING, HiveType
from hiveplay.formats.model import SPLIT_BYTES, Layout, Rows
from hiveplay.formats.text.counting import occurrences
from hiveplay.formats.text.diagnostics import Advisor, literal
from hiveplay.formats.text.escapes import hide_separators, show_separators
from hiveplay.formats.text.fields import decode_fields, parse_fields, parse_texts, print_fields
from hiveplay.formats.text.lazy_simple_serde import Dialect
from hiveplay.formats.text.line_format import LineFormat, join_fields
from hiveplay.formats.text.lines import Block
from hiveplay.formats.text.losses import Trap, being, beyond, holding, line_breaks
from hiveplay.formats.text.splitting import (
    SMALL_BLOCK,
    may_split_evenly,
    pick,
    split_even,
    split_ragged,
    without_null_text,
)
from hiveplay.vectors.text_conversion import format_column, is_finite


class Delimited(LineFormat):
    counts_raw_size = True
    batch_bytes = SPLIT_BYTES

    def __init__(self, layout: Layout) -> None:
        super().__init__(layout)
        self.dialect = Dialect(layout)
        self.encoding = text_encoding(layout.options)
        self.separator = self.dialect.separators[0]
        self._most_cuts = len(layout.columns) - self.dialect.last_takes_rest

    def decode(self, block: Block, wanted: Sequence[int], advisor: Advisor) -> Rows:
        advisor.check_start(self.separator, lambda line: self._to_utf8(line, advisor).split(self.separator))
        advisor.check_quotes(self.separator)
        rows = self._split_evenly(block, wanted)
        if rows is None:
            advisor.check_blank_lines()
            rows = self._split(block, wanted, advisor)
        columns = [
            self._parse(fields, index, advisor) for fields, index in zip(rows.columns, wanted, strict=True)
        ]
        return Rows(columns, rows.length)

    def _is_escaped(self, data: bytes) -> bool:
        escape, null = self.dialect.escape, self.dialect.null
        # The usual escape is also the start of the usual NULL text, where it escapes nothing.
        return bool(escape) and occurrences(data, escape or b"") > (
            occurrences(data, null) if (escape, null) == (b"\\", b"\\N") else 0
        )

    def _split_evenly(self, block: Block, wanted: Sequence[int]) -> Rows | None:
        data, dialect = block.data, self.dialect
        if not may_split_evenly(block, wanted) or dialect.last_takes_rest:
            return None
        if self.encoding != "utf-8":
            try:
                data = data.decode(self.encoding).encode()
            except UnicodeError:
                return None
            if "\r\n".encode(self.encoding) != b"\r\n":
                return None
        if dialect.escape and self._is_escaped(data):
            return self._split_escaped(data, wanted, dialect.escape)
        types = self.layout.types
        doubles = {index: pa.float64() for index in wanted if types[index] == DOUBLE}
        as_bytes = dict.fromkeys(wanted, pa.binary())
        if doubles:
            rows = split_even(data, self.separator, as_bytes | doubles, dialect.null)
            # Arrow knows more spellings of infinity and NaN than Java does.
            if rows and all(is_finite(column) for column in rows.columns if column.type == pa.float64()):
                return rows
        return split_even(data, self.separator, as_bytes, dialect.null)

    def _split_escaped(self, data: bytes, wanted: Sequence[int], escape: bytes) -> Rows | None:
        hidden = hide_separators(data, self.separator, escape)
        if not (
            rows := hidden and split_even(hidden, self.separator, dict.fromkeys(wanted, pa.binary()), None)
        ):
            return None
        columns = [show_separators(fields, self.separator, escape) for fields in rows.columns]
        return Rows([without_null_text(fields, self.dialect.null) for fields in columns], rows.length)

    def _split(self, block: Block, wanted: Sequence[int], advisor: Advisor) -> Rows:
        lines = block.lines
        if self.encoding != "utf-8":
            lines = [self._to_utf8(line, advisor, row) for row, line in enumerate(lines)]
        if len(block.data) <= SMALL_BLOCK or self._is_escaped(block.data):
            return pick(
                [self.dialect.split(line, 0, self._most_cuts) for line in lines], wanted, self.dialect.null
            )
        return split_ragged(lines, self.separator, wanted, self.dialect.null, self._most_cuts)

    def _to_utf8(self, line: bytes, advisor: Advisor, row: int | None = None) -> bytes:
        if self.encoding == "utf-8":
            return line
        text = line.decode(self.encoding, "replace")
        if row is not None and "\ufffd" in text:
            advisor.report_encoding(row)
        return text.encode(errors="replace")

    def _parse(self, fields: pa.Array, index: int, advisor: Advisor) -> pa.Array:
        type = self.layout.columns[index].type
        if fields.type != pa.binary():
            return fields
        if type == BINARY or not type.is_primitive:
            return parse_fields(self.dialect, fields, type)
        texts, undecodable = decode_fields(self.dialect, fields, type)
        if undecodable is not None:
            advisor.report_encoding(undecodable)
        values = parse_texts(self.dialect, texts, type)
        advisor.check_values(index, texts, values)
        return values

    def encode(self, columns: Sequence[pa.Array]) -> pa.Array:
        fields = [self._print(column, type) for column, type in zip(columns, self.layout.types, strict=True)]
        return join_fields(fields, self.separator)

    def traps(self, level: int) -> Iterator[Trap]:
        escape = self.dialect.escape
        if not (escape and self.dialect.escapes_line_breaks):
            yield line_breaks(
                "Use ORC, or ESCAPED BY '\\\\' with the SerDe property 'serialization.escape.crlf'='true'."
            )
        if not escape:
            is_whole = level == 1 and not self._most_cuts
            for separator in [] if is_whole else [self.separator, *self.dialect.separators[1:level]]:
                cure = "Use ORC, another separator, or ESCAPED BY '\\\\'."
                yield Trap(
                    holding(separator),
                    f"holds the separator {literal(separator)}, at which it is cut, as in Hive. {cure}",
                )
        if not (escape and escape in self.dialect.null):
            cure = "Use ORC, or another NULL DEFINED AS."
            yield Trap(
                being(self.dialect.null), f"is the text of NULL, and is read back as NULL, as in Hive. {cure}"
            )
        if self.encoding != "utf-8":
            yield Trap(
                beyond(self.encoding),
                f"is beyond {self.encoding}, and is written with ?, as in Hive. Use UTF-8.",
            )

    def _print(self, values: pa.Array, type: HiveType) -> pa.Array:
        return print_fields(self.dialect, values, type)

    def to_file_encoding(self, lines: pa.Array) -> pa.Array:
        if self.encoding == "utf-8":
            return lines
        texts = [line.decode(errors="replace") for line in lines.to_pylist()]
        return pa.array([text.encode(self.encoding, "replace") for text in texts], pa.binary())


class DelimitedJson(Delimited):
    """What TRANSFORM writes to its script: nested values are JSON."""

    def _print(self, values: pa.Array, type: HiveType) -> pa.Array:
        if type.is_primitive and type != BINARY:
            return super()._print(values, type)
        return super()._print(format_column(values, type, json_formatter(type)), STRING)


class MultiDelimited(Delimited):
    """MultiDelimitSerDe: the separator is a whole string, and the last column takes the rest of the line."""

    counts_raw_size = False

    def __init__(self, layout: Layout) -> None:
        super().__init__(layout)
        self.separator = layout.options.get("field.delim", "").encode() or b"\x01"

    def _split_evenly(self, block: Block, wanted: Sequence[int]) -> None:
        return None

    def _split(self, block: Block, wanted: Sequence[int], advisor: Advisor) -> Rows:
        lines, last = block.lines, len(self.layout.columns) - 1
        if self.encoding != "utf-8":
            lines = [self._to_utf8(line, advisor, row) for row, line in enumerate(lines)]
        rows = split_ragged(lines, self.separator, wanted, self.dialect.null, last)
        columns = [
            pc.replace_substring(fields, self.separator, b"\x01") if index == last else fields
            for fields, index in zip(rows.columns, wanted, strict=True)
        ]
        return Rows(columns, rows.length)
