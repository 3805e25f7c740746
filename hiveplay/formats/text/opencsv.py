"""CSV as Hive's OpenCSVSerde reads and writes it. Every column is a string, and a row never spans lines."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

import pyarrow as pa
import pyarrow.compute as pc

from hiveplay.datatypes.casts import check_cast
from hiveplay.datatypes.types import STRING, HiveType
from hiveplay.errors import DataError
from hiveplay.formats.columnar.schema_evolution import evolve
from hiveplay.formats.model import Layout, Rows
from hiveplay.formats.text.diagnostics import Advisor
from hiveplay.formats.text.line_format import LineFormat, join_fields
from hiveplay.formats.text.lines import Block
from hiveplay.formats.text.losses import Trap, holding, line_breaks
from hiveplay.formats.text.splitting import has_blank_line, may_split_evenly, split_even
from hiveplay.vectors.columns import content, to_array
from hiveplay.vectors.stray_bytes import decode_column, may_have_strays, without_strays


class OpenCsv(LineFormat):
    def __init__(self, layout: Layout) -> None:
        super().__init__(layout)
        self.separator = layout.options.get("separatorChar", "")[:1] or ","
        self.quote = layout.options.get("quoteChar", "")[:1] or '"'
        self.written_escape = layout.options.get("escapeChar", "")[:1] or '"'
        # The library's reader and writer have different defaults, and Hive keeps both.
        self.escape = "\\" if self.written_escape == '"' else self.written_escape
        separator, quote, escape = map(re.escape, (self.separator, self.quote, self.escape))
        field = rf"(?:{quote}[^{quote}{escape}\r\n]*{quote}|[^{quote}{escape}{separator}\r\n]*)"
        self._plain_line = re.compile(f"{field}(?:{separator}{field})*")
        quoted = rf"{quote}(?:[^{quote}{escape}\r\n]|{quote}{quote}|{escape}[^\r\n])*{quote}"
        field = rf"(?:{quoted}|[^{quote}{escape}{separator}\r\n]*)"
        self._field = field
        self._plain_block = rf"^{field}(?:[{separator}\r\n]{field})*$"
        self._plain_field = re.compile(f"(?:^|{separator})(?:{quote}([^{quote}]*){quote}|([^{separator}]*))")

    def decode(self, block: Block, wanted: Sequence[int], advisor: Advisor) -> Rows:
        if len({self.separator, self.quote, self.escape}) < 3:
            raise DataError("The separator, quote, and escape characters must be different!")
        advisor.check_start(
            self.separator.encode(),
            lambda line: [f.encode() for f in self._cut(line.decode(errors="replace"))[0]],
        )
        if rows := self._split_evenly(block, wanted):
            return rows
        advisor.check_blank_lines()
        lines = advisor.decoded_lines()

        def cut_each(rows: Sequence[int]) -> list[pa.Array]:
            records = []
            for row in rows:
                fields, is_closed = self._cut(lines[row])
                if not is_closed:
                    advisor.report_open_quote(row)
                records.append(fields)
            return [
                to_array([each[at] if at < len(each) else None for each in records], STRING) for at in wanted
            ]

        def cut_evenly(part: Block) -> list[pa.Array] | None:
            return even.columns if (even := self._split_evenly(part, wanted)) else None

        columns = None
        if may_split_evenly(block, wanted) and (width := self._usual_width(lines)) > 1:
            from hiveplay.formats.text.odd_lines import read_around

            shape = f"{self._field}(?:{re.escape(self.separator)}{self._field}){{{width - 1}}}"
            columns = read_around(block, shape, cut_evenly, cut_each)
        return Rows(cut_each(range(len(lines))) if columns is None else columns, len(lines))

    def _usual_width(self, lines: Sequence[str]) -> int:
        widths = [len(self._cut(line)[0]) for line in lines[:9]]
        return max(widths, key=widths.count)

    def _split_evenly(self, block: Block, wanted: Sequence[int]) -> Rows | None:
        """Arrow reads UTF-8 with no blank line, quotes only around whole fields, and escapes only in them."""
        if not may_split_evenly(block, wanted):
            return None
        text = decode_column(pa.array([block.data]))
        if may_have_strays(text) or not (self.quote + self.escape).isascii():
            return None
        if not pc.match_substring_regex(text, self._plain_block).true_count:
            return None
        types = dict.fromkeys(wanted, pa.binary())
        rows = split_even(block.data, self.separator.encode(), types, None, self.quote, self.escape)
        # In a file of one column, Arrow would take a blank line for an empty string.
        if rows is None or has_blank_line(block.data, rows.columns):
            return None
        return Rows([fields.view(pa.string()) for fields in rows.columns], rows.length)

    def _cut(self, line: str) -> tuple[list[str], bool]:
        """Return a line's fields, and whether all its quotes were closed."""
        if self.quote not in line and self.escape not in line:
            return line.split(self.separator) if line else [], True
        if line[0] != self.separator and self._plain_line.fullmatch(line):
            return [quoted or bare for quoted, bare in self._plain_field.findall(line)], True
        return self._cut_slowly(line)

    def _cut_slowly(self, line: str) -> tuple[list[str], bool]:
        fields, field = [], ""
        is_quoted = has_begun = False
        characters = enumerate(line)
        for at, character in characters:
            following = line[at + 1 : at + 2] if is_quoted or has_begun else ""
            if character == self.escape:
                # Before any other character, the escape is lost.
                if following in (self.quote, self.escape):
                    field += next(characters)[1]
            elif character == self.quote:
                if following == self.quote:
                    field += next(characters)[1]
                else:
                    is_quoted = not is_quoted
                    if 2 < at < len(line) - 1 and self.separator not in (line[at - 1], line[at + 1]):
                        field = "" if field.isspace() else field + character
                has_begun = not has_begun
            elif character == self.separator and not is_quoted:
                fields.append(field)
                field, has_begun = "", False
            else:
                field, has_begun = field + character, True
        return (fields, False) if is_quoted else ([*fields, field], True)

    def encode(self, columns: Sequence[pa.Array]) -> pa.Array:
        fields = [self._quoted(column, type) for column, type in zip(columns, self.layout.types, strict=True)]
        return join_fields(fields, self.separator.encode())

    def traps(self, level: int) -> Iterator[Trap]:
        yield line_breaks("OpenCSVSerde cannot read one. Use ORC, or replace it.")
        if self.escape != self.written_escape:
            cure = "Set the SerDe property 'escapeChar' to '\\\\'."
            yield Trap(
                holding(b"\\"), f"holds a backslash, which is lost when it is read, as in Hive. {cure}"
            )

    def _quoted(self, values: pa.Array, type: HiveType) -> pa.Array:
        # CREATE TABLE AS hands over the query's own types.
        check_cast(type, STRING)
        texts = without_strays(evolve(values, type, STRING))
        for special in dict.fromkeys([self.written_escape, self.quote]):
            if special.encode() in content(texts):
                texts = pc.replace_substring(texts, special, self.written_escape + special)
        return pc.binary_join_element_wise(self.quote, texts, self.quote, "").fill_null("").view(pa.binary())
