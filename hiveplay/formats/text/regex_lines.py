"""RegexSerDe: a pattern matches each whole line, and its groups are the columns."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from itertools import count

import pyarrow as pa
import pyarrow.compute as pc

from hiveplay.datatypes.casts import strict_reader
from hiveplay.datatypes.temporal import parse_date
from hiveplay.datatypes.types import BOOLEAN, HiveType
from hiveplay.errors import DataError
from hiveplay.formats.model import Rows
from hiveplay.formats.text.diagnostics import Advisor
from hiveplay.formats.text.lazy_simple_serde import TextParser
from hiveplay.formats.text.line_format import LineFormat
from hiveplay.formats.text.lines import Block
from hiveplay.formats.text.splitting import SMALL_BLOCK
from hiveplay.formats.text.timestamps import read_timestamp
from hiveplay.java.plain_regexes import plain_tokens
from hiveplay.java.regexes import JavaRegex, compile_regex
from hiveplay.vectors.columns import null_where
from hiveplay.vectors.narrowing import fit_text
from hiveplay.vectors.searching import regex_groups
from hiveplay.vectors.text_conversion import parse_strictly


def strict_parser(type: HiveType) -> TextParser:
    """Return the `valueOf` of the type's Java class, which gives None where that would throw."""
    if type.name == "boolean":
        return lambda text: text.lower() == "true"
    parsers: dict[str, TextParser] = {"date": parse_date, "timestamp": read_timestamp}
    return parsers.get(type.name) or strict_reader(type)


class RegexLines(LineFormat):
    def decode(self, block: Block, wanted: Sequence[int], advisor: Advisor) -> Rows:
        layout = self.layout
        source, ignores_case = (
            layout.options.get("input.regex", ""),
            layout.is_on("input.regex.case.insensitive"),
        )
        pattern = compile_regex(("(?si)" if ignores_case else "(?s)") + source)
        if pattern.groups != len(layout.columns):
            hint = f"'input.regex' has {pattern.groups} groups, for {len(layout.columns)} columns."
            raise DataError("Number of matching groups doesn't match the number of columns", hint=hint)
        matches = _match_at_once(block, source, ignores_case, wanted or [0])
        if matches is None:
            matches = _match_each(advisor.decoded_lines(), pattern)
        if matches.null_count:
            advisor.report_unmatched(pc.index(matches.is_null(), True).as_py())
        columns = []
        for index in wanted:
            type, texts = layout.columns[index].type, pc.struct_field(matches, f"_{index}")
            if type == BOOLEAN:
                is_true = pc.equal(pc.ascii_lower(texts), "true").fill_null(False)
                columns.append(null_where(matches.is_null(), is_true))
            elif type.is_text:
                columns.append(fit_text(texts, type))
            else:
                columns.append(parse_strictly(texts, type, strict_parser(type)))
                advisor.check_values(index, texts, columns[-1])
        return Rows(columns, len(matches))


def _match_each(lines: Iterable[str], pattern: JavaRegex) -> pa.Array:
    """Return a struct of the groups for each line, or NULL."""
    type = pa.struct([(f"_{group}", pa.string()) for group in range(pattern.groups)])
    return pa.array([match and match.groups() for match in map(pattern.fullmatch, lines)], type)


def _match_at_once(block: Block, source: str, ignores_case: bool, wanted: Sequence[int]) -> pa.Array | None:
    """Match with Arrow's RE2, or return None unless it agrees with Java on the pattern and the text."""
    data = block.data
    if len(data) <= SMALL_BLOCK or block.terminator or b"\v" in data or not (tokens := plain_tokens(source)):
        return None
    if not data.isascii() and (ignores_case or "$" in source[:-1]):
        return None
    # With up to four groups, RE2 may take a way that is twice as fast.
    openings = (f"(?P<_{group}>" if group in wanted else "(?:" for group in count())
    named = "".join([next(openings) if token[0] == "(" else token[0] for token in tokens])
    has_optional_groups = any(token[0] == "|" or token[0].startswith(")?") for token in tokens)
    try:
        lines = pa.array(block.lines, pa.binary()).cast(pa.string())
        extract = regex_groups if has_optional_groups else pc.extract_regex
        return extract(lines, f"(?s{'i' * ignores_case})^(?:{named})$")
    except pa.ArrowInvalid:
        return None
