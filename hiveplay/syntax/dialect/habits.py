"""Habits from other databases that Hive's grammar rejects, and what to write instead.

A pattern is the words that show a habit, which must lie at or next to the token that failed. `A|B` is either
word and `_` is any. With a `^` before one of its words, that word must be the one that failed.
"""

from __future__ import annotations

from hiveplay.syntax.dialect.tokenizer import (
    BYTE_LENGTH,
    CHARSET,
    HEX,
    HINT,
    NUMBER,
    STRING,
    TYPED_NUMBER,
    HiveToken,
)

_ARRAY = "Write array(1, 2)."
_AT_MOST = "End the query with LIMIT count, or LIMIT offset, count."
_INTERVAL = "Write it as in INTERVAL 7 DAY, with YEAR, MONTH, DAY, HOUR, MINUTE or SECOND."
_ORDERED_AGGREGATE = (
    "Hive has no ORDER BY in an aggregate. Write concat_ws(',', sort_array(collect_list(a)))."
)
_QUOTED_NAME = "Quotes make a string. Write a name bare, or in backticks."
_VARIABLE = "Write a variable as ${name}, and set it with --hivevar name=VALUE."

_EXPRESSIONS = {
    "$ {": "This variable is not set. Give it with --hivevar NAME=VALUE or SET hivevar:NAME=VALUE.",
    ": :": "Hive has no `::`. Write CAST(value AS type).",
    "^$|?": _VARIABLE,
    "=|<>|<|<=|>|>= ^:": _VARIABLE,
    "{ {": _VARIABLE,
    "/ /": "A comment starts with --.",
    "& &": "Write AND.",
    "^XOR": "Hive has no XOR. Between two conditions, write (a) <> (b).",
    "^MOD": "Write %.",
    "= ^<|>": "Write <= or >=.",
    "<|>|NOT ^=": "There must be no space inside <=, >= or !=.",
    "- ^>": "Hive has no arrows: use LATERAL VIEW explode() for arrays, and get_json_object() for JSON.",
    "NOT ^NULL": "In a condition, write IS NOT NULL.",
    "IS ^IN|LIKE": "Remove the IS.",
    "IS NOT ^IN|LIKE": "Remove the IS.",
    "IN ( ^)": "IN needs at least one value.",
    "=|<>|<|<=|>|>= ANY|ALL (": "Hive 3.1 has no ANY or ALL before a subquery. Use IN, min() or max().",
    "ILIKE": "Hive has no ILIKE. Write lower(value) LIKE 'pattern'.",
    "^SIMILAR TO": "Write RLIKE, with a Java regular expression.",
    f"^ESCAPE {STRING}": r"LIKE has no ESCAPE. Write \% and \_ in the pattern.",
    "( + )": "Hive has no (+). Write LEFT JOIN.",
    f"^INTERVAL {NUMBER}|{STRING}": _INTERVAL,
    "EXTRACT ( ^EPOCH": "Write unix_timestamp(value).",
    "^LEFT|RIGHT (": "Write substr(text, 1, n) for LEFT, and substr(text, -n) for RIGHT.",
    "SUBSTRING|SUBSTR ( _ ^FROM": "Write substr(text, start, length).",
    "TRIM ( BOTH|LEADING|TRAILING": "trim(), ltrim() and rtrim() remove only spaces. Use regexp_replace().",
    "POSITION ( _ IN ^_": "Write instr(text, part).",
    "TRY_CAST ( _ ^AS": "Write CAST, which gives NULL where it fails.",
    "AS ARRAY|MAP|STRUCT <": "Hive can only CAST to a primitive type.",
    "^SEPARATOR": "Write concat_ws(',', collect_list(a)).",
    "WITHIN GROUP (": _ORDERED_AGGREGATE,
    "COLLECT_LIST|COLLECT_SET|GROUP_CONCAT|ARRAY_AGG ( _ ^ORDER": _ORDERED_AGGREGATE,
    "IGNORE NULLS": "Hive 3.1 has no IGNORE NULLS. Write first_value(a, true) or last_value(a, true).",
    "FILTER ( WHERE": "Hive 3.1 has no FILTER. Write sum(CASE WHEN condition THEN value END).",
    "SELECT|,|(|= ^[": _ARRAY,
    "ARRAY [": _ARRAY,
    f"^{HEX}": "Write conv('41', 16, 10) for a number, or unhex('41') for bytes.",
    f". {NUMBER}": "A number starts with a digit, as in 0.5. A name of digits alone needs backticks.",
    f"AS ^{NUMBER}|{TYPED_NUMBER}|{BYTE_LENGTH}": "This is a number. As a name it needs backticks.",
    CHARSET: "A name that starts with an underscore needs backticks around it.",
    f"AS|FROM|JOIN ^{STRING}": _QUOTED_NAME,
}
_QUERIES = {
    HINT: "A /*+ hint */ may only stand right after SELECT.",
    f"SELECT TOP {NUMBER}": _AT_MOST,
    "^FETCH FIRST|NEXT": _AT_MOST,
    f"OFFSET {NUMBER}": _AT_MOST,
    "LIMIT ALL": "Leave the LIMIT out.",
    "DISTINCT ^ON": "Hive has no DISTINCT ON. Keep the rows whose row_number() is 1.",
    "* EXCEPT (": "Hive has no * EXCEPT. List the columns.",
    "GROUP BY ALL": "Hive has no GROUP BY ALL. List the keys.",
    "QUALIFY": "Hive 3.1 has no QUALIFY. Put the window function in a subquery, and filter outside it.",
    "WITH RECURSIVE": "Hive has no recursive queries.",
    "WITH _ ^( SELECT": "Write WITH name AS (SELECT …).",
    "WITH _ ^(": "Name the columns inside the query: WITH name AS (SELECT … AS a).",
    ") ^WITH _ AS": "Write WITH once, and commas between the common tables.",
    ") ^_ AS ( SELECT": "A comma is missing between two common tables.",
    "( VALUES": "Write FROM TABLE(VALUES (…), (…)) AS name(columns).",
    "ANTI JOIN": "Hive 3.1 has no ANTI JOIN. Write WHERE NOT EXISTS (…).",
    "^OUTER JOIN": "Write LEFT, RIGHT or FULL before OUTER JOIN.",
    "UNPIVOT (": "Hive has no UNPIVOT. Use LATERAL VIEW with stack() or explode().",
    "PIVOT (": "Hive has no PIVOT. Write one max(CASE WHEN … END) for each column.",
    ") _ AS ^(": "A lateral view's columns take no parentheses: AS key, value.",
    "FROM _ ^PARTITION (": "Choose partitions with WHERE.",
    "OVER ^PARTITION|ORDER": "Put the window in parentheses.",
    "INSERT OVERWRITE ^_": "Write INSERT OVERWRITE TABLE name, or INSERT OVERWRITE [LOCAL] DIRECTORY 'path'.",
    "INSERT OVERWRITE TABLE _ ( ^_": "Only INSERT INTO takes a list of columns.",
    "PARTITION ( _ = ^_": "A partition's value is a constant, such as '2024-01-31' or '-1'.",
    f"PARTITION ( _ = {NUMBER} ^-": "Put the date in quotes.",
}
_CREATIONS = {
    "CREATE INDEX": "Hive 3 has no indexes.",
    "CREATE OR REPLACE ^TABLE": "Write DROP TABLE IF EXISTS, and then CREATE TABLE.",
    "TEMP|TEMPORARY VIEW": "Hive has no temporary views. Use WITH, or CREATE TEMPORARY TABLE.",
    "CREATE TEMP": "Write TEMPORARY.",
    "^USING": "Write STORED AS PARQUET, or STORED AS ORC.",
    "^PARTITION BY": "Write PARTITIONED BY (name type).",
    "PARTITIONED BY ( _ ^)|,": "A partition column has its type here, and is not among the other columns.",
    "TINYINT|SMALLINT|INT|BIGINT|STRING|FLOAT|DOUBLE|TIMESTAMP ^(": "This type takes no length.",
    "^AUTO_INCREMENT|UNSIGNED|ENGINE|COLLATE|LIFECYCLE": "Hive has nothing like it. Leave it out.",
    "COMMENT ^=": "COMMENT takes no equals sign.",
    "MAP < ARRAY": "A map's key must have a primitive type.",
    "ARRAY|MAP|STRUCT ^(": "Write ARRAY<INT>, MAP<STRING, INT> or STRUCT<a: INT>.",
    "STRUCT < _ ^_": "Write STRUCT<name: type>.",
    "CREATE TABLE _ ^SELECT": "Write AS before the query.",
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
_TRACE = "Write TRACE query, TRACE WHERE condition query, or TRACE RESULT WHERE condition query."
_NEEDLESS = "Hive does not need this. Leave it out."
#: By a statement's first word.
_STATEMENTS = {
    "CREATE": _CREATIONS,
    "ALTER": _ALTERATIONS,
    "INSERT": {"^AS SELECT": "There is no AS before the query of an INSERT.", "^VALUE (": "Write VALUES."},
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
        "^TRACE|PROFILE": "TRACE and PROFILE stand without EXPLAIN.",
        "EXPLAIN _ ^TREE|STEPS|MERMAID": "TREE, STEPS and MERMAID take no other option.",
    },
    "DROP": {"^,": "Drop one at a time."},
    "SHOW": {"CREATE ^VIEW": "SHOW CREATE TABLE shows views too.", "^PARTITION": "Write PARTITIONS."},
    "DESC": {"^TABLE": "Leave the word TABLE out."},
    "DESCRIBE": {"^TABLE": "Leave the word TABLE out."},
    "RENAME": {"^RENAME": "Write ALTER TABLE old_name RENAME TO new_name."},
    "COMPUTE": {"^COMPUTE": "Write ANALYZE TABLE name COMPUTE STATISTICS."},
    **{word: {f"^{word}": _NEEDLESS} for word in ("CACHE", "UNCACHE", "REFRESH", "INVALIDATE")},
}


def find_habit(tokens: list[HiveToken], failed: int) -> str | None:
    for habits in (_STATEMENTS.get(tokens[0].word, {}), _EXPRESSIONS, _QUERIES):
        for pattern, advice in habits.items():
            if _matches(pattern.split(), tokens, failed):
                return advice
    return None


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
