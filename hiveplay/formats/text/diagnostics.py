"""Warn of text that reads as in Hive, but surely not as its owner meant, and name the cause and the cure."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence

import pyarrow as pa
import pyarrow.compute as pc

from hiveplay.catalog.storage import CSV_SERDE, LAZY_SIMPLE_SERDE
from hiveplay.formats.model import FileWarning, Layout
from hiveplay.formats.sniffing import outline
from hiveplay.formats.sniffing.signatures import kind_of
from hiveplay.formats.text.lines import Block

_SAMPLE_BYTES = 1 << 14
_SAMPLE_LINES = 12
_BLANK_WORDS = ("", "null", "\\n")


def shown(text: str) -> str:
    """Quote a user's text for a message: short, and without control characters."""
    return repr(text if len(text) <= 40 else text[:40] + "…")


def literal(separator: bytes) -> str:
    text = separator.decode(errors="backslashreplace").replace("\t", "\\t").replace("'", "\\'")
    return "'" + re.sub(r"[\x00-\x1f]", lambda control: f"\\{ord(control[0]):03o}", text) + "'"


def _plain(name: str) -> str:
    return "".join(filter(str.isalnum, name.lower()))


class Advisor:
    """Looks over one block. A `row` is the index of a line in it."""

    def __init__(self, layout: Layout, block: Block, warn: Callable[[FileWarning], None] | None) -> None:
        self._layout = layout
        self._block = block
        self._warn = warn
        #: The rows at the start that a warning has explained already.
        self._explained = 0

    def _say(self, cause: str, row: int | None, problem: str, cure: str) -> None:
        if self._warn:
            place = self._block.path if row is None else self._block.place(row)
            self._warn(FileWarning(f"{self._layout.name} {cause}", f"{place}: {problem}. {cure}"))

    def _say_last(self, cause: str, problem: str, cure: str) -> None:
        """Report a fault of the whole file, of which all else would be a mere symptom."""
        self._say(cause, None, problem, cure)
        self._warn = None

    def _set_option(self, key: str, value: str) -> str:
        return f"ALTER TABLE {self._layout.name} SET SERDEPROPERTIES ('{key}'={value});"

    def check_signature(self) -> None:
        if self._warn and self._block.offset == 0 and (kind := kind_of(self._block.data)):
            problem = f"this is {kind.description}, but {self._layout.name} reads it as UTF-8 text"
            self._say_last("kind", problem, kind.cure)

    def check_start(self, separator: bytes, cut: Callable[[bytes], Sequence[bytes]]) -> None:
        """Look for another separator, a title and a header in the file's first lines."""
        self.check_signature()
        if not self._warn or not self._block.is_first or self._block.terminator:
            return
        lines = self._block.data[:_SAMPLE_BYTES].splitlines()[:_SAMPLE_LINES]
        records = [cut(line) for line in lines]
        if len(self._layout.columns) > 1:
            self._check_separator(separator, [line for line in lines if line], records)
        if count := self._header_lines(records):
            skipped = count + self._block.first_line - 1
            kind = "a header" if len(records[count - 1]) > 1 or len(self._layout.columns) == 1 else "a title"
            cure = f"ALTER TABLE {self._layout.name} SET TBLPROPERTIES ('skip.header.line.count'='{skipped}')"
            text = shown(lines[count - 1].decode(errors="replace"))
            self._say(
                "header", count - 1, f"{text} looks like {kind}, but is read as data", f"To skip it: {cure};"
            )
            self._explained = count
        if separator != b"\x01" and len(self._layout.columns) > 1:
            self._check_spaces(separator, records)

    def _check_spaces(self, separator: bytes, records: list[Sequence[bytes]]) -> None:
        later_fields = [field for record in records for field in record[1:]]
        if len(later_fields) > 1 and all(field.startswith(b" ") for field in later_fields):
            problem = "a space follows each separator, and is read as part of the value"
            self._say("spaces", 0, problem, "Hive does not trim spaces, but .import does.")
        data = self._block.data
        no_values = re.compile(b"^[ %s]+(?=[\r\n])" % re.escape(separator), re.MULTILINE)
        # Spreadsheets leave such rows at either end.
        found = no_values.search(data, 0, _SAMPLE_BYTES) or no_values.search(data, len(data) - _SAMPLE_BYTES)
        if found and (row := len(data[: found.start()].splitlines())) >= self._explained:
            self._say("blank", row, "a line without values is read as a row", "Remove it, or filter it out.")

    def _check_separator(self, separator: bytes, lines: list[bytes], records: list[Sequence[bytes]]) -> None:
        width = len(self._layout.columns)
        if sum(len(record) >= width for record in records) * 2 >= len(lines):
            return
        is_absent = all(len(record) <= 1 for record in records)
        text = b"\n".join(lines).decode(errors="replace")
        for candidates, least in (outline.SEPARATORS, 2 if is_absent else width), (" ", width):
            for found, count in outline.likely_separators(text, candidates).items():
                if (other := found.encode()) != separator and count >= least:
                    option = "separatorChar" if self._layout.storage.serde == CSV_SERDE else "field.delim"
                    problem = f"fields seem to be separated by {literal(other)}, not by {literal(separator)}"
                    cure = f"To change that: {self._set_option(option, literal(other))}"
                    self._say_last(
                        "separator", problem, cure if len(other) == 1 else "Use .import to read it."
                    )
                    return

    def _header_lines(self, records: list[Sequence[bytes]]) -> int:
        """Count the lines above the data, where the table's names or types bear the outline out."""
        columns = self._layout.columns
        texts = [[field.decode(errors="replace").strip(' "') for field in record] for record in records]
        rows = [outline.Row(line, cells) for line, cells in enumerate(texts, 1) if any(cells)]
        names = [_plain(column.name) for column in columns]
        for row in rows[:6]:
            pairs = zip(row.cells, names, strict=False)
            if sum([_plain(cell) == name != "" for cell, name in pairs]) * 2 > len(columns):
                return row.line
        if not rows:
            return 0
        title = outline.title_rows(rows, outline.table_width(rows))
        typed = {place for place, column in enumerate(columns) if not column.type.is_text}
        if typed.intersection(outline.named_places(rows[title], rows[title + 1 :])):
            return rows[title].line
        return rows[title - 1].line if title and all(row.is_words for row in rows[:title]) else 0

    def check_quotes(self, separator: bytes) -> None:
        data = self._block.data
        if not self._warn or separator == b"\x01" or (first := data.find(b'"')) < 0:
            return
        edge = b"[\r\n%s]" % re.escape(separator[:1] + separator[-1:])
        pattern = re.compile(b'(?:^|(?<=%s))"(?:[^"]|""){0,1000}"(?=%s|$)' % (edge, edge))
        if found := pattern.search(data, first, first + _SAMPLE_BYTES):
            row = len(data[: found.start() + 1].splitlines()) - 1
            field = shown(found[0].decode(errors="replace"))
            problem = f"{field} is a quoted field, but delimited text knows no quotes"
            self._say("quotes", row, problem, f"Use ROW FORMAT SERDE '{CSV_SERDE}', or .import the file.")

    def check_blank_lines(self) -> None:
        if self._warn and len(self._layout.columns) > 1 and b"" in self._block.lines[self._explained :]:
            row = self._block.lines.index(b"", self._explained)
            self._say(
                "blank", row, "a blank line is read as a row of NULLs", "Remove it, or filter such rows out."
            )

    def check_values(self, index: int, texts: pa.Array, values: pa.Array) -> None:
        """Report the first text that became NULL because of its column's type."""
        if not self._warn or values.null_count == texts.null_count:
            return
        is_blank = pc.is_in(pc.ascii_lower(pc.ascii_trim_whitespace(texts)), pa.array(_BLANK_WORDS))
        is_lost = pc.and_(pc.and_(values.is_null(), texts.is_valid()), pc.invert(is_blank))
        row = pc.index(is_lost, True, start=min(self._explained, len(is_lost))).as_py()
        if row >= 0:
            column, text = self._layout.columns[index], texts[row].as_py()
            declared = f"{self._layout.name}.{column.name} {column.type}"
            problem = f"{shown(text)} does not fit {declared}, and is read as NULL"
            self._say(f"value {column.name}", row, problem, _value_cure(text, column.type.name))

    def decoded_lines(self) -> list[str]:
        try:
            return [line.decode() for line in self._block.lines]
        except UnicodeDecodeError as error:
            self.report_encoding(self._block.lines.index(error.object))
            return [line.decode(errors="replace") for line in self._block.lines]

    def report_encoding(self, row: int) -> None:
        encoding, cure = "UTF-8", "Save the file as UTF-8."
        if self._layout.storage.serde == LAZY_SIMPLE_SERDE:
            encoding = self._layout.options.get("serialization.encoding", encoding)
            example = self._set_option(
                "serialization.encoding", "'GBK'" if encoding == "UTF-8" else "'UTF-8'"
            )
            cure = f"Name the file's encoding, as in: {example}"
        self._say("encoding", row, f"the text is not {encoding}, and some characters are lost", cure)

    def report_open_quote(self, row: int) -> None:
        problem = "a quote is not closed, and the rest of the line is lost"
        self._say(
            "open quote", row, problem, "OpenCSVSerde cannot read line breaks in fields, but .import can."
        )

    def report_unmatched(self, row: int) -> None:
        problem = "the line does not match 'input.regex', and is read as a row of NULLs"
        self._say("unmatched", row, problem, "The pattern must match the whole line.")

    def report_no_object(self, row: int) -> None:
        problem = "the line holds no JSON object, and is read as a row of NULLs"
        self._say("blank", row, problem, "Remove it, or filter such rows out.")

    def report_repeated(self, row: int) -> None:
        self._say(
            "blank", row, "JsonSerDe reads a blank line as a copy of the row before it", "Remove the line."
        )

    def report_object_as_text(self, row: int, column: str) -> None:
        problem = f"{column} holds an object, so JsonSerDe reads '{{' and loses the rest of the line"
        self._say(f"value {column}", row, problem, "Declare the column as a STRUCT or a MAP.")


def _value_cure(text: str, type_name: str) -> str:
    if text != text.strip():
        return "Hive does not trim spaces: declare the column STRING and cast it."
    if type_name == "timestamp":
        return "Hive expects yyyy-MM-dd HH:mm:ss, or a pattern in the SerDe property 'timestamp.formats'."
    expected = {"date": "Hive expects yyyy-MM-dd. ", "boolean": "Hive expects true or false. "}
    return f"{expected.get(type_name, '')}Correct the file, or declare the column STRING and convert it."
