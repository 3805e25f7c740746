"""Choosing a statement's reader by its first words."""

from __future__ import annotations

from collections.abc import Callable

from hiveplay.syntax import statements
from hiveplay.syntax.ddl import alter, clauses, create, data, show
from hiveplay.syntax.dialect.queries import QUERY_STARTS, QueryParser
from hiveplay.syntax.lowering.queries import Lowering
from hiveplay.syntax.statements import ExplainOption, Statement

#: Valid statements that hiveplay does not run: each feature with the ways in which they start.
_UNSUPPORTED = {
    "UPDATE": ["UPDATE"],
    "DELETE": ["DELETE FROM"],
    "MERGE": ["MERGE INTO"],
    "EXPORT": ["EXPORT TABLE"],
    "IMPORT": ["IMPORT TABLE", "IMPORT EXTERNAL", "IMPORT FROM"],
    "replication": ["REPL DUMP", "REPL LOAD", "REPL STATUS"],
    "materialized views": [f"{verb} MATERIALIZED" for verb in ("CREATE", "ALTER", "DROP", "SHOW")],
    "locks": [
        "SHOW LOCKS",
        *[f"{verb} {kind}" for verb in ("LOCK", "UNLOCK") for kind in ("TABLE", "DATABASE", "SCHEMA")],
    ],
    "roles and privileges": [
        *["GRANT", "REVOKE", "CREATE ROLE", "DROP ROLE", "SET ROLE"],
        *["SHOW GRANT", "SHOW ROLE", "SHOW ROLES", "SHOW CURRENT ROLES", "SHOW PRINCIPALS"],
    ],
    "transactions": [
        *["START TRANSACTION", "COMMIT", "ROLLBACK", "SET AUTOCOMMIT"],
        *["ABORT TRANSACTIONS", "SHOW TRANSACTIONS", "SHOW COMPACTIONS"],
    ],
    "KILL QUERY": ["KILL QUERY"],
    "workload management": [
        *["SHOW RESOURCE", "ENABLE WORKLOAD", "DISABLE WORKLOAD", "REPLACE ACTIVE", "REPLACE RESOURCE"],
        *[
            f"{verb} {kind}"
            for verb in ("CREATE", "ALTER", "DROP")
            for kind in (
                "RESOURCE PLAN",
                "TRIGGER",
                "POOL",
                "USER MAPPING",
                "GROUP MAPPING",
                "APPLICATION MAPPING",
            )
        ],
    ],
}
_FEATURES = {start: feature for feature, starts in _UNSUPPORTED.items() for start in starts}

_OWN_EXPLAINS: dict[str, Callable[[Statement], Statement]] = {
    "TREE": statements.ExplainTree,
    "STEPS": statements.ExplainSteps,
    "MERMAID": statements.ExplainMermaid,
}


def read_statement(parser: QueryParser) -> Statement:
    if parser.accept("EXPLAIN"):
        return _explain(parser)
    if parser.accept("PROFILE"):
        return statements.Profile(_runnable(parser, "profile statement"))
    if parser.accept("TRACE"):
        on_result = parser.accept("RESULT", "WHERE")
        condition = clauses.expression(parser) if on_result or parser.accept("WHERE") else None
        return statements.Trace(_runnable(parser, "trace statement"), condition, on_result)
    return _runnable(parser, "")


def _explain(parser: QueryParser) -> Statement:
    if form := parser.accept_any(_OWN_EXPLAINS):
        return _OWN_EXPLAINS[form](_runnable(parser, "explain statement"))
    if parser.word == "REWRITE":
        clauses.unsupported(parser, "EXPLAIN REWRITE")
    options = set()
    while not parser.at("ANALYZE", "TABLE") and (word := parser.accept_any(ExplainOption.__members__)):
        options.add(ExplainOption[word])
        if word == "VECTORIZATION":
            parser.accept("ONLY")
            parser.accept_any(("SUMMARY", "OPERATOR", "EXPRESSION", "DETAIL"))
    return statements.Explain(_runnable(parser, "explain statement"), frozenset(options))


def _runnable(parser: QueryParser, context: str) -> Statement:
    if parser.word in QUERY_STARTS:
        query = parser.parse_query()
        # Hive finds every error of grammar before any of meaning, such as a number out of range.
        parser.finish()
        return Lowering().query(query)
    words = [parser.peek(distance).word for distance in range(3)]
    for length in (1, 2, 3):
        if feature := _FEATURES.get(" ".join(words[:length])):
            clauses.unsupported(parser, feature)
    return _READERS[parser.expect_any(_READERS, context)](parser)


def _reload(parser: QueryParser) -> Statement:
    parser.expect("FUNCTION")
    return statements.ReloadFunctions()


#: Each reader starts after its word.
_READERS: dict[str, Callable[[QueryParser], Statement]] = {
    "CREATE": create.create,
    "DROP": create.drop,
    "ALTER": alter.alter,
    "SHOW": show.show,
    "DESCRIBE": show.describe,
    "DESC": show.describe,
    "LOAD": data.load,
    "TRUNCATE": data.truncate,
    "MSCK": data.msck,
    "ANALYZE": data.analyze,
    "USE": lambda parser: statements.Use(parser.name("switch database statement")),
    "RELOAD": _reload,
}
