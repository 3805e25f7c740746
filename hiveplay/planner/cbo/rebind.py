"""Gives the optimised plan the types and the spelling that Hive finds when it analyses it as a query."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from operator import is_, is_not

from hiveplay.conf.settings import Settings
from hiveplay.datatypes.coercion import common_type
from hiveplay.datatypes.types import FLOAT, INT, VOID, DecimalType, SimpleType, StructType
from hiveplay.errors import UnsupportedError
from hiveplay.functions.definitions import Argument
from hiveplay.plan.attributes import Attribute
from hiveplay.plan.evaluation import as_argument
from hiveplay.plan.expressions import Call, Cast, Constant, Expression, FieldAccess, conjuncts
from hiveplay.plan.logical import (
    Aggregate,
    AggregateCall,
    Alias,
    Filter,
    Join,
    Node,
    Project,
    Scan,
    SharedSource,
    TableFunctionScan,
    Union,
    Window,
)
from hiveplay.plan.logical_expressions import Over, Subquery
from hiveplay.planner.binder.comparisons import compare
from hiveplay.planner.calls import FALSE, apply, call, is_call, retype
from hiveplay.planner.cbo.assumed_types import Assumed
from hiveplay.planner.cbo.builder import result_of
from hiveplay.planner.cbo.conditions import MIRRORED, STRICT, disjuncts, is_reference
from hiveplay.planner.context import PlanningContext
from hiveplay.planner.folding import evaluated


def rebind(root: Node, context: PlanningContext, inputs: Mapping[str, Attribute] | None = None) -> Node:
    """`inputs` replace the columns of a multi-insert's FROM."""
    return _Rebinder(context.settings, dict(inputs or {})).node(root)


@dataclass(eq=False, repr=False)
class _Rebinder:
    settings: Settings
    #: For each attribute, the one that now stands for it at the node in hand.
    current: dict[str, Attribute]
    #: The values of those that a Project set to a constant, which some functions need to be bound.
    constants: dict[str, Expression] = field(default_factory=dict)

    def node(self, node: Node) -> Node:
        if isinstance(node, Scan):
            return node
        node = node.with_inputs([self.node(each) for each in node.inputs])
        is_condition = isinstance(node, Filter | Join)
        node = node.with_expressions(lambda each: self.expression(each, is_condition))
        if isinstance(node, Aggregate):
            node = node.but(calls=tuple([self._aggregate(each) for each in node.calls]))
        if isinstance(node, SharedSource):
            return node.with_defined([self.current.get(column.name, column) for column in node.columns])
        columns = []
        for old, value in zip(node.defined, self._values(node), strict=True):
            is_virtual = old.is_virtual and isinstance(node, Aggregate)
            columns.append(new := Attribute(value.type, old.label, old.table, is_virtual))
            self.current[old.name] = new
            if isinstance(node, Project | Alias) and (value := value.substitute(self.constants)).is_constant:
                self.constants[new.name] = value
        return node.with_defined(columns)

    def _values(self, node: Node) -> Sequence[Expression]:
        """Return for each column that the node defines something of its type."""
        match node:
            case Project() | Window():
                return node.expressions
            case Alias():
                return node.input.outputs
            case Aggregate():
                return [*node.keys, *node.key_columns[len(node.keys) :], *map(result_of, node.calls)]
            case Union():
                return [
                    self._united(each)
                    for each in zip(*[branch.outputs for branch in node.branches], strict=True)
                ]
            case TableFunctionScan():
                return [
                    Attribute(made.type, "")
                    for made in node.function.bind(self._arguments(node.arguments)).columns
                ]
        return node.defined

    def _united(self, columns: Sequence[Attribute]) -> Attribute:
        type = columns[0].type
        for column in columns[1:]:
            type = common_type(type, column.type) or type
        return columns[0].fresh(type)

    def _arguments(self, operands: Sequence[Expression]) -> list[Argument]:
        return [as_argument(operand.substitute(self.constants)) for operand in operands]

    def _aggregate(self, each: AggregateCall) -> AggregateCall:
        if not any(isinstance(argument.type, DecimalType) for argument in each.arguments):
            return each  # Only decimals change their type.
        return each._replace(bound=each.function.bind(self._arguments(each.arguments)))

    def expression(self, old: Expression, is_condition: bool) -> Expression:
        if isinstance(old, Subquery):
            raise UnsupportedError("a subquery on a column whose type the optimiser changes")
        if isinstance(old, Attribute):
            return old.substitute(self.current)
        operands = [self.expression(operand, is_condition) for operand in old.operands]
        if isinstance(old, Over):
            first_key = old.spec.arguments
            operands[first_key:] = [self._window_key(key) for key in old.operands[first_key:]]
        is_retyped = any(new.type != given.type for new, given in zip(operands, old.operands, strict=True))
        new = old.with_operands(operands) if any(map(is_not, operands, old.operands)) else old
        match old:
            case Assumed():
                new = operands[0]
            case Cast() if operands[0].type == old.type and isinstance(old.type, SimpleType):
                new = operands[0]
            case Over() if is_retyped:
                arguments = operands[: old.spec.arguments]
                type = (
                    old.type if old.spec.ranks else old.spec.function.bind(self._arguments(arguments)).returns
                )
                new = Over(old.spec, type, operands)
            case FieldAccess() if is_retyped:
                assert isinstance(operands[0].type, StructType)
                new = FieldAccess(operands[0], old.name, old.index, operands[0].type.fields[old.index].type)
            case Call() if is_retyped:
                new = self._call(apply(old.function, operands), is_condition)
            case Call():
                assert isinstance(new, Call)
                new = self._call(new, is_condition)
        return evaluated(new).with_origin(old.origin)

    def _window_key(self, key: Expression) -> Expression:
        """Hive folds no constants here, so the conversions that it gave to Calcite show."""
        if any(
            isinstance(part, Assumed) or part.type != part.substitute(self.current).type
            for part in key.walk()
        ):
            return self.expression(key, is_condition=False)

        def spelled(part: Expression) -> Expression:
            match part:
                case Constant(None) if part.type != VOID:
                    return Cast(Constant(None, VOID), part.type)
                case Cast(Constant(int()) as number) if part.type.is_integral:
                    return retype(number, part.type)
                case Call():
                    return _with_bare_integers(part)
            return part.substitute(self.current) if isinstance(part, Attribute) else part

        return key.rewrite(spelled)

    def _call(self, new: Call, is_condition: bool) -> Expression:
        match new:
            case Call(name, (Constant() as constant, other)) if name in MIRRORED and is_reference(other):
                return self._call(call(MIRRORED[name], other, constant), is_condition)
            case Call(name, (Attribute() as column, Constant() as constant)) if name in MIRRORED:
                if constant.type == FLOAT and constant.value is not None and constant.value % 1 == 0:
                    constant = _as_whole_decimal(constant)
                    new = apply(new.function, [column, constant])
                is_fitted = constant.type == column.type or constant.type.name in ("decimal", "void")
                return new if is_fitted else compare(new.function, column, constant, self.settings)
            case Call("when", (test, Constant(bool(then)), Constant(bool()))):
                known = call("nvl", test, FALSE)
                return known if then else call("not", known)
            case Call("and" | "or" as name) if any(is_call(operand, name) for operand in new.operands):
                return call(name, *(conjuncts(new) if name == "and" else disjuncts(new)))
        # To Calcite, grouping() is an INT, so it has cast nothing that is compared with it.
        is_on_grouping = any(is_call(part, "grouping") for part in (new.walk() if new.name == "=" else [new]))
        return _with_bare_integers(new) if is_condition or is_on_grouping else new


def _with_bare_integers(new: Call) -> Expression:
    """In a condition, Hive writes `1L` as `1`. Where that would change the call's type, it stays."""

    def bare(operand: Expression) -> Expression:
        if isinstance(operand, Constant) and operand.type.is_integral and operand.type != INT:
            return (
                Constant(operand.value, INT)
                if operand.value is not None and abs(operand.value) < 2**31
                else operand
            )
        return operand

    operands = [bare(operand) for operand in new.operands]
    if all(map(is_, operands, new.operands)) or not is_call(
        new, *STRICT, "in", "between", "%", "nvl", "coalesce", "grouping", "when", "if"
    ):
        return new
    spelled = apply(new.function, operands)
    return spelled if spelled.type == new.type else new


def _as_whole_decimal(constant: Constant) -> Constant:
    """A FLOAT is written back without a suffix, and so is read as a decimal."""
    digits = len(str(abs(int(constant.value))))
    return Constant(Decimal(int(constant.value)), DecimalType(digits, 0)) if digits < 8 else constant
