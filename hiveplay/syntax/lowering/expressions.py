"""Expressions. Every operator becomes a call, as `tree.Call` lists them."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeAlias

from sqlglot import exp

from hiveplay.conf import limits
from hiveplay.datatypes import types
from hiveplay.syntax import literals, tree
from hiveplay.syntax.dialect import nodes
from hiveplay.syntax.dialect.nodes import span_of, token_of
from hiveplay.syntax.lowering.arguments import lower_name, take_all, unknown

_CAST_FUNCTIONS: dict[str, types.HiveType] = {
    **{
        target.name: target
        for target in (
            *(types.TINYINT, types.SMALLINT, types.INT, types.BIGINT, types.FLOAT, types.DOUBLE),
            *(types.BOOLEAN, types.STRING, types.BINARY, types.DATE, types.TIMESTAMP),
            *(types.INTERVAL_YEAR_MONTH, types.INTERVAL_DAY_TIME),
        )
    },
    # Hive also knows these casts by the class names that its plans print.
    "udftobyte": types.TINYINT,
    "udftoshort": types.SMALLINT,
    "udftointeger": types.INT,
    "udftolong": types.BIGINT,
    "udftofloat": types.FLOAT,
    "udftodouble": types.DOUBLE,
    "udftoboolean": types.BOOLEAN,
    "udftostring": types.STRING,
}
_DIRECTIONS = {"PRECEDING": -1, "CURRENT": 0, "FOLLOWING": 1}


class ExpressionLowering:
    """Lowers each node once, taking its arguments away."""

    def __init__(self) -> None:
        self._depth = 0

    def query(self, node: exp.Expr) -> tree.Query:
        raise NotImplementedError

    def expression(self, node: exp.Expr) -> tree.Expression:
        node = _unwrapped(node)
        lower = _LOWERINGS.get(type(node))
        if lower is None:
            raise unknown(node)
        self._depth += 1
        if self._depth > limits.EXPRESSION_DEPTH.maximum:
            raise limits.EXPRESSION_DEPTH.refusal(span_of(node))
        result = lower(self, node)
        self._depth -= 1
        return result

    def expressions(self, items: list[exp.Expr]) -> list[tree.Expression]:
        return [self.expression(item) for item in items]

    def _call(
        self, node: exp.Expr, name: str, arguments: list[exp.Expr], operator: bool = False
    ) -> tree.Call:
        return tree.Call(span_of(node), name, token_of(node), self.expressions(arguments), operator)

    def _literal(self, node: exp.Expr) -> tree.Expression:
        text, is_string = take_all(node, "this", "is_string")
        if is_string:
            return tree.Literal(span_of(node), literals.unescape(text), types.STRING)
        return literals.number(span_of(node))

    def _adjacent_strings(self, node: exp.Expr) -> tree.Expression:
        text = "".join([part.this for part in node.expressions])
        return tree.Literal(span_of(node), literals.unescape(text), types.STRING)

    def _null(self, node: exp.Expr) -> tree.Expression:
        return tree.Literal(span_of(node), None, types.VOID)

    def _boolean(self, node: exp.Expr) -> tree.Expression:
        return tree.Literal(span_of(node), node.this, types.BOOLEAN)

    def _time_literal(self, node: exp.Expr) -> tree.Expression:
        text, target = take_all(node, "this", "type")
        return literals.date_or_timestamp(span_of(node), target, text)

    def _charset_literal(self, node: exp.Expr) -> tree.Expression:
        return literals.charset_string(span_of(node), *take_all(node, "this", "expression"))

    def _interval(self, node: exp.Expr) -> tree.Expression:
        value, unit = take_all(node, "this", "unit")
        call = self._call(node, "internal_interval", [value])
        call.arguments.insert(0, tree.Literal(call.token, unit.this.lower(), types.STRING))
        return call

    def _name(self, node: exp.Expr) -> tree.Expression:
        return lower_name(node)

    def _star(self, node: exp.Expr) -> tree.Expression:
        _, qualifier = take_all(node, "this", "table")
        return tree.Star(span_of(node), qualifier and qualifier.lower())

    def _dot(self, node: exp.Expr) -> tree.Expression:
        base, field = take_all(node, "this", "expression")
        return tree.Dot(span_of(node), self.expression(base), lower_name(field))

    def _bracket(self, node: exp.Expr) -> tree.Expression:
        base, indexes = take_all(node, "this", "expressions")
        return self._call(node, "index", [base, *indexes], operator=True)

    def _tuple(self, node: exp.Expr) -> tree.Call:
        return self._call(node, "struct", take_all(node, "expressions")[0])

    def _prefix(self, node: exp.Expr) -> tree.Expression:
        return self._call(node, token_of(node).text.lower(), take_all(node, "this"), operator=True)

    def _infix(self, node: exp.Expr) -> tree.Expression:
        return self._call(
            node, token_of(node).text.lower(), take_all(node, "this", "expression"), operator=True
        )

    def _concatenation(self, node: exp.Expr) -> tree.Expression:
        return self._call(node, "concat", take_all(node, "this", "expression"))

    def _null_safe(self, node: exp.Expr) -> tree.Expression:
        equal = self._call(node, "<=>", take_all(node, "this", "expression"), operator=True)
        if isinstance(node, exp.NullSafeEQ):
            return equal
        return tree.Call(equal.span, "not", equal.token, [equal], is_operator=True)

    def _connective(self, node: exp.Expr) -> tree.Expression:
        operands = []
        pending = [node]
        while pending:
            part = _unwrapped(pending.pop())
            if type(part) is type(node):
                pending += take_all(part, "expression", "this")
            else:
                operands.append(part)
        return self._call(node, node.key, operands, operator=True)

    def _is(self, node: exp.Expr) -> tree.Expression:
        operand, value, negate = take_all(node, "this", "expression", "negate")
        return self._call(node, ("isnot" if negate else "is") + value.this.lower(), [operand])

    def _like(self, node: exp.Expr) -> tree.Expression:
        if not isinstance(node.expression, exp.Any | exp.All):
            return self._infix(node)
        operand, patterns = take_all(node, "this", "expression")
        return self._call(node, f"like{patterns.key}", [operand, *patterns.this.expressions])

    def _between(self, node: exp.Expr) -> tree.Expression:
        call = self._call(node, "between", take_all(node, "this", "low", "high"))
        call.arguments.insert(0, tree.Literal(call.token, False, types.BOOLEAN))
        return call

    def _in(self, node: exp.Expr) -> tree.Expression:
        operand, candidates, subquery = take_all(node, "this", "expressions", "query")
        if subquery is None:
            return self._call(node, "in", [operand, *candidates])
        left = self.expression(operand)
        return tree.Subquery(span_of(node), tree.SubqueryKind.IN, self.query(subquery.this), left)

    def _exists(self, node: exp.Expr) -> tree.Expression:
        (subquery,) = take_all(node, "this")
        return tree.Subquery(span_of(node), tree.SubqueryKind.EXISTS, self.query(subquery.this))

    def _scalar_subquery(self, node: exp.Expr) -> tree.Expression:
        (query,) = take_all(node, "this")
        return tree.Subquery(span_of(node), tree.SubqueryKind.SCALAR, self.query(query))

    def _case(self, node: exp.Expr) -> tree.Expression:
        operand, branches, default = take_all(node, "this", "ifs", "default")
        parts = [
            operand,
            *[part for branch in branches for part in take_all(branch, "this", "true")],
            default,
        ]
        return self._call(node, "case" if operand else "when", [part for part in parts if part])

    def _cast(self, node: exp.Expr) -> tree.Expression:
        operand, target = take_all(node, "this", "to")
        return tree.Cast(span_of(node), self.expression(operand), target)

    def _extract(self, node: exp.Expr) -> tree.Expression:
        unit, operand = take_all(node, "this", "expression")
        return self._call(node, "weekofyear" if unit.this == "WEEK" else unit.this.lower(), [operand])

    def _floor(self, node: exp.Expr) -> tree.Expression:
        operand, unit = take_all(node, "this", "to")
        return self._call(node, f"floor_{unit.this.lower()}" if unit else "floor", [operand])

    def _function(self, node: exp.Expr) -> tree.Expression:
        call = self.call(node)
        if call.name in _CAST_FUNCTIONS and len(call.arguments) == 1 and not call.distinct:
            (operand,) = call.arguments
            if not isinstance(operand, tree.Star):
                return tree.Cast(call.span, operand, _CAST_FUNCTIONS[call.name])
        return call

    def call(self, node: exp.Expr) -> tree.Call:
        """Lower a function call, with its window if it has one."""
        if isinstance(node, nodes.Windowed):
            function, window = take_all(node, "this", "window")
            call = self.call(function)
            call.span, call.over = span_of(node), self.window(window)
            return call
        name, arguments = take_all(node, "this", "expressions")
        distinct = bool(arguments) and isinstance(arguments[0], exp.Distinct)
        call = self._call(node, name.lower(), arguments[0].expressions if distinct else arguments)
        call.distinct = distinct
        return call

    def window(self, node: exp.Expr) -> tree.Window:
        base, keys, order, frame = take_all(node, "alias", "partition_by", "order", "spec")
        window = tree.Window(span_of(node), base and base.this.lower(), self.expressions(keys or []))
        if isinstance(order, exp.Cluster):
            window.partition_by = self.expressions(order.expressions)
            window.order_by = [tree.SortKey(key) for key in window.partition_by]
        elif order:
            window.order_by = self.sort_keys(order)
        window.frame = frame and _frame(frame)
        return window

    def sort_keys(self, node: exp.Expr) -> list[tree.SortKey]:
        keys = [take_all(key, "this", "desc", "nulls_first") for key in node.expressions]
        return [tree.SortKey(self.expression(key), bool(desc), nulls) for key, desc, nulls in keys]


def _unwrapped(node: exp.Expr) -> exp.Expr:
    while type(node) is exp.Paren:
        node = node.this
    return node


def _frame(node: exp.Expr) -> tree.Frame:
    kind, start, start_side, end, end_side = take_all(node, "kind", "start", "start_side", "end", "end_side")
    last = tree.Boundary(_DIRECTIONS[end_side], end) if end_side else None
    return tree.Frame(kind == "RANGE", tree.Boundary(_DIRECTIONS[start_side], start), last)


_Lowering: TypeAlias = Callable[[ExpressionLowering, Any], tree.Expression]
_PREFIXES = (nodes.UnaryPlus, exp.Neg, exp.BitwiseNot, exp.Not)
_INFIXES = (
    *(exp.Add, exp.Sub, exp.Mul, exp.Div, exp.Mod, exp.IntDiv, exp.BitwiseAnd, exp.BitwiseOr, exp.BitwiseXor),
    *(exp.EQ, exp.NEQ, exp.LT, exp.LTE, exp.GT, exp.GTE, exp.RegexpLike),
)
_LOWERINGS: dict[type[exp.Expr], _Lowering] = {
    **dict.fromkeys(_PREFIXES, ExpressionLowering._prefix),
    **dict.fromkeys(_INFIXES, ExpressionLowering._infix),
    exp.Literal: ExpressionLowering._literal,
    exp.Concat: ExpressionLowering._adjacent_strings,
    exp.Null: ExpressionLowering._null,
    exp.Boolean: ExpressionLowering._boolean,
    nodes.TimeLiteral: ExpressionLowering._time_literal,
    exp.Introducer: ExpressionLowering._charset_literal,
    exp.Interval: ExpressionLowering._interval,
    exp.Identifier: ExpressionLowering._name,
    exp.Column: ExpressionLowering._star,
    exp.Dot: ExpressionLowering._dot,
    exp.Bracket: ExpressionLowering._bracket,
    exp.Tuple: ExpressionLowering._tuple,
    exp.DPipe: ExpressionLowering._concatenation,
    exp.NullSafeEQ: ExpressionLowering._null_safe,
    exp.NullSafeNEQ: ExpressionLowering._null_safe,
    exp.And: ExpressionLowering._connective,
    exp.Or: ExpressionLowering._connective,
    exp.Is: ExpressionLowering._is,
    exp.Like: ExpressionLowering._like,
    exp.Between: ExpressionLowering._between,
    exp.In: ExpressionLowering._in,
    exp.Exists: ExpressionLowering._exists,
    exp.Subquery: ExpressionLowering._scalar_subquery,
    exp.Case: ExpressionLowering._case,
    exp.Cast: ExpressionLowering._cast,
    exp.Extract: ExpressionLowering._extract,
    exp.Floor: ExpressionLowering._floor,
    exp.Anonymous: ExpressionLowering._function,
    nodes.Windowed: ExpressionLowering.call,
}
