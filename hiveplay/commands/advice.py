"""Hints that need the whole session: a table in another database, a setting, SQL from another engine."""

from __future__ import annotations

import re
from textwrap import indent

from hiveplay.commands import dispatch
from hiveplay.commands.context import Context
from hiveplay.commands.rehearsal import rehearsing
from hiveplay.conf.secrets import masked
from hiveplay.errors import ArgumentError, HiveError, ParseError, SemanticError
from hiveplay.syntax.parser import parse_statement
from hiveplay.syntax.quoting import quoted_if_needed

#: Hive's errors for a function that it lacks, or that takes other arguments.
_FUNCTION_ERRORS = (10011, 10014, 10015, 10016)
#: Other engines' functions, for which the nearest name in Hive means something else.
_FALSE_FRIENDS = {
    "ifnull": "Write nvl(a, b).",
    "date_trunc": "Write trunc(day, 'MM'), with 'YY', 'Q' or 'MM', or floor(moment TO DAY).",
    "median": "Write percentile(n, 0.5) for integers, or percentile_approx(x, 0.5).",
    "explode_outer": "Write FROM … LATERAL VIEW OUTER explode(a) t AS x.",
    **dict.fromkeys(("now", "getdate", "sysdate"), "Write current_timestamp."),
    **dict.fromkeys(("curdate", "today"), "Write current_date."),
    **dict.fromkeys(
        ("group_concat", "string_agg", "listagg", "wm_concat"), "Write concat_ws(',', collect_list(a))."
    ),
}
_ACCESS = "Write s.name for a struct, m['key'] for a map, a[0] for an array, and get_json_object for JSON."
_BY_POSITION = re.compile(r"\bgroup\s+by\s+\d+(?![\w.])", re.IGNORECASE)
_POSITION_ALIAS = "hive.groupby.position.alias"


def advise(error: HiveError, sql: str, context: Context) -> None:
    """Give the error of the statement `sql` a better hint, if there is one."""
    code = error.code if isinstance(error, SemanticError) else None
    is_unexplained = isinstance(error, ParseError) and not error.is_explained
    is_guess = not error.hint or error.hint.startswith("Did you mean")
    if code == 10001 and error.span:
        error.hint = _other_databases(error.span.text, context) or error.hint
    elif code == 10004 and is_guess and error.span and _is_alias(error.span.text, sql):
        error.hint = (
            "Of its own query, only HAVING and ORDER BY know an alias of the select list."
            " Repeat its expression here, or use it in an outer query."
        )
    elif code in (10033, 10042):
        error.hint = error.hint or _ACCESS
    elif code == 10025 and _BY_POSITION.search(sql) and not context.settings.flag(_POSITION_ALIAS):
        error.hint = f"In GROUP BY a number is a constant. Name the key, or SET {_POSITION_ALIAS}=true."
    elif is_unexplained or code in _FUNCTION_ERRORS or isinstance(error, ArgumentError):
        name = error.span.text.lower() if error.span and code == 10011 else ""
        error.hint = _translation(sql, context) or _foreign_function(name) or error.hint


def _foreign_function(name: str) -> str | None:
    from hiveplay.syntax.translation import is_foreign_function

    if name in _FALSE_FRIENDS or not is_foreign_function(name):
        return _FALSE_FRIENDS.get(name)
    return f"{name} is another engine's function. SHOW FUNCTIONS lists those of Hive 3.1."


def _is_alias(name: str, sql: str) -> bool:
    alias = rf"(?:\b(?:as|end)\s+|\)\s*){re.escape(name)}\s*(?:,|\bfrom\b)"
    return bool(re.search(alias, sql, re.IGNORECASE))


def _other_databases(written: str, context: Context) -> str | None:
    name = written.replace("`", "").rpartition(".")[2].strip().lower()
    warehouse = context.warehouse
    found = [database for database in warehouse.database_names() if warehouse.find_table(database, name)]
    if not found:
        return None
    full_names = " or ".join([f"{quoted_if_needed(database)}.{quoted_if_needed(name)}" for database in found])
    return f"{name} is in the database{'s' * (len(found) > 1)} {', '.join(found)}. Write {full_names}."


def _translation(sql: str, context: Context) -> str | None:
    from hiveplay.syntax.translation import translations

    for hiveql, engines in translations(sql):
        if _would_run(hiveql, context):
            source = f"If this is {' or '.join(engines)}, in" if engines else "In"
            return f"{source} HiveQL it is:\n{indent(masked(hiveql, context.settings), '  ')}"
    return None


def _would_run(sql: str, context: Context) -> bool:
    try:
        with rehearsing(context) as rehearsal:
            dispatch.run(parse_statement(sql), rehearsal)
    except (HiveError, RecursionError):
        return False
    return True
