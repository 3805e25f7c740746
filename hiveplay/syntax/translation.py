"""A statement in another engine's SQL, as sqlglot translates it to HiveQL."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

import hiveplay.syntax.dialect  # noqa: F401  (it decides which build of sqlglot loads)

# isort: split
from sqlglot import Dialect, ErrorLevel, exp
from sqlglot.errors import ParseError
from sqlglot.generators.hive import HiveGenerator
from sqlglot.transforms import eliminate_semi_and_anti_joins

from hiveplay.syntax.quoting import quoted, quoted_if_needed

_DIALECTS = {"Spark SQL": "spark", "Presto": "trino", "MySQL": "mysql"}
#: Nobody reads a longer translation.
_MOST_CHARACTERS = 20_000
_LINE_WIDTH = 72
#: sqlglot does not know hiveplay's forms of these.
_PREFIX = re.compile(
    r"(?:(?:explain(?:\s+(?:tree|steps|cbo|lineage|mermaid))?|trace|profile)\s+)?", re.IGNORECASE
)

#: For MySQL's types that Hive lacks, or has without a length.
_MYSQL_TYPES = {
    name: hive_type
    for hive_type, names in {
        "TINYINT": "TINYINT",
        "SMALLINT": "SMALLINT UTINYINT YEAR",
        "INT": "INT MEDIUMINT USMALLINT UMEDIUMINT",
        "BIGINT": "BIGINT UINT BIT",
        "DECIMAL(20,0)": "UBIGINT",
        "FLOAT": "FLOAT",
        "DOUBLE": "DOUBLE UDOUBLE",
        "STRING": "JSON ENUM SET TIME TINYTEXT MEDIUMTEXT LONGTEXT",
        "BINARY": "BINARY VARBINARY TINYBLOB MEDIUMBLOB LONGBLOB",
    }.items()
    for name in names.split()
}
_MYSQL_OPTIONS = (
    exp.EngineProperty,
    exp.AutoIncrementProperty,
    exp.CharacterSetProperty,
    exp.CollateProperty,
    exp.RowFormatProperty,
)


class Translation(NamedTuple):
    sql: str
    #: The engines in whose SQL the statement means this. It is empty if they all agree.
    engines: list[str]


def translations(sql: str) -> Iterator[Translation]:
    """Yield the readings of a statement, the likeliest first, up to one that cannot be trusted.

    sqlglot reads any dialect's functions in every other. But only in the statement's own dialect does it
    write them back as they were, so a dialect is the likelier the fewer words it changes.
    """
    if len(sql) > _MOST_CHARACTERS:
        return
    body = _PREFIX.sub("", sql, count=1)
    readings = []
    for engine, name in _DIALECTS.items():
        dialect = Dialect.get_or_raise(name)
        # On text that is no SQL, sqlglot raises errors of many kinds.
        with suppress(Exception):
            tree = _parse(body, dialect)
            changes = _words(body) - _words(tree.sql(dialect, unsupported_level=ErrorLevel.IGNORE))
            is_safe = not any(_would_be_mistranslated(node, dialect) for node in tree.walk())
            readings.append((changes.total(), _as_hiveql(tree, name) if is_safe else "", engine))
    for _, hiveql, _ in sorted(readings, key=lambda reading: (reading[0], bool(reading[1]))):
        if not hiveql:
            return
        engines = [engine for _, other, engine in readings if other == hiveql]
        yield Translation(sql.removesuffix(body) + hiveql, engines if len(engines) < len(_DIALECTS) else [])


def is_foreign_function(name: str) -> bool:
    parsers = [Dialect.get_or_raise(dialect).parser_class for dialect in _DIALECTS.values()]
    return any(name.upper() in parser.FUNCTIONS for parser in parsers)


def _parse(sql: str, dialect: Dialect) -> exp.Expr:
    tokens = dialect.tokenize(sql)
    steps = iter(range(100 * len(tokens)))

    class BoundedParser(dialect.parser_class):  # type: ignore[name-defined,misc]
        """Gives up where backtracking would take exponential time, as in a chain of JOINs without ON."""

        def _advance(self, times: int = 1) -> None:
            if next(steps, None) is None:
                raise TimeoutError
            super()._advance(times)

        def _warn_unsupported(self) -> None:
            raise ParseError("sqlglot would keep the statement as text")

    trees: list[exp.Expr] = BoundedParser(dialect=dialect).parse(tokens, sql)
    return trees[0]


def _words(sql: str) -> Counter[str]:
    return Counter(re.findall(r"\w+|\S", sql.upper()))


def _would_be_mistranslated(node: exp.Expr, dialect: Dialect) -> bool:
    """sqlglot drops an aggregate's ORDER BY, and shifts no index from 1 to 0 without knowing the types."""
    if isinstance(node, exp.Bracket):
        return (
            bool(dialect.INDEX_OFFSET or node.args.get("source_offset")) and not node.expressions[0].is_string
        )
    return isinstance(node, exp.Order) and isinstance(node.parent, exp.AggFunc)


class _Generator(HiveGenerator):
    def identifier_sql(self, expression: exp.Identifier) -> str:
        name = expression.name
        return name if quoted_if_needed(name.lower()) == name.lower() else quoted(name)


def _strip_mysql_table(schema: exp.Schema, properties: exp.Properties | None) -> None:
    """Leave what a copy of the table needs: the columns, in types that hold their values, and comments."""
    columns = [column for column in schema.expressions if isinstance(column, exp.ColumnDef)]
    schema.set("expressions", columns)
    for column in columns:
        comments = [each for each in column.constraints if isinstance(each.kind, exp.CommentColumnConstraint)]
        column.set("constraints", comments)
        if column.kind and (hive_type := _MYSQL_TYPES.get(column.kind.this.name)):
            column.set("kind", exp.DataType.build(hive_type, dialect="hive"))
        elif column.kind and column.kind.this.name == "UDECIMAL":
            column.kind.set("this", exp.DataType.build("DECIMAL").this)
    for each in list(properties.expressions if properties else ()):
        if isinstance(each, _MYSQL_OPTIONS):
            each.pop()


def _as_hiveql(tree: exp.Expr, dialect: str) -> str:
    if dialect == "mysql" and isinstance(tree, exp.Create) and isinstance(tree.this, exp.Schema):
        _strip_mysql_table(tree.this, tree.args.get("properties"))
    if any(join.kind == "ANTI" for join in tree.find_all(exp.Join)):
        tree = tree.transform(eliminate_semi_and_anti_joins)
    options: dict[str, Any] = {"dialect": "hive", "unsupported_level": ErrorLevel.RAISE, "comments": False}
    line = _Generator(**options).generate(tree)
    if len(line) <= _LINE_WIDTH:
        return line
    return _Generator(pretty=True, max_text_width=60, **options).generate(tree)
