"""Why Hive cannot vectorise an operator, in the words of EXPLAIN VECTORIZATION and in Hive's order."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from hiveplay.catalog.storage import PARQUET_INPUT
from hiveplay.datatypes.types import HiveType, StructType
from hiveplay.plan import operators as op
from hiveplay.plan.evaluation import as_argument
from hiveplay.plan.expressions import Call, Column, Constant, Expression
from hiveplay.planner.calls import COMPARISONS, inner_types, is_call

#: The operators that have a vectorised form, as Hive's reasons call them.
_KINDS = {
    op.Filter: "FILTER",
    op.Select: "SELECT",
    op.GroupBy: "GROUPBY",
    op.ReduceSink: "REDUCESINK",
    op.MapJoin: "MAPJOIN",
    op.PTF: "PTF",
    op.Limit: "LIMIT",
    op.FileSink: "FILESINK",
    op.PruningEvent: "EVENT",
}
_UNSUPPORTED = {
    op.Union: "Union (UNION)",
    op.Forward: "Forward (FORWARD)",
    op.LateralViewForward: "Lateral View Forward (LATERALVIEWFORWARD)",
    op.UDTF: "UDTF Operator (UDTF)",
    op.Script: "Transform Operator (SCRIPT)",
}
_VARIANCES = ("std", "stddev", "stddev_pop", "stddev_samp", "var_pop", "var_samp", "variance")
_AGGREGATES = ("avg", "count", "max", "min", "sum", *_VARIANCES)
_RANKS = ("dense_rank", "rank", "row_number")
_WINDOW_FUNCTIONS = sorted(["avg", "count", "first_value", "last_value", "max", "min", "sum", *_RANKS])
#: The kind of column vector that holds a type, where that is not the type's name.
_VECTORS = {
    **dict.fromkeys(
        ["boolean", "tinyint", "smallint", "int", "bigint", "date", "interval_year_month"], "LONG"
    ),
    **dict.fromkeys(["string", "char", "varchar", "binary"], "BYTES"),
    "float": "DOUBLE",
    "array": "LIST",
    "uniontype": "UNION",
}
#: The functions that may have a NULL among their arguments. As a filter, a two-way choice may not.
_TAKE_NULL = ("if", "when", "case", "coalesce", "nvl", "array", "map", "struct", "named_struct", *COMPARISONS)


def obstacles(operator: op.Operator) -> Iterator[str]:
    if isinstance(operator, op.TableScan | op.IntermediateScan):
        yield from _in_scan(operator)
        return
    if not (kind := _KINDS.get(type(operator))):
        yield f"{_UNSUPPORTED[type(operator)]} not supported"
        return
    if isinstance(operator, op.GroupBy) and _ends_distinct(operator):
        yield f"{kind} operator: DISTINCT not supported"
    for title, problem in _in_expressions(operator):
        yield f"{title} expression for {kind} operator: {problem}"
    for problem in _in_building(operator):
        yield f"{kind} operator: {problem}"


def computed_by(operator: op.Operator) -> list[tuple[str, Expression]]:
    """Return the operator's expressions, each under the title that Hive's reasons give it."""
    titled: list[tuple[str, Sequence[Expression]]] = []
    match operator:
        case op.Filter():
            titled = [("Predicate", [operator.predicate])]
        case op.Select():
            titled = [("Select", operator.expressions)]
        case op.ReduceSink():
            titled = [
                ("Key", operator.keys),
                ("Partition", operator.partition_by),
                ("Value", operator.values),
            ]
        case op.GroupBy():
            titled = [("Key", operator.keys)]
            for each in operator.aggregations:
                titled.append((f"Aggregation Function UDF {_name(each)} parameter", each.arguments))
        case op.MapJoin(big=big):
            titled = [
                ("Filter", [test for _, test in operator.filters[big]]),
                ("Key", operator.keys[big]),
                ("Value", [value for tag, value in operator.outputs if tag == big]),
                ("Small Table", [value for tag, value in operator.outputs if tag != big]),
            ]
    return [(title, expression) for title, expressions in titled for expression in expressions]


def has_simple_vector(type: HiveType) -> bool:
    return _vector(type) in ("LONG", "DOUBLE", "BYTES") and type.name not in ("date", "interval_year_month")


def _name(aggregation: op.Aggregation) -> str:
    return aggregation.function.shown_name


def _vector(type: HiveType) -> str:
    return _VECTORS.get(type.name, type.name.upper())


def _in_scan(scan: op.Operator) -> Iterator[str]:
    if not isinstance(scan, op.TableScan):
        # An earlier stage's file has at least one column, and its names are in lower case.
        failure = "Could not enable vectorization due to partition column"
        if not scan.schema:
            yield f"{failure} names size 1 is greater than the number of table column names size 0"
        for name in [name for name in scan.names if name != name.lower()]:
            yield f"{failure} name {name.lower()} does not match table column name {name}"
        return
    table = scan.table
    columns = table.columns if table and table.storage.input_format == PARQUET_INPUT else ()
    if any(not inner.is_primitive for field in columns for inner in inner_types(field.type)):
        yield "Row deserialization of vectorized input format not supported"


def _ends_distinct(group: op.GroupBy) -> bool:
    """Whether it works out a DISTINCT aggregate, or adds up the results of a skewed one."""
    if group.mode is op.GroupByMode.FINAL and isinstance(earlier := group.parent.parent, op.GroupBy):
        group = earlier
    return group.mode is not op.GroupByMode.HASH and any(each.distinct for each in group.aggregations)


def _in_expressions(operator: op.Operator) -> Iterator[tuple[str, str]]:
    for aggregation in operator.aggregations if isinstance(operator, op.GroupBy) else ():
        if _name(aggregation) not in _AGGREGATES:
            yield "Aggregation Function", f"UDF {_name(aggregation)} not supported"
        if aggregation.distinct:
            yield "Aggregation Function", "DISTINCT not supported"
    for title, expression in computed_by(operator):
        if expression.type.name == "void" and title not in ("Select", "Predicate", "Filter"):
            yield title, "Vectorizing data type void not supported when mode = PROJECTION"
        if title == "Key" and isinstance(operator, op.GroupBy) and not expression.type.is_primitive:
            yield title, f"Vectorizing complex type {_vector(expression.type)} not supported"
        for part in expression.walk():
            if isinstance(part, Column) and part.name in (op.BLOCK_OFFSET, op.INPUT_FILE_NAME):
                yield title, f"Virtual column {part.name} is not supported"
            if is_call(part, "in") and isinstance(struct := part.operands[0].type, StructType):
                for field in [field for field in struct.fields if not has_simple_vector(field.type)]:
                    yield title, f"Cannot vectorize struct field {field.name} of type {field.type}"


def _is_null(expression: Expression) -> bool:
    return expression.type.name == "void" or (isinstance(expression, Constant) and expression.value is None)


def _in_building(operator: op.Operator) -> Iterator[str]:
    """Yield what Hive finds only when it builds the vectorised operator."""
    if isinstance(operator, op.MapJoin) and operator.residual:
        yield "Non-equi joins not supported"
    if isinstance(operator, op.PTF):
        yield from _in_window(operator)
    for aggregation in operator.aggregations if isinstance(operator, op.GroupBy) else ():
        yield from _in_aggregation(aggregation)
    tests = [operator.predicate] if isinstance(operator, op.Filter) else []
    for test in tests:
        tests += test.operands if is_call(test, "and", "or") else []
    for _, expression in computed_by(operator):
        if isinstance(expression, Constant) and not expression.type.is_primitive:
            yield f"No vector argument type for type name {expression.type}"
        for part in expression.walk():
            is_choice = is_call(part, "if", "when") and len(part.operands) <= 3
            takes_null = is_call(part, *_TAKE_NULL) and not (is_choice and part in tests)
            if isinstance(part, Call) and not takes_null and any(map(_is_null, part.operands)):
                yield "Unexpected hive type name void"
            if is_call(part, "in") and not all(each.is_constant for each in part.operands[1:]):
                yield "Vectorizing IN expression only supported for constant values"


def _in_aggregation(aggregation: op.Aggregation) -> Iterator[str]:
    name, arguments = _name(aggregation), aggregation.arguments
    if len(arguments) > 1:
        yield f"Aggregations with > 1 parameter are not supported {name}"
    if name == "count" or not arguments:
        return
    given, is_last = arguments[0].type, not aggregation.gives_partial
    if name in ("min", "max"):
        is_supported = given.is_primitive
    elif aggregation.takes_partial:
        is_supported = not (name in _VARIANCES and is_last)
    else:
        is_supported = _vector(given) != "BYTES"
    if not is_supported:
        result = aggregation.bound.returns if is_last else aggregation.bound.partial_type
        mode = [["PARTIAL1", "COMPLETE"], ["PARTIAL2", "FINAL"]][aggregation.takes_partial][is_last]
        yield (
            f'Vector aggregation : "{name}" for input type: "{_vector(given)}" and output type: '
            f'"{_vector(result)}" and mode: {mode} not supported for evaluator {_evaluator(aggregation)}'
        )


def _evaluator(aggregation: op.Aggregation) -> str:
    """Return the Java class. Over a window, plans name the same one or one derived from it."""
    named = aggregation.function.evaluator
    return (
        named([as_argument(each) for each in aggregation.arguments]) if named else aggregation.function.name
    )


def _in_window(ptf: op.PTF) -> Iterator[str]:
    select = ptf.parent if isinstance(ptf.parent, op.Select) else None
    if not isinstance((select or ptf).parent, op.ReduceSink):
        yield "Only PTF directly under reduce-shuffle is supported"
    if select and any(each.type.is_text and not isinstance(each, Column) for each in select.expressions):
        yield "exception: type expected at the position 0 of 'bytes'"
    for slot in [slot for slot in ptf.schema if not slot.type.is_primitive or slot.type.name == "void"]:
        yield f"Data type {slot.type} of column {slot.name} not supported"
    for call in ptf.calls:
        name, frame = call.function.name, call.frame
        where = f"in argument expression of aggregation function {name}"
        if name not in _WINDOW_FUNCTIONS:
            name = call.name.rpartition("_window_")[0]
            yield f"{name} not in supported functions [{', '.join(_WINDOW_FUNCTIONS)}]"
        if frame.start is not None:
            yield f"{name} only UNBOUNDED start frame is supported"
        if frame.is_range and frame.end != 0:
            yield f"{name} only CURRENT ROW end frame is supported for RANGE"
        if not frame.is_range and frame.end is not None:
            yield f"{name} UNBOUNDED end frame is not supported for ROWS window type"
        if len(call.arguments) > 1:
            yield f"More than 1 argument expression of aggregation function {name}"
        if ptf.offsets:
            yield f"lead and lag function not supported {where}"
        for argument in call.arguments if name not in ("count", *_RANKS) else ():
            if _vector(argument.type) not in ("LONG", "DOUBLE", "DECIMAL"):
                yield f"{argument.type} data type not supported {where}"
