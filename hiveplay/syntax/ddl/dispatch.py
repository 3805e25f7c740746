"""Choosing the reader of a statement that is no query, by its first words."""

from __future__ import annotations

from collections.abc import Callable

from hiveplay.syntax import statements
from hiveplay.syntax.ddl import alter, clauses, create, data, row_changes, show
from hiveplay.syntax.dialect.queries import QueryParser
from hiveplay.syntax.tree import Statement

#: Valid statements that hiveplay does not run: each feature with the ways in which they start.
_UNSUPPORTED = {
    "replication": ["REPL DUMP", "REPL LOAD", "REPL STATUS"],
    "locks": [f"{verb} {kind}" for verb in ("LOCK", "UNLOCK") for kind in ("TABLE", "DATABASE", "SCHEMA")],
    "roles and privileges": [
        *["GRANT", "REVOKE", "CREATE ROLE", "DROP ROLE", "SET ROLE"],
        *["SHOW GRANT", "SHOW ROLE", "SHOW ROLES", "SHOW CURRENT ROLES", "SHOW PRINCIPALS"],
    ],
    "transactions of several statements": ["START TRANSACTION", "COMMIT", "ROLLBACK", "SET AUTOCOMMIT"],
    "ABORT TRANSACTIONS": ["ABORT TRANSACTIONS"],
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


def read_command(parser: QueryParser, context: str) -> Statement:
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
    "UPDATE": row_changes.update,
    "DELETE": row_changes.delete,
    "MERGE": row_changes.merge,
    "LOAD": data.load,
    "EXPORT": data.export,
    "IMPORT": data.import_,
    "TRUNCATE": data.truncate,
    "MSCK": data.msck,
    "ANALYZE": data.analyze,
    "USE": lambda parser: statements.Use(parser.name("switch database statement")),
    "RELOAD": _reload,
}
