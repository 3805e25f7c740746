"""Functions whose meaning the session gives: its clock, its user, its macros."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from hiveplay.datatypes.casts import converter
from hiveplay.datatypes.coercion import is_implicitly_convertible
from hiveplay.datatypes.types import BIGINT, DATE, STRING, TIMESTAMP, Value
from hiveplay.errors import ArgumentCountError, ArgumentTypeError
from hiveplay.functions.definitions import Argument, BoundScalar, ScalarFunction
from hiveplay.plan.attributes import Attribute
from hiveplay.plan.evaluation import evaluate
from hiveplay.plan.expressions import Constant, Expression, MacroFunction
from hiveplay.planner.binder.scope import Binding, Scope
from hiveplay.planner.context import PlanningContext
from hiveplay.syntax import tree


def session_constant(node: tree.Call, context: PlanningContext) -> Constant | None:
    if node.arguments:
        return None
    match node.name:
        case "current_timestamp":
            return Constant(context.now, TIMESTAMP)
        case "current_date":
            return Constant(converter(TIMESTAMP, DATE)(context.now), DATE)
        case "unix_timestamp":
            return Constant(int(context.now), BIGINT)
        case "current_database":
            return Constant(context.database, STRING)
        case "current_user":
            return Constant(context.user, STRING)
        case "logged_in_user":
            return Constant(None, STRING)  # Only HiveServer2 has a login.
    return None


def macro_function(macro: tree.Macro, resolve_body: Callable[[Scope], Expression]) -> ScalarFunction:
    parameters = [Attribute(field.type, field.name) for field in macro.parameters]
    body = resolve_body(Scope([Binding(None, parameter.label, parameter) for parameter in parameters]))

    def expand(*values: Value) -> Value:
        return evaluate(body, {p.name: value for p, value in zip(parameters, values, strict=True)})

    def bind(arguments: Sequence[Argument]) -> BoundScalar:
        if len(arguments) != len(parameters):
            raise ArgumentCountError(f"The macro {macro.name} accepts exactly {len(parameters)} arguments.")
        for index, (argument, parameter) in enumerate(zip(arguments, parameters, strict=True)):
            if not is_implicitly_convertible(argument.type, parameter.type) and not (
                argument.type.is_primitive and parameter.type.is_primitive
            ):
                raise ArgumentTypeError(index, f"{parameter.type} is expected, but {argument.type} is found")
        return BoundScalar(tuple(p.type for p in parameters), body.type, expand, accepts_nulls=True)

    names = tuple([parameter.name for parameter in parameters])
    return MacroFunction(
        macro.name,
        "A temporary macro.",
        bind,
        is_deterministic=body.is_deterministic,
        parameters=names,
        body=body,
    )
