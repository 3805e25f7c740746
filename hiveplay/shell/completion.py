"""What Tab offers. First decide which kinds of name fit at the cursor, then look for them."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress

from prompt_toolkit.completion import CompleteEvent, Completer, Completion, PathCompleter
from prompt_toolkit.document import Document

from hiveplay.conf.settings import DEFAULTS, known_settings
from hiveplay.datatypes.types import VOID, Field, StructType
from hiveplay.errors import HiveError
from hiveplay.session import Session
from hiveplay.shell.dot_commands import DOT_COMMANDS
from hiveplay.shell.help import TOPICS
from hiveplay.shell.highlighting import WORDS
from hiveplay.shell.result_formats import FORMATS
from hiveplay.shell.scopes import Scope
from hiveplay.syntax.quoting import quoted_if_needed
from hiveplay.syntax.script import QUOTED_OR_COMMENT

#: A name to offer, and what the menu says beside it.
Candidate = tuple[str, str]

_PATH = re.compile(
    r"(?:(?:^|;)\s*(?:\.read|\.import(?:\s+--\w+[ =]\S+)*|\.output|\.page|\.plan(?: +\S+)?|source|add \w+)\s+"
    r"|inpath\s+')([^\s']*)\Z",
    re.I,
)
_AFTER_TABLE_WORD = re.compile(
    r"(?:\b(?:from|join|table|into|describe|formatted|partitions|using|(?:drop|alter)\s+view|if\s+exists)"
    r"|^\s*(?:desc|update|truncate|\.schema)"
    r"|\bfrom\s+(?:[\w.`]+(?:\s+(?:as\s+)?\w+)?\s*,\s*)*[\w.`]+(?:\s+(?:as\s+)?\w+)?\s*,)\s+\Z",
    re.I,
)
_CHOICES = {".mode": FORMATS, ".cluster": ("tez", "mr", "off"), ".timer": ("on", "off")}
_EXPLAIN_FORMS = ("TREE", "STEPS", "CBO", "LINEAGE", "MERMAID", "ANALYZE", "EXTENDED", "FORMATTED")


class HiveCompleter(Completer):
    def __init__(self, session: Session) -> None:
        self._session = session
        self._context = session.context

    def get_completions(self, document: Document, complete_event: CompleteEvent) -> Iterator[Completion]:
        if path := _PATH.search(document.text_before_cursor):
            yield from PathCompleter(expanduser=True).get_completions(Document(path[1]), complete_event)
            return
        outline, cursor = _outline(document.text), document.cursor_position
        before, after = outline[:cursor].rpartition(";")[2], outline[cursor:].partition(";")[0]
        if before.endswith("'"):
            return
        typed = re.split(r"[^\w.`]", before)[-1]
        lead = before.removesuffix(typed)
        sql = document.text[cursor - len(before) : cursor + len(after)]
        scope = Scope(self._session, sql, before + after, len(before))
        offered = set()
        # A warehouse that cannot be read is reported by the next statement, not by the Tab key.
        with suppress(HiveError):
            for name, meaning in self._candidates(lead, typed, scope):
                if _bare(name).startswith(_bare(typed)) and name not in offered:
                    offered.add(name)
                    yield Completion(name, -len(typed), display_meta=meaning)

    def _candidates(self, lead: str, typed: str, scope: Scope) -> Iterable[Candidate]:
        words = lead.lower().split()
        match words:
            case [] if typed.startswith("."):
                return [(name, command.purpose) for name, command in DOT_COMMANDS.items()]
            case []:
                return _keywords(typed)
            case [".help" | "help"]:
                return [*[(name, "") for name in (*TOPICS, *DOT_COMMANDS)], *self._functions(typed)]
            case [command] if command in _CHOICES:
                return [(name, "") for name in _CHOICES[command]]
            case ["explain"]:
                return _keywords(typed, [*_EXPLAIN_FORMS, "SELECT", "WITH", "INSERT", "FROM", "CREATE"])
            case ["set" | "reset"]:
                return [
                    (key, self._session.settings.get(key) or "")
                    for key in sorted({*DEFAULTS, *known_settings()})
                ]
            case ["use" | ".tables"] | [*_, "database"] | [*_, "database", "if", "exists"]:
                return [(name, "database") for name in self._context.warehouse.database_names()]
            case [*_, "function"] | [*_, "function", "extended"]:
                return self._functions(typed)
        if _AFTER_TABLE_WORD.search(lead):
            return [*[(name, "common table") for name in scope.common_tables], *self._tables(typed)]
        if "." in typed:
            return _members(typed.rpartition(".")[0], scope)
        columns = [_column(column) for source in scope.sources().values() for column in source]
        return [*columns, *_keywords(typed), *self._functions(typed)] if typed or not columns else columns

    def _tables(self, typed: str) -> list[Candidate]:
        warehouse = self._context.warehouse
        database, dot, _ = typed.rpartition(".")
        names = warehouse.table_names(_bare(database) or self._context.database)
        tables = [(database + dot + quoted_if_needed(name), "table") for name in names]
        return tables + [(name, "database") for name in warehouse.database_names() if typed]

    def _functions(self, typed: str) -> Iterator[Candidate]:
        for name in self._session.functions.names():
            if name.startswith(typed.lower()) and name[0].isalpha():
                function = self._session.functions.find_documented(name)
                yield name, function.doc.partition("\n")[0].replace("`", "") if function else ""


def _bare(name: str) -> str:
    return name.replace("`", "").lower()


def _members(qualifier: str, scope: Scope) -> list[Candidate]:
    """Return the columns of the source, or the fields of the struct, that stands before the dot."""
    first, *path = _bare(qualifier).split(".")
    sources = scope.sources()
    fields = sources.get(first, [column for columns in sources.values() for column in columns])
    for name in path if first in sources else [first, *path]:
        structs = [field.type for field in fields if field.name == name]
        fields = list(structs[0].fields) if structs and isinstance(structs[0], StructType) else []
    return [_column(field, f"{qualifier}.") for field in fields]


def _outline(text: str) -> str:
    """Put a quote for each character of the strings and comments."""
    return QUOTED_OR_COMMENT.sub(lambda part: part[0] if part[0][0] == "`" else "'" * len(part[0]), text)


def _keywords(typed: str, words: Sequence[str] = ()) -> list[Candidate]:
    """Offer keywords in the case in which the user began to type."""
    return [(word.lower() if typed.islower() else word, "") for word in words or sorted(WORDS)]


def _column(column: Field, qualifier: str = "") -> Candidate:
    meaning = "" if column.type == VOID else f"{column.type}  {column.comment or ''}".rstrip()
    return qualifier + quoted_if_needed(column.name), meaning
