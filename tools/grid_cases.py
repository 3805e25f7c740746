"""The expressions that tools/grid.py tries: each function with every type in each argument's place."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import product

from grid_values import POOLS, SINGLE_ROWS, VALUES, operands

from hiveplay.errors import HiveError
from hiveplay.functions.definitions import Function, ScalarFunction
from hiveplay.functions.registry import builtins
from hiveplay.syntax import tree
from hiveplay.syntax.parser import parse_expression

KINDS = ("scalar", "pair", "aggregate", "window", "table")


@dataclass(frozen=True)
class Case:
    #: One of `KINDS`.
    kind: str
    #: "cast", "compare", "add" or a function's name.
    topic: str
    sql: str
    #: What follows the select list.
    clauses: str
    #: Cases share a statement only if they have the same clauses and the same batch.
    batch: str = ""


def _first(rows: int) -> str:
    return f"FROM edges WHERE n < {rows}"


ONE_ROW, EACH_VALUE = _first(1), _first(SINGLE_ROWS)
#: Each value alone, then in twos, then in fives, and then all together.
_GROUP = (
    f"CASE n DIV {SINGLE_ROWS} WHEN 0L THEN n WHEN 1L THEN 100 + n DIV 2 WHEN 2L THEN 200 + n DIV 5 "
    "ELSE 300 END"
)
_GROUPED = f"{_first(4 * SINGLE_ROWS)} GROUP BY {_GROUP}"

_LITERALS = [
    *("0", "-1", "3Y", "3000000000", "-2.50", "1.5D"),
    *("''", "'a'", "'12'", "'中文😀'", "'2023-02-30'", "true"),
]
_CAST_TARGETS = [type for type, _ in POOLS.values() if "<" not in type]
_CAST_TARGETS += ["char(2)", "varchar(2)", "decimal(3,3)"]
_NUMBERS = {"tinyint", "smallint", "int", "bigint", "float", "double", "money", "wide", "whole"}
_TIMES = {"date", "timestamp", "months", "seconds"}

#: Their size follows from a number, which must therefore stay small.
_GROWING = {"repeat", "space", "lpad", "rpad", "format_number", "round", "bround"}
_LARGE = {"bigint", "float", "double", "money", "wide", "whole", "digits", "timestamp", "3000000000"}

#: The calls of scalar functions whose examples do not serve. `{}` stands for the argument that varies.
_SCALAR_FORMS = {
    "current_database": ["current_database()"],
    "current_date": ["current_date = to_date(current_timestamp)"],
    "current_timestamp": ["current_timestamp = current_timestamp()"],
    "current_user": ["current_user() IS NULL"],
    "logged_in_user": ["logged_in_user()"],
    "uuid": ["length(uuid())"],
    "in_file": ["in_file({}, '${{hiveconf:edges}}')"],
    "internal_interval": ["INTERVAL ({}) DAY", "INTERVAL ({}) YEAR"],
    "sq_count_check": ["sq_count_check(x_int % 2L)"],
    "cardinality_violation": ["if(n < 0, cardinality_violation(n), 0)"],
    "grouping": [],
}
_OF_ONE = ["count", "sum", "avg", "min", "max", "collect_list", "collect_set"]
_OF_ONE += ["variance", "var_samp", "std", "stddev_samp"]
_OF_TWO = ["covar_pop", "covar_samp", "corr", "regr_slope", "regr_intercept", "regr_r2", "regr_count"]
_OF_TWO += ["regr_avgx", "regr_avgy", "regr_sxx", "regr_sxy", "regr_syy"]
_AGGREGATE_FORMS = [
    *[f"{name}({{}})" for name in _OF_ONE],
    *[f"{name}({pair})" for name in _OF_TWO for pair in ("{}, x_int", "n, {}")],
    *("percentile({}, 0.5)", "percentile({}, array(0, 0.25, 1))", "histogram_numeric({}, 3)"),
    *("percentile_approx({}, 0.5)", "percentile_approx({}, array(0.1, 0.9), 3)"),
    *("ngrams({}, 1, 2)", "context_ngrams({}, array(string(NULL)), 2)"),
]
#: Here `{}` is a parameter, which is the same in all rows.
_PARAMETER_FORMS = [
    *("percentile(n, {})", "percentile_approx(n, {})", "percentile_approx(n, 0.5, {})"),
    *("histogram_numeric(n, {})", "ngrams(split(x_text, ','), {}, 2)", "ngrams(split(x_text, ','), 1, {})"),
]
_SINGLE_FORMS = ["var_pop(x_money)", "stddev(x_money)", "stddev_pop(x_money)"]
_SINGLE_FORMS += ["compute_stats(x_int, 'hll').numdistinctvalues"]
_FRAMES = ["", "ROWS BETWEEN 1 PRECEDING AND 1 FOLLOWING"]
_TABLE_FORMS = [
    *("explode({})", "explode(array({}, NULL))", "explode(map('k', {}))", "posexplode({})"),
    *("inline({})", "inline(array(struct(n, {})))", "stack({}, n, n)", "stack(2, {}, n, NULL, n)"),
    *("json_tuple({}, 'a')", """json_tuple('{{"a":1,"12":[1.10],"":null}}', {})"""),
    *("parse_url_tuple({}, 'HOST')", "parse_url_tuple('http://h/p?a=1', 'QUERY:a', {})"),
    *("replicate_rows(2L, {})", "replicate_rows({} % 3, n)"),
]


def all_cases() -> list[Case]:
    makers = (_scalar_cases, _pair_cases, _aggregate_cases, _window_cases, _table_cases)
    return list(dict.fromkeys(_set_apart(case) for make in makers for case in make()))


def _set_apart(case: Case) -> Case:
    """Where a table is made to learn the types, one that no table can hold must not hide the others."""
    is_unstorable = case.kind in ("aggregate", "window") and re.search("NULL|INTERVAL|TIMESTAMP '", case.sql)
    return replace(case, batch=f"{case.batch} apart") if is_unstorable else case


def uncovered(cases: Iterable[Case]) -> list[str]:
    """Return the names of the functions that hiveplay supports and no case is about."""
    topics = {case.topic for case in cases}
    return [
        name
        for name, function in builtins().items()
        if name not in topics and not function.doc.startswith("Unsupported")
    ]


def _name(form: str) -> str:
    return form.partition("(")[0]


def _columns(form: str) -> list[str]:
    return [form.format(operand) for operand in operands("x").values()]


def _constants(form: str) -> list[str]:
    return [form.format(literal) for literal in ("NULL", *_LITERALS)]


def _miscounted(name: str, arguments: list[str]) -> list[str]:
    """Return the call with no argument, with one too few, and with one more."""
    counts = ([], arguments[:-1], [*arguments, *(arguments[-1:] or ["1"])])
    return [f"{name}({', '.join(each)})" for each in counts]


def _call(sql: str) -> tree.Call:
    call = parse_expression(sql)
    assert isinstance(call, tree.Call), sql
    return call


def _miscounted_form(form: str) -> list[str]:
    return _miscounted(_name(form), [argument.span.text for argument in _call(form.format("n")).arguments])


def _pair_cases() -> Iterator[Case]:
    xs, ys = operands("x"), operands("y")
    for x, target in product(xs.values(), _CAST_TARGETS):
        yield Case("pair", "cast", f"CAST({x} AS {target})", EACH_VALUE)
    for (left, x), (right, y) in product(xs.items(), ys.items()):
        clauses = _first(SINGLE_ROWS * len(VALUES.get(right, VALUES["tinyint"])))
        forms = [("compare", "{} = {}"), ("compare", "{} < {}"), ("add", "{} + {}")]
        forms.append(("coalesce", "coalesce({}, {})"))
        if {left, right} <= {*_NUMBERS, "digits", "null"}:
            forms += [(symbol, f"{{}} {symbol} {{}}") for symbol in "-*/%"] + [("pmod", "pmod({}, {})")]
        if {left, right} <= _TIMES:
            forms.append(("-", "{} - {}"))
        for topic, form in forms:
            yield Case("pair", topic, form.format(x, y), clauses)


def _scalar_cases() -> Iterator[Case]:
    for name, function in sorted(builtins().items()):
        if name in _SCALAR_FORMS:
            for form in _SCALAR_FORMS[name]:
                yield from (Case("scalar", name, sql, EACH_VALUE) for sql in _columns(form))
        elif isinstance(function, ScalarFunction):
            calls = _example_calls(function)
            for call in calls if name == function.name else ():
                yield from _varied(name, call)
            # Whatever its example calls it, a function is also tried under each of its own names.
            for call in calls[:1]:
                arguments = [argument.span.text or "false" for argument in call.arguments]
                for sql in (f"`{name}`({', '.join(arguments)})", *_miscounted(f"`{name}`", arguments)):
                    # Without arguments, these two give another value each time.
                    suffix = " IS NULL" * (sql in ("`rand`()", "`unix_timestamp`()"))
                    yield Case("scalar", name, sql + suffix, ONE_ROW)


def _varied(name: str, call: tree.Call) -> Iterator[Case]:
    """Put every pool and literal in each argument's place."""
    for place, argument in enumerate(call.arguments):
        start, end = argument.span.start, argument.span.end
        if start >= end or (name == "between" and place == 0):
            continue
        before, after = call.span.source[call.span.start : start], call.span.source[end : call.span.end]
        left_out = _LARGE if name in _GROWING and (place == 1 or name == "space") else set()
        for pool, operand in operands("x").items():
            if pool not in left_out:
                yield Case("scalar", name, f"{before}{operand}{after}", EACH_VALUE)
        for literal in _LITERALS:
            if literal not in left_out:
                yield Case("scalar", name, f"{before}({literal}){after}", ONE_ROW)


def _example_calls(function: Function) -> list[tree.Call]:
    """Return the first call with each number of arguments, under any of the function's names."""
    calls: dict[int, tree.Call] = {}
    for columns in re.findall(r"^> SELECT (.*);$", function.doc, re.MULTILINE):
        try:
            pending = list(_call(f"struct({columns})").arguments)
        except HiveError:
            continue
        for node in pending:
            if isinstance(node, tree.Call):
                if (called := builtins().get(node.name)) and called.bind is function.bind:
                    calls.setdefault(len(node.arguments), node)
                pending += node.arguments
            elif isinstance(node, tree.Cast):
                pending.append(node.operand)
    return list(calls.values())


def _aggregate_cases() -> Iterator[Case]:
    for form in _AGGREGATE_FORMS:
        for sql in (*_columns(form), *_miscounted_form(form)):
            yield Case("aggregate", _name(form), sql, _GROUPED)
        for operand in ("x_int", "x_money", "x_texts"):
            yield Case("aggregate", _name(form), form.format(operand), _first(0))
    for form in [*_PARAMETER_FORMS, *[f"{name}({{}})" for name in _OF_ONE]]:
        yield from (Case("aggregate", _name(form), sql, _GROUPED) for sql in _constants(form))
    for sql in _SINGLE_FORMS:
        yield Case("aggregate", _name(sql), sql, _GROUPED)
    for name in ("count", "sum", "avg"):
        for sql in _columns(f"{name}(DISTINCT {{}})"):
            yield Case("aggregate", name, sql, _GROUPED, batch=sql.partition(" ")[2])
    for column in ("x_int", "x_text", "x_date"):
        yield Case("aggregate", "grouping", f"grouping({column})", f"{EACH_VALUE} GROUP BY ROLLUP ({column})")


def _window_cases() -> Iterator[Case]:
    """The cases of a batch sort alike, and so share a job."""

    def over(calls: Iterable[str], window: str, frame: str = "") -> Iterator[Case]:
        for sql in calls:
            yield Case("window", _name(sql), f"{sql} OVER ({window} {frame})", EACH_VALUE, batch=window)

    in_fives = "PARTITION BY n DIV 5 ORDER BY n"
    ends = [f"{end}_value({{}}{skip})" for end in ("first", "last") for skip in ("", ", true")]
    for form, frame in product([*[f"{name}({{}})" for name in _OF_ONE], *ends], _FRAMES):
        yield from over(_columns(form), in_fives, frame)
    for form in _AGGREGATE_FORMS[len(_OF_ONE) :]:
        yield from over([form.format("x_money"), form.format("x_smallint")], in_fives)
    for form in ("lag({})", "lead({}, 2)", "lag(x_int, 1, {})", "lead(x_text, 1, {})"):
        yield from over([*_columns(form), *_miscounted_form(form)], in_fives)
    for form in ("ntile({})", "lag(n, {})", "lead(x_money, 1, {})", "first_value(x_int, {})"):
        yield from over([*_constants(form), *_miscounted_form(form)], in_fives)
    for key in operands("x").values():
        yield from over(["rank()", "dense_rank()", "percent_rank()", "cume_dist()"], f"ORDER BY {key}")
        yield from over(["sum(n)"], f"ORDER BY {key}", "RANGE BETWEEN 1 PRECEDING AND 2 FOLLOWING")
        yield from over(["row_number()", "ntile(4)"], f"ORDER BY {key} DESC, n")
        yield from over(["count(*)"], f"PARTITION BY {key}")


def _table_cases() -> Iterator[Case]:
    for form in _TABLE_FORMS:
        for sql in (*_columns(form), *_miscounted_form(form)):
            yield Case("table", _name(form), sql, EACH_VALUE, batch=sql)
