"""RegexSerDe: a pattern matches each whole line, and its groups are the columns."""

from __future__ import annotations

from collections.abc import Sequence

from hiveplay.datatypes.casts import strict_reader
from hiveplay.datatypes.temporal import parse_date
from hiveplay.datatypes.types import STRING, HiveType
from hiveplay.errors import DataError
from hiveplay.formats.model import Rows
from hiveplay.formats.text.diagnostics import Advisor
from hiveplay.formats.text.lazy_simple_serde import TextParser
from hiveplay.formats.text.line_format import LineFormat
from hiveplay.formats.text.lines import Block
from hiveplay.formats.text.timestamps import read_timestamp
from hiveplay.java.regexes import compile_regex
from hiveplay.vectors.columns import map_distinct, to_array


def strict_parser(type: HiveType) -> TextParser:
    """Return the `valueOf` of the type's Java class, which gives None where that would throw."""
    if type.name == "boolean":
        return lambda text: text.lower() == "true"
    parsers: dict[str, TextParser] = {"date": parse_date, "timestamp": read_timestamp}
    return parsers.get(type.name) or strict_reader(type)


class RegexLines(LineFormat):
    def decode(self, block: Block, wanted: Sequence[int], advisor: Advisor) -> Rows:
        layout = self.layout
        flags = "(?si)" if layout.is_on("input.regex.case.insensitive") else "(?s)"
        pattern = compile_regex(flags + layout.options.get("input.regex", ""))
        if pattern.groups != len(layout.columns):
            hint = f"'input.regex' has {pattern.groups} groups, for {len(layout.columns)} columns."
            raise DataError("Number of matching groups doesn't match the number of columns", hint=hint)
        matches = [pattern.fullmatch(line) for line in advisor.decoded_lines()]
        if None in matches:
            advisor.report_unmatched(matches.index(None))
        columns = []
        for index in wanted:
            type = layout.columns[index].type
            values = texts = to_array([match and match[index + 1] for match in matches], STRING)
            if type.name == "boolean":
                values = to_array(
                    [match and (match[index + 1] or "").lower() == "true" for match in matches], type
                )
            elif type != STRING:
                values = map_distinct(texts, STRING, type, strict_parser(type))
                advisor.check_values(index, texts, values)
            columns.append(values)
        return Rows(columns, len(matches))
