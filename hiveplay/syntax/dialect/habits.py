"""Habits that Hive's grammar rejects and that `syntax.translation` cannot translate, with their cures.

A pattern is the words that show a habit, which must lie at or next to the token that failed. `A|B` is either
word and `_` is any. With a `^` before one of its words, that word must be the one that failed.
"""

from __future__ import annotations

from hiveplay.syntax.dialect.tokenizer import (
    BYTE_LENGTH,
    CHARSET,
    END,
    HEX,
    HINT,
    NUMBER,
    STRING,
    TYPED_NUMBER,
    HiveToken,
)

_INTERVAL = "Write it as in INTERVAL 7 DAY, with YEAR, MONTH, DAY, HOUR, MINUTE or SECOND."
_ORDERED_AGGREGATE = (
    "Hive has no ORDER BY in an aggregate. Write concat_ws(',', sort_array(collect_list(a)))."
)
_VARIABLE = "Write a variable as ${name}, and set it with --hivevar name=VALUE."

_EXPRESSIONS = {
    "$ {": "This variable is not set. Give it with --hivevar NAME=VALUE or SET hivevar:NAME=VALUE.",
    "^$|?": _VARIABLE,
    "=|<>|<|<=|>|>= ^:": _VARIABLE,
    "{ {": _VARIABLE,
    "/ /": "A comment starts with --.",
    "XOR": "Hive has no XOR. Between two conditions, write (a) <> (b).",
    "= ^<|>": "Write <= or >=.",
    "<|>|NOT ^=": "There must be no space inside <=, >= or !=.",
    "NOT ^NULL": "In a condition, write IS NOT NULL.",
    "IS ^IN|LIKE": "Remove the IS.",
    "IS NOT ^IN|LIKE": "Remove the IS.",
    "IN ( ^)": "IN needs at least one value.",
    "=|<>|<|<=|>|>= ANY|ALL (": "Hive 3.1 has no ANY or ALL before a subquery. Use IN, min() or max().",
    "^SIMILAR TO": "Write RLIKE, with a Java regular expression.",
    f"^ESCAPE {STRING}": r"LIKE has no ESCAPE. Write \% and \_ in the pattern.",
    "( + )": "Hive has no (+). Write LEFT JOIN.",
    "EXTRACT ( ^EPOCH": "Write unix_timestamp(value).",
    "AS ARRAY|MAP|STRUCT <": "Hive can only CAST to a primitive type.",
    "^SEPARATOR": "Write concat_ws(',', collect_list(a)).",
    "WITHIN GROUP (": _ORDERED_AGGREGATE,
    "COLLECT_LIST|COLLECT_SET|GROUP_CONCAT|ARRAY_AGG ( _ ^ORDER": _ORDERED_AGGREGATE,
    "FILTER ( WHERE": "Hive 3.1 has no FILTER. Write sum(CASE WHEN condition THEN value END).",
    f"^{HEX}": "Write conv('41', 16, 10) for a number, or unhex('41') for bytes.",
    f". {NUMBER}": "A number starts with a digit, as in 0.5. A name of digits alone needs backticks.",
    f"AS ^{NUMBER}|{TYPED_NUMBER}|{BYTE_LENGTH}": "This is a number. As a name it needs backticks.",
    CHARSET: "A name that starts with an underscore needs backticks around it.",
}
_QUERIES = {
    HINT: "A /*+ hint */ may only stand right after SELECT.",
    f"SELECT TOP {NUMBER}": "End the query with LIMIT count.",
    "* EXCEPT (": "Hive has no * EXCEPT. List the columns.",
    "GROUP BY ALL": "Hive has no GROUP BY ALL. List the keys.",
    "WITH RECURSIVE": "Hive has no recursive queries.",
    "WITH _ ^( SELECT": "Write WITH name AS (SELECT …).",
    "WITH _ ^(": "Name the columns inside the query: WITH name AS (SELECT … AS a).",
    ") ^WITH _ AS": "Write WITH once, and commas between the common tables.",
    ") ^_ AS ( SELECT": "A comma is missing between two common tables.",
    "( VALUES": "Write FROM TABLE(VALUES (…), (…)) AS name(columns).",
    "^OUTER JOIN": "Write LEFT, RIGHT or FULL before OUTER JOIN.",
    "UNPIVOT (": "Hive has no UNPIVOT. Use LATERAL VIEW with stack() or explode().",
    "PIVOT (": "Hive has no PIVOT. Write one max(CASE WHEN … END) for each column.",
    ") _ AS ^(": "A lateral view's columns take no parentheses: AS key, value.",
    "FROM _ ^PARTITION (": "Choose partitions with WHERE.",
    f"FROM|JOIN ^{STRING}": "A table's name takes no quotes. To make a table of a file: .import FILE",
    "OVER ^PARTITION|ORDER": "Put the window in parentheses.",
    "INSERT OVERWRITE TABLE _ ( ^_": "Only INSERT INTO takes a list of columns.",
    "PARTITION ( _ = ^_": "A partition's value is a constant, such as '2024-01-31' or '-1'.",
    f"PARTITION ( _ = {NUMBER} ^-": "Put the date in quotes.",
}
_CREATIONS = {
    "CREATE INDEX": "Hive 3 has no indexes.",
    "CREATE OR REPLACE ^TABLE": "Write DROP TABLE IF EXISTS, and then CREATE TABLE.",
    "TEMP|TEMPORARY VIEW": "Hive has no temporary views. Use WITH, or CREATE TEMPORARY TABLE.",
    "^PARTITION BY": "Write PARTITIONED BY (name type).",
    "PARTITIONED BY ( _ ^) AS": "CREATE TABLE AS takes no partitions. Create the table, then INSERT.",
    "PARTITIONED BY ( _ ^)|,": "A partition column has its type here, and is not among the other columns.",
    "MAP < ARRAY": "A map's key must have a primitive type.",
}
_ALTERATIONS = {
    "DROP COLUMN": "Hive has no DROP COLUMN. List the columns to keep in REPLACE COLUMNS (…).",
    "ADD ^_": "Write ADD COLUMNS (name type), or ADD PARTITION (name = value).",
    "ADD COLUMNS ^_": "Write ADD COLUMNS (name type).",
    "RENAME|ALTER COLUMN": "Write CHANGE old_name new_name type.",
    "^MODIFY": "Write CHANGE old_name new_name type.",
    "CHANGE _ ^_": "Write CHANGE old_name new_name type.",
    "^COMMENT": "Write SET TBLPROPERTIES ('comment' = '…').",
    "RECOVER PARTITIONS": "Write MSCK REPAIR TABLE name.",
}
#: Where one of these has a translation, that takes the place of the advice.
_PARTLY_TRANSLATED = {
    "- ^>": "Hive has no arrows: use LATERAL VIEW explode() for arrays, and get_json_object() for JSON.",
    f"^INTERVAL {NUMBER}|{STRING}": _INTERVAL,
    "TRIM ( BOTH|LEADING|TRAILING": "trim(), ltrim() and rtrim() remove only spaces. Use regexp_replace().",
    "^USING PARQUET|ORC|DELTA|CSV|JSON": "Write STORED AS PARQUET, or STORED AS ORC.",
    "TINYINT|SMALLINT|INT|BIGINT|STRING|FLOAT|DOUBLE|TIMESTAMP ^(": "This type takes no length.",
    "^AUTO_INCREMENT|UNSIGNED|ENGINE|COLLATE|LIFECYCLE": "Hive has nothing like it. Leave it out.",
    "LIMIT ALL": "Leave the LIMIT out.",
    "STRUCT < _ ^_": "Write STRUCT<name: type>.",
}
_TRACE = "Write TRACE query, TRACE WHERE condition query, or TRACE RESULT WHERE condition query."
_NEEDLESS = "Hive does not need this. Leave it out."
#: By a statement's first word.
_STATEMENTS = {
    "CREATE": _CREATIONS,
    "ALTER": _ALTERATIONS,
    "INSERT": {"^AS SELECT": "There is no AS before the query of an INSERT."},
    "WITH": {
        ") , ^SELECT|INSERT": "Remove the comma after the last common table.",
        ") ^CREATE TABLE": "Write CREATE TABLE name AS WITH … SELECT ….",
    },
    "TRACE": {
        "TRACE ^_": _TRACE,
        "TRACE RESULT ^_": _TRACE,
        "TRACE|RESULT WHERE ^SELECT|WITH|FROM|INSERT": _TRACE,
    },
    "PROFILE": {"PROFILE ^_": "Write PROFILE before a query or an INSERT."},
    "EXPLAIN": {
        "^TRACE|PROFILE|COMPARE": "TRACE, PROFILE and COMPARE stand without EXPLAIN.",
        "EXPLAIN ^_ SELECT|WITH|INSERT": "EXPLAIN takes TREE, STEPS, CBO, LINEAGE, MERMAID or ANALYZE.",
        "EXPLAIN _ ^TREE|STEPS|CBO|LINEAGE|MERMAID": "This form of EXPLAIN takes no other option.",
    },
    "COMPARE": {") ON ^_": "Put the keys in parentheses: ON (column, …)."},
    "DROP": {"^,": "Drop one at a time."},
    "SHOW": {
        "CREATE ^VIEW": "SHOW CREATE TABLE shows views too.",
        "^PARTITION": "Write PARTITIONS.",
        f"SHOW TABLE ^{END}": "Write SHOW TABLES.",
    },
    "RENAME": {"^RENAME": "Write ALTER TABLE old_name RENAME TO new_name."},
    "COMPUTE": {"^COMPUTE": "Write ANALYZE TABLE name COMPUTE STATISTICS."},
    **{word: {f"^{word}": _NEEDLESS} for word in ("CACHE", "UNCACHE", "REFRESH", "INVALIDATE")},
}


def find_habit(tokens: list[HiveToken], failed: int) -> str | None:
    return _advice({**_STATEMENTS.get(tokens[0].word, {}), **_EXPRESSIONS, **_QUERIES}, tokens, failed)


def find_foreign_form(tokens: list[HiveToken], failed: int) -> str | None:
    return _advice(_PARTLY_TRANSLATED, tokens, failed)


def _advice(habits: dict[str, str], tokens: list[HiveToken], failed: int) -> str | None:
    return next((habits[pattern] for pattern in habits if _matches(pattern.split(), tokens, failed)), None)


def _matches(pattern: list[str], tokens: list[HiveToken], failed: int) -> bool:
    pinned = [failed - place for place, part in enumerate(pattern) if part.startswith("^")]
    choices = [part.lstrip("^").split("|") for part in pattern]
    for start in pinned or range(failed - len(pattern), failed + 2):
        found = tokens[start : start + len(pattern)] if start >= 0 else []
        pairs = zip(found, choices, strict=False)
        if len(found) == len(pattern) and all(
            words == ["_"] or token.word in words for token, words in pairs
        ):
            return True
    return False
