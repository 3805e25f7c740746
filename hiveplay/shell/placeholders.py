"""The `${variables}` without a value and the `{{ templates }}` that keep a check from judging a statement."""

from __future__ import annotations

import re
from fnmatch import fnmatchcase

from hiveplay.errors import HiveError, SemanticError
from hiveplay.syntax.script import QUOTED_OR_COMMENT
from hiveplay.syntax.variables import REFERENCE, flag_for

_PLACEHOLDER = re.compile(rf"{REFERENCE.pattern}|\{{\{{.*?\}}\}}|\{{[%#]", re.DOTALL)
_NAME = r"((?:\{\{.*?\}\}|[^\s(])+)"
_CREATE = r"create\s+(?:\w+\s+){0,2}(?:table|view)\s+(?:if\s+not\s+exists\s+)?"
_CREATED = re.compile(rf"\b{_CREATE}{_NAME}", re.I)
_WRITTEN = re.compile(rf"\b(?:{_CREATE}|(?:into|overwrite|update|rename\s+to)\s+(?:table\s+)?){_NAME}", re.I)
_TEMPLATE_CURE = "a {{ template }}. Render the scripts, and check the result."


class Placeholders:
    def __init__(self) -> None:
        #: The last part of the name of each table that a skipped statement creates, with the reason.
        self._skipped_tables: dict[str, str] = {}

    def note_creation(self, sql: str) -> None:
        """Take note of a statement that has failed, in case it would have made a table."""
        if (created := _CREATED.search(sql)) and (reason := _reason(_placeholders(_code_of(sql)))):
            self._skipped_tables.setdefault(_last_part(created[1]), reason)

    def reason_to_skip(self, error: HiveError, sql: str) -> str | None:
        """Return the placeholders that may be behind an error, with their cure. `sql` has no set variable."""
        self.note_creation(sql)
        # In a string, as in dt = '${dt}', one is to blame only for an error about that string.
        blamed = f"{error.message} {error.span.text if error.span else ''}"
        found = _placeholders(_code_of(sql)) or [text for text in _placeholders(sql) if text in blamed]
        if not found and isinstance(error, SemanticError) and error.code == 10001 and error.span:
            return self._skipped_tables.get(_last_part(error.span.text))
        return _reason(found)


def may_write(sql: str, table: str) -> bool:
    """Tell from its words whether a statement that cannot be planned writes a table of this name."""
    names = [_last_part(_PLACEHOLDER.sub("*", name)) for name in _WRITTEN.findall(_code_of(sql))]
    return any(fnmatchcase(_last_part(table), name) for name in names)


def _code_of(sql: str) -> str:
    return QUOTED_OR_COMMENT.sub(lambda text: text[0] if text[0].startswith("`") else " ", sql)


def _placeholders(sql: str) -> list[str]:
    return [match[0] for match in _PLACEHOLDER.finditer(sql)]


def _last_part(name: str) -> str:
    return name.replace("`", "").rpartition(".")[2].lower()


def _reason(placeholders: list[str]) -> str | None:
    if not placeholders:
        return None
    if not all(text.startswith("$") for text in placeholders):
        return _TEMPLATE_CURE
    references = sorted(set(placeholders))
    flags = " ".join([flag for reference in references if (flag := flag_for(reference))])
    return f"{', '.join(references)} without a value." + (f" Add {flags}." if flags else "")
