"""What each operator is called, and what it does, in a few words and the user's names."""

from __future__ import annotations

from collections.abc import Sequence

from hiveplay.explain.hive_description import operator_name
from hiveplay.explain.wording import counted, labels, listed, one_line, plain, sql
from hiveplay.plan import marks
from hiveplay.plan import operators as ops
from hiveplay.plan.expressions import Expression, conjuncts
from hiveplay.plan.flow import operator_order
from hiveplay.plan.operators import JoinType, Operator
from hiveplay.plan.origins import Clause

_JOINS = {
    JoinType.INNER: "JOIN",
    JoinType.LEFT: "LEFT JOIN",
    JoinType.RIGHT: "RIGHT JOIN",
    JoinType.FULL: "FULL JOIN",
    JoinType.SEMI: "LEFT SEMI JOIN",
    JoinType.UNIQUE: "UNIQUEJOIN",
}


def title(operator: Operator) -> str:
    """Return the operator's name in Hive's plans, less the word "Operator"."""
    return operator_name(operator).removesuffix(" Operator")


def join_clause(condition: ops.JoinCondition) -> str:
    """Return the words in the SQL that a join stands for: "LEFT JOIN", "NOT IN"."""
    origin = condition.origin
    return str(origin) if origin and not origin.clause.is_written_join else _JOINS[condition.type]


def scan_name(scan: ops.TableScan) -> str:
    if scan.table is None:
        return "(no table)"
    aliases = ", ".join(dict.fromkeys([scan.alias, *scan.other_aliases]))
    return plain(scan.table.name if aliases == scan.table.name else f"{scan.table.name} ({aliases})")


def input_name(operator: Operator) -> str:
    """Name an operator's rows after the tables that they come from."""
    scans = [above for above in operator_order([operator]) if isinstance(above, ops.TableScan)]
    names = list(dict.fromkeys([scan_name(scan) if scan.table else "the subquery" for scan in scans]))
    return " + ".join(names) if len(names) < 3 else f"the join of {listed(names, most=2)}"


def sink_name(sink: Operator) -> str:
    """Return "result", "table t", "the UPDATE of t" or "directory '/x'"."""
    match sink:
        case ops.FileSink(destination=ops.ToTable(is_cardinality_check=True)):
            return "the cardinality violations"
        case ops.FileSink(destination=ops.ToTable(table, write_type=kind)) if kind:
            preposition = {"INSERT": "into", "UPDATE": "of", "DELETE": "from"}[kind.value]
            return f"the {kind.value} {preposition} {plain(table.name)}"
        case ops.FileSink(destination=ops.ToTable(table)):
            return f"table {plain(table.name)}"
        case ops.FileSink(destination=ops.ToDirectory(path)):
            return f"directory '{plain(path)}'"
    return "result"


def _written(expressions: Sequence[Expression], source: Operator) -> list[str]:
    names = labels(source)
    return [sql(expression, names) for expression in expressions]


def _sorting(keys: Sequence[Expression], orders: Sequence[ops.Order], source: Operator) -> list[str]:
    pairs = zip(_written(keys, source), orders, strict=True)
    return [f"{key} DESC" if order.descending else key for key, order in pairs]


def shuffle_keys(sink: ops.ReduceSink) -> str:
    """Say where a shuffle sends its rows, and in which order."""
    spread = _written(sink.partition_by, sink.parent)
    order = _sorting(sink.keys, sink.orders, sink.parent)
    is_spread = any(key.column_names or not key.is_deterministic for key in sink.partition_by)
    if is_spread:
        parts = [f"by {', '.join(spread)}"]
    else:
        parts = ["to one reducer" if sink.reducers == 1 or spread or not order else "to any reducer"]
    if order := [key for key in order if key not in spread]:
        parts.append(f"sorted by {', '.join(order)}")
    return ", ".join(parts)


def movement(operator: Operator) -> str | None:
    """Return "shuffle" or "broadcast", if that is what the operator does with its rows."""
    match operator:
        case ops.HashTableSink() | ops.ReduceSink(children=[ops.MapJoin()]):
            return "broadcast"
        case ops.ReduceSink(is_in_place=False, is_forwarding=False):
            return "shuffle"
    return None


def _output(sink: ops.ReduceSink) -> str:
    keys = ", ".join(_written(sink.keys, sink.parent))
    if movement(sink) == "broadcast":
        return f"broadcast, keyed by {keys}" if keys else "broadcast"
    return shuffle_keys(sink) if movement(sink) else f"no shuffle: already spread and sorted by {keys}"


def join_keys(join: ops.Join, tag: int) -> list[str]:
    sink = join.parents[tag]
    if isinstance(sink, ops.ReduceSink):
        return _written(sink.keys[: len(join.keys[tag])], sink.parent)
    return _written(join.keys[tag], sink)


def _join(join: ops.Join) -> str:
    parts = []
    for number, condition in enumerate(join.conditions):
        pairs = zip(join_keys(join, condition.left), join_keys(join, condition.right), strict=True)
        tests = [
            f"{a} {'<=>' if safe else '='} {b}" for (a, b), safe in zip(pairs, join.null_safe, strict=False)
        ]
        for parent, filters in zip(join.parents, join.filters, strict=False):
            tests += _written([test for index, test in filters if index == number], parent)
        if condition is join.conditions[-1]:
            tests += _written(join.residual, join)
        parts.append(f"{join_clause(condition)} {'ON ' + ' AND '.join(tests) if tests else 'of all pairs'}")
    return "; ".join([part.removeprefix("JOIN ") for part in parts])


def _filter(where: ops.Filter) -> str:
    """Write the predicate as it runs, but a test on a subquery as the user wrote it."""
    tests, names = conjuncts(where.predicate), labels(where.parent)
    written = [_as_written(test) for test in tests]
    if not any(written):
        return sql(where.predicate, names)
    return " AND ".join([text or f"({sql(test, names)})" for text, test in zip(written, tests, strict=True)])


def _as_written(test: Expression) -> str | None:
    if not (test.origin and test.origin.span):
        return None
    text = one_line(test.origin.span.text)
    if marks.checks_scalar_subquery(test) and test.origin.clause is Clause.SUBQUERY:
        return f"{text} has at most one row"
    # The NOT in front of EXISTS lies outside the subquery's span.
    return (
        f"{'NOT ' * (test.origin.clause is Clause.NOT_EXISTS)}{text}" if marks.subquery_marks(test) else None
    )


def _scan(scan: ops.TableScan) -> str:
    if scan.table and scan.pruned:
        partitions = counted(len(scan.inputs) + len(scan.pruned), "partition")
        return f"{scan_name(scan)}, {len(scan.inputs):,} of {partitions}"
    return scan_name(scan)


def _group_by(group: ops.GroupBy) -> str:
    keys = _written(
        [key for i, key in enumerate(group.keys) if i != group.grouping_id_position], group.parent
    )
    results = list(labels(group).values())[len(group.schema) - len(group.aggregations) :]
    parts = [", ".join(results), f"by {', '.join(keys)}" if keys else ""]
    if group.grouping_sets:
        parts.append(f"in {counted(len(group.grouping_sets), 'grouping set')}")
    is_partial = group.mode not in (
        ops.GroupByMode.MERGE_PARTIAL,
        ops.GroupByMode.FINAL,
        ops.GroupByMode.COMPLETE,
    )
    return " ".join([part for part in ["partial" * is_partial, *parts] if part])


def _window(window: ops.PTF) -> str:
    calls = [f"{call.function.name}({', '.join(_arguments(call, window.parent))})" for call in window.calls]
    keys = _written([key for key in window.partition_by if key.column_names], window.parent)
    return ", ".join(calls) + (f" within {', '.join(keys)}" if keys else "")


def _arguments(call: ops.WindowCall, source: Operator) -> list[str]:
    return [] if getattr(call.function, "ranks", False) else _written(call.arguments, source)


def _sink(sink: ops.FileSink) -> str:
    if isinstance(sink.destination, ops.ToNextStage):
        return "for the next stage"
    if isinstance(sink.destination, ops.ToTable) and sink.destination.write_type:
        return f"for {sink_name(sink)}"
    if isinstance(sink.destination, ops.ToStatistics):
        return f"into the statistics of {plain(sink.destination.write.table.name)}"
    return "" if isinstance(sink.destination, ops.ToResult) else f"into {sink_name(sink)}"


def detail(operator: Operator) -> str:
    match operator:
        case ops.TableScan():
            return _scan(operator)
        case ops.IntermediateScan():
            return "what the earlier stage wrote"
        case ops.Filter():
            return _filter(operator)
        case ops.Select(expressions=expressions):
            return ", ".join(_written(expressions, operator.parent)) or "no columns"
        case ops.GroupBy():
            return _group_by(operator)
        case ops.ReduceSink():
            return _output(operator)
        case ops.Join():
            return _join(operator)
        case ops.PruningEvent(target=target, key=key):
            return f"for {sql(key, labels(target))} of {scan_name(target)}"
        case ops.Limit(count=count, offset=offset):
            return f"{count:,} after skipping {offset:,}" if offset else f"{count:,}"
        case ops.UDTF(function=function, outer=outer):
            return f"{'OUTER ' * outer}{plain(function.name)} → {', '.join(labels(operator).values())}"
        case ops.PTF():
            return _window(operator)
        case ops.Script(command=command):
            return one_line(command)
        case ops.FileSink():
            return _sink(operator)
    return ""
