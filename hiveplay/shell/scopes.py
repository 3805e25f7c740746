"""The tables, common tables, subqueries and lateral views of an unfinished statement, with their columns.

The statement cannot be parsed, so patterns find them. A query in closed parentheses is then planned alone.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import accumulate

from hiveplay.commands.context import Context
from hiveplay.commands.dml.queries import plan_statement
from hiveplay.commands.result import Result, ResultKind
from hiveplay.datatypes.types import VOID, Field
from hiveplay.errors import HiveError
from hiveplay.session import Session
from hiveplay.syntax.parser import parse_query
from hiveplay.syntax.quoting import quoted

_NAME = re.compile(r"(\w+)(?:\.(\w+))?(?=(?:\s+as)?\s+(\w+))?")
_OPENING = re.compile(r"(?:(?:\bwith|,)\s*`?(\w+)`?\s+as|\bfrom|\bjoin|,)\s*(\()(?=[\s'(]*(?:select|from)\b)")
_ALIAS = re.compile(r"\s*(?:as\s+)?`?(\w+)")
_LATERAL_VIEW = re.compile(r"\blateral\s+view\s+(?:outer\s+)?[\w.]+\s*(\()")
_VIEW_NAMES = re.compile(r"\s*(\w+)\s+as\s+(\w+(?:\s*,\s*\w+)*)")


class Scope:
    def __init__(self, session: Session, sql: str, outline: str, cursor: int) -> None:
        """`outline` is `sql` with a quote for each character of its strings and comments."""
        self._session = session
        # Lower-casing İ would move every position after it.
        self._outline = outline.replace("İ", "?").lower()
        self._depths = list(accumulate((c == "(") - (c == ")") for c in outline))
        self._common_tables: dict[str, str] = {}
        self._subqueries: dict[str, str] = {}
        hidden_until = 0
        for opening in _OPENING.finditer(self._outline):
            start = opening.start(2)
            if start < hidden_until or not (end := self._end_of(start)) or start < cursor < end:
                continue
            if opening[1]:
                self._common_tables[opening[1]] = sql[start:end]
            elif alias := _ALIAS.match(self._outline, end):
                self._subqueries[alias[1]] = sql[start:end]
            # What a query reads is not visible outside it.
            start, hidden_until = opening.start(), end
            self._outline = self._outline[:start] + "?" * (end - start) + self._outline[end:]

    @property
    def common_tables(self) -> list[str]:
        return list(self._common_tables)

    def sources(self) -> dict[str, list[Field]]:
        """Return the columns under each name and each alias."""
        context = self._session.context
        sources = {alias: self._columns_of(query) for alias, query in self._subqueries.items()}
        for first, second, alias in _NAME.findall(self._outline.replace("`", "")):
            database, name = (first, second) if second else (context.database, first)
            if not second and name in self._common_tables:
                sources[name] = sources[alias or name] = self._columns_of(quoted(name))
            elif table := context.warehouse.find_table(database, name):
                sources[name] = sources[alias or name] = [*table.columns, *table.partition_columns]
        return sources | dict(self._lateral_views())

    def _end_of(self, opening: int) -> int | None:
        try:
            return self._depths.index(self._depths[opening] - 1, opening) + 1
        except ValueError:
            return None

    def _columns_of(self, source: str) -> list[Field]:
        definitions = [
            f"{quoted(name)} AS {query}"
            for name, query in self._common_tables.items()
            if _parses(self._session.expand(query))
        ]
        sql = f"{'WITH ' * bool(definitions)}{', '.join(definitions)} SELECT * FROM {source} t"

        def plan(context: Context) -> Result:
            with context.warehouse.reading():
                planned = plan_statement(parse_query(self._session.expand(sql)), context)
            return Result(ResultKind.ROWS, planned.columns)

        try:
            columns = self._session.call(plan).columns
        except HiveError:
            return []
        return [replace(column, name=column.name.removeprefix("t.")) for column in columns]

    def _lateral_views(self) -> Iterator[tuple[str, list[Field]]]:
        for view in _LATERAL_VIEW.finditer(self._outline):
            if (end := self._end_of(view.start(1))) and (names := _VIEW_NAMES.match(self._outline, end)):
                yield names[1], [Field(name.strip(), VOID) for name in names[2].split(",")]


def _parses(query: str) -> bool:
    try:
        parse_query(query)
    except (HiveError, RecursionError):
        return False
    return True
