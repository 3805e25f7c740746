"""What a person most likely meant, where a statement does not parse."""

from __future__ import annotations

import difflib
import unicodedata
from collections import Counter
from itertools import pairwise

from hiveplay.errors import Span
from hiveplay.syntax.dialect.habits import find_foreign_form, find_habit
from hiveplay.syntax.dialect.tokenizer import END, NUMBER, STRING, HiveToken
from hiveplay.syntax.keywords import KEYWORDS, RESERVED, TYPE_WORDS

#: What an input method types for the ASCII punctuation, where Unicode itself does not link the two.
_LOOK_ALIKES = {
    **dict(zip("‘’“”。、【】《》–—−·×", "''\"\".,[]<>---`*", strict=True)),
    **{"≤": "<=", "≥": ">=", "≠": "<>"},
}

_OPERATORS = {"=", "<>", "<", "<=", ">", ">=", "+", "-", "*", "/", "%", "||", "AND", "OR"}
_SEPARATORS = {",": "comma", "AND": "AND", "OR": "OR"}
_CLAUSE_STARTS = {"FROM", "WHERE", "GROUP", "HAVING", "ORDER", "LIMIT", "UNION", "JOIN"}
_BEFORE_NAME = {
    *_OPERATORS,
    *("SELECT", "DISTINCT", ",", "(", ".", "AS", "BY", "WHERE", "HAVING", "ON", "WHEN", "THEN", "ELSE"),
    *("FROM", "JOIN", "TABLE", "VIEW", "INTO", "EXISTS", "DATABASE", "USE"),
}
_AFTER_NAME = {
    *_OPERATORS,
    *_CLAUSE_STARTS,
    *(",", ")", ".", ":", END, "AS", "IS", "IN", "LIKE", "BETWEEN", "ASC", "DESC", "THEN", "END"),
    *("STRING", "INT", "BIGINT", "DOUBLE", "DECIMAL", "DATE", "TIMESTAMP", "BOOLEAN", "VARCHAR", "FLOAT"),
}
#: Reserved words that are seldom meant as names, and often stand next to a mistake.
_NEVER_NAMES = {"NULL", "TRUE", "FALSE", "AND", "OR", "NOT", "AS", "IS", "IN", "BY", "ON", "SELECT", "WHERE"}
#: Reserved words that Hive passes, to fail at the token after them.
_STARTS_EXPRESSION = {
    *("DATE", "TIMESTAMP", "ARRAY", "MAP", "IF", "GROUPING", "CASE", "CAST", "EXTRACT", "FLOOR", "EXISTS"),
    *("BINARY", "BOOLEAN", "DOUBLE", "FLOAT", "TABLE", "ALL", "CONSTRAINT", "PRIMARY", "FOREIGN", "UNIQUE"),
}
_STATEMENT_STARTS = [
    *("SELECT", "INSERT", "CREATE", "DROP", "ALTER", "SHOW", "DESCRIBE", "EXPLAIN", "LOAD", "USE"),
    *("TRUNCATE", "WITH", "TRACE", "PROFILE", "COMPARE", "ANALYZE", "MSCK", "SET"),
]

_QUERY_CLAUSES = {"GROUP", "HAVING", "ORDER", "CLUSTER", "DISTRIBUTE", "SORT", "LIMIT"}
_QUERY_ORDER = "The order is WHERE, GROUP BY, HAVING, ORDER BY, CLUSTER BY, DISTRIBUTE BY, SORT BY, LIMIT."
_TABLE_CLAUSES = {"COMMENT", "PARTITIONED", "CLUSTERED", "SKEWED", "ROW", "STORED", "LOCATION"}
_TABLE_ORDER = (
    "The order is COMMENT, PARTITIONED BY, CLUSTERED BY, SKEWED BY, ROW FORMAT, STORED AS, LOCATION, "
    "TBLPROPERTIES."
)

#: What, besides a name, may end a value or a column's definition.
_VALUE_ENDS = {")", "]", "END", "NULL", "TRUE", "FALSE", NUMBER, STRING, *TYPE_WORDS}
#: What joins the parts of a clause, by the word that starts it.
_JOINTS = {
    **dict.fromkeys(("SELECT", "BY", "CREATE", "VALUES"), "A comma"),
    **dict.fromkeys(("WHERE", "ON", "HAVING"), "AND or OR"),
    **dict.fromkeys(("FROM", "JOIN", "WHEN", "THEN", "ELSE", "INSERT", "LIMIT", "UNION"), None),
}


def find_hint(tokens: list[HiveToken], failed: int, sql: str, usual: str | None) -> tuple[str | None, bool]:
    """Return a hint, and whether it explains the error so well that no translation should replace it.

    `failed` is the token that Hive's message points at, and `usual` the parser's own hint.
    """
    if advice := find_foreign_form(tokens, failed):
        return advice, False
    cause = (
        find_habit(tokens, failed)
        or _surplus(tokens, failed)
        or _reserved_word(tokens, failed)
        or usual
        or _unbalanced(tokens)
        or _clause_order(tokens, failed)
        or _next_statement(tokens, failed, sql)
    )
    if cause:
        return cause, True
    # These signs also show in sound SQL from other engines.
    guess = _table_function(tokens, failed) or _misspelling(tokens, failed) or _missing_joint(tokens, failed)
    return guess, False


def stray_hint(stray: Span) -> str:
    """Explain a character that may not stand outside quotes, or a quote that is never closed."""
    character = stray.text[0]
    if character == "/" and "*/" in stray.text:
        return "This comment is never closed: each /* inside it needs a */ too."
    if character in "'\"`/":
        return f"This {'comment' if character == '/' else character} is never closed."
    if character.isspace():
        return f"This is no plain space, but U+{ord(character):04X}. Type it again."
    if not character.isprintable():
        return f"There is an invisible character here (U+{ord(character):04X}). Delete it."
    plain = _LOOK_ALIKES.get(character) or unicodedata.normalize("NFKC", character)
    if plain != character and plain.isascii():
        return f"This {character} is no ASCII character. Type {plain} instead."
    if character.isalnum():
        return "A name with letters other than A to Z needs backticks around it, and a string needs quotes."
    if character == "#":
        return "A comment starts with --."
    return f"A {character} may only stand inside quotes."


def _surplus(tokens: list[HiveToken], failed: int) -> str | None:
    """Find a comma, an AND or an OR with nothing on one side, as is left when a line is commented out."""
    for position in range(max(failed - 1, 0), failed + 1):
        token, following, after = tokens[position : position + 3]
        starts_clause = following.word in _CLAUSE_STARTS and after.word not in _AFTER_NAME
        if token.word in _SEPARATORS and following.word == token.word:
            return f"Remove the second {_SEPARATORS[token.word]}."
        if token.word in _SEPARATORS and (starts_clause or following.word in (")", END)):
            name = _SEPARATORS[token.word]
            return (
                f"Remove the {name} before {following.text}."
                if following.text
                else f"Remove the last {name}."
            )
        if token.word in ("SELECT", "BY", "WHERE", "ON", "HAVING") and following.word in _SEPARATORS:
            return f"Remove the {_SEPARATORS[following.word]} after {token.text}."
    return None


def _reserved_word(tokens: list[HiveToken], failed: int) -> str | None:
    # Hive takes the type in `constraint STRING` or `constraint DECIMAL(9,2)` for the name of a constraint.
    for token, following in pairwise(tokens[max(failed - 2, 0) : failed + 1]):
        if token.word == "CONSTRAINT" and following.word in TYPE_WORDS:
            return _backticks(token)
    for position in (failed, failed + 1, failed - 1):
        token = tokens[position]
        if position < 1 or token.word not in RESERVED or token.word in _NEVER_NAMES:
            continue
        before, after = tokens[position - 1], tokens[position + 1]
        if position < failed and (token.word not in _STARTS_EXPRESSION or before.word == "AS"):
            continue
        if position > failed and before.word != ",":
            continue
        # With a name before it, it is an alias. With a name or a parenthesis after it, a table.
        fits_before = before.word in _BEFORE_NAME or (before.is_name and token.word != "END")
        is_table = before.word in ("FROM", "JOIN", "TABLE") and (after.is_name or after.word == "(")
        if fits_before and (after.word in _AFTER_NAME or (is_table and position == failed)):
            return _backticks(token)
    return None


def _backticks(token: HiveToken) -> str:
    return f"{token.text.upper()} is a reserved word. As a name, write it in backticks: `{token.text}`."


def _table_function(tokens: list[HiveToken], failed: int) -> str | None:
    before, name, opening = tokens[failed - 3], tokens[failed - 2], tokens[failed - 1]
    is_call = before.word in ("FROM", "JOIN", ",") and name.is_name and opening.word == "("
    is_source = is_call and _clause_around(tokens, failed) in ("FROM", "JOIN")
    return "A table function goes in a LATERAL VIEW or a select list." if is_source else None


def _clause_order(tokens: list[HiveToken], failed: int) -> str | None:
    word, following = tokens[failed].word, tokens[failed + 1].word
    if word == "LATERAL":
        return "A LATERAL VIEW comes right after its table or subquery, before any ON or WHERE."
    if word in ("UNION", "INTERSECT", "EXCEPT"):
        return f"A query before {word} needs parentheses if it has ORDER BY or LIMIT."
    if word in ("WHERE", "HAVING", "LIMIT") or (following == "BY" and word in _QUERY_CLAUSES):
        is_late = any(token.word in _QUERY_CLAUSES and token.word != word for token in tokens[:failed])
        return _QUERY_ORDER if is_late and tokens[failed - 1].word not in _BEFORE_NAME else None
    if word in _TABLE_CLAUSES and tokens[0].word == "CREATE" and tokens[failed - 1].word != ",":
        return _TABLE_ORDER
    return None


def _next_statement(tokens: list[HiveToken], failed: int, sql: str) -> str | None:
    token = tokens[failed]
    if failed and token.word in _STATEMENT_STARTS and sql[token.start - 1] == "\n":
        return f"If {token.text} starts a new statement, the one before it needs a semicolon."
    return None


def _misspelling(tokens: list[HiveToken], failed: int) -> str | None:
    """A misspelt keyword is taken for an alias, so it may be the word before the one that failed."""
    words = [*_CLAUSE_STARTS, "TABLE", "TABLES", "OVERWRITE"] if failed else _STATEMENT_STARTS
    for token in tokens[max(failed - 1, 0) : failed + 1]:
        if token.is_name and token.word.isalpha() and token.word not in KEYWORDS and 3 < len(token.word) < 12:
            for close in difflib.get_close_matches(token.word, words, 1, 0.75):
                return f"Did you mean {close} instead of {token.text}?"
    return None


def _unbalanced(tokens: list[HiveToken]) -> str | None:
    counts = Counter([token.word for token in tokens])
    for opening, closing in (("(", ")"), ("[", "]"), ("CASE", "END")):
        if counts[opening] > counts[closing]:
            return f"A {opening} lacks its {closing} somewhere in this statement."
        if counts[opening] < counts[closing]:
            return f"There is one {closing} too many, or a {opening} is missing."
    return None


def _missing_joint(tokens: list[HiveToken], failed: int) -> str | None:
    """Two values touch. Hive may take the second one's first name for an alias, and fail after it."""
    second = failed - (tokens[failed].word in (".", "(") and tokens[failed - 1].is_name)
    before, token = tokens[second - 1], tokens[second]
    is_keyword = token.word in ("ASC", "DESC") or (
        token.word in KEYWORDS and tokens[second + 1].word not in _AFTER_NAME
    )
    starts_value = token.word in ("CASE", "CAST", "IF") or (token.is_name and not is_keyword)
    if starts_value and (before.is_name or before.word in _VALUE_ENDS):
        joint = _JOINTS.get(_clause_around(tokens, second))
        return joint and f"{joint} may be missing before {token.text}."
    return None


def _clause_around(tokens: list[HiveToken], position: int) -> str:
    depth = 0
    for token in reversed(tokens[:position]):
        depth = max(depth + (token.word in (")", "END")) - (token.word in ("(", "CASE")), 0)
        if not depth and token.word in _JOINTS:
            return token.word
    return ""
