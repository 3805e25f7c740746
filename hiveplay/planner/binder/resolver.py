"""Turns the expressions of a syntax tree into typed ones on a scope's attributes."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from hiveplay.conf import limits
from hiveplay.datatypes.casts import check_cast
from hiveplay.datatypes.coercion import is_implicitly_convertible
from hiveplay.datatypes.types import (
    BOOLEAN,
    INT,
    TIMESTAMP,
    VOID,
    ArrayType,
    DecimalType,
    MapType,
    SimpleType,
    StructType,
)
from hiveplay.errors import (
    ArgumentCountError,
    ArgumentError,
    ArgumentTypeError,
    DataError,
    HiveError,
    SemanticError,
    did_you_mean,
)
from hiveplay.functions.definitions import ScalarFunction, TableFunction, WindowFunction
from hiveplay.plan.evaluation import constant_value
from hiveplay.plan.expressions import Cast, Constant, Expression, FieldAccess, Widening
from hiveplay.plan.origins import Clause, Origin
from hiveplay.planner import messages
from hiveplay.planner.binder.block_context import BlockContext, quoted
from hiveplay.planner.binder.comparisons import compare
from hiveplay.planner.binder.scope import AmbiguousColumnError, Binding, Scope
from hiveplay.planner.binder.session_functions import macro_function, session_constant
from hiveplay.planner.binder.syntax_walks import and_parts, children, descendants, is_equality
from hiveplay.planner.calls import COMPARISONS, apply, conjunction, retype
from hiveplay.planner.folding import NEVER_FOLDED
from hiveplay.planner.guards import not_a_condition
from hiveplay.planner.messages import error_at, error_near, error_on
from hiveplay.syntax import tree


def is_column_pattern(block: BlockContext, name: tree.Name) -> bool:
    """Tell whether a name in backticks is a regular expression."""
    is_allowed = block.settings.get("hive.support.quoted.identifiers") == "none"
    return is_allowed and not name.name.replace("_", "").isalnum()


class Resolver:
    def __init__(
        self, block: BlockContext, scope: Scope, *, in_join: bool = False, within: tree.Macro | None = None
    ) -> None:
        self._macros = within.earlier if within else block.context.macros
        self.block = block
        self.statement = block.statement
        self.scope = scope
        self._in_join = in_join
        #: The whole expression that is being resolved.
        self._root: tree.Expression | None = None

    def resolve(self, node: tree.Expression, parent: tree.Expression | None = None) -> Expression:
        """`parent` is the expression that `node` is an operand of."""
        if not parent:
            self._root = node
        if self.scope.computed and (known := self.scope.computed.get(self.statement.fingerprint(node))):
            if self.statement.expansions is not None:
                self._expand_names(node)
            return known
        if self.scope.outer and (outer := self.outer_value(node)):
            if self.statement.expansions is not None:
                Resolver(self.block, self.scope.outer)._expand_names(node)
            return outer
        match node:
            case tree.Literal():
                return Constant(node.value, self.block.context.zoned(node.type))
            case tree.Name() | tree.Dot() if binding := self.binding_of(node):
                self._expand_name(node, binding)
                self._check_ambiguity(node, binding)
                return binding.attribute
            case tree.Name():
                raise self._unknown_name(node, parent or node)
            case tree.Dot():
                return self._field(node)
            case tree.Cast():
                return self._cast(node)
            case tree.Call():
                return self._call(node)
            case tree.Subquery():
                raise SemanticError(
                    "org.apache.hadoop.hive.ql.optimizer.calcite.CalciteSubquerySemanticException: "
                    "Unsupported SubQuery Expression  Currently SubQuery expressions are only allowed as "
                    "Where and Having Clause predicates",
                    span=node.span,
                )
        raise SemanticError("TOK_ALLCOLREF is not supported in current context", span=node.span)

    def resolve_all(self, nodes: Sequence[tree.Expression]) -> list[Expression]:
        return [self.resolve(node) for node in nodes]

    def condition(self, node: tree.Expression, clause: Clause) -> Expression:
        """Resolve a predicate, and mark each of its conjuncts with where it stands."""
        self._root, parts = node, and_parts(node)
        resolved = [self.resolve(part, node) for part in parts]
        for part in filter(is_equality, parts):
            self.statement.note_spelling(part)
        if isinstance(node, tree.Call) and len(parts) > 1:
            self._apply(node, self._function(node), resolved)  # For the errors of AND.
        return conjunction(
            _as_condition(value, part, is_alone=len(parts) == 1).with_origin(Origin(clause, part.span))
            for value, part in zip(resolved, parts, strict=True)
        )

    def arguments(self, node: tree.Call) -> list[Expression]:
        """Resolve a call's arguments, among which `*` stands for all the columns."""
        arguments: list[Expression] = []
        for argument in node.arguments:
            if isinstance(argument, tree.Star):
                arguments += self._starred_arguments(argument)
            else:
                arguments.append(self.resolve(argument, node))
        return arguments

    def _starred_arguments(self, node: tree.Star) -> list[Expression]:
        """After an aggregation, Hive takes the keys and the aggregates for the columns."""
        bindings = Resolver(self.block, replace(self.scope, starred=())).star(node)
        if not self.scope.ungrouped:
            return [binding.attribute for binding in bindings if not binding.attribute.is_virtual]
        if node.qualifier:
            return [binding.attribute for binding in self.scope.visible if binding.table == node.qualifier]
        return list(dict.fromkeys(self.scope.computed.values()))

    def star(self, node: tree.Star) -> list[Binding]:
        scope = self.scope.ungrouped or self.scope
        bindings = scope.starred or scope.visible
        if not node.qualifier:
            return [binding for binding in bindings if not binding.is_fallback]
        if node.qualifier not in scope.tables:
            hint = did_you_mean(node.qualifier, filter(None, scope.tables))
            raise error_at(node, 10009, "Invalid table alias", hint=hint)
        return [binding for binding in bindings if binding.table == node.qualifier]

    def binding_of(self, node: tree.Expression) -> Binding | None:
        """Return what `column` or `table.column` stands for."""
        match node:
            case tree.Name():
                return self.scope.find(node.name)
            case tree.Dot(base=tree.Name(name=table)):
                return self.scope.find_in(table, node.field.name)
        return None

    def outer_value(self, node: tree.Expression) -> Expression | None:
        """Return the enclosing query's column that `node` names, or under HAVING one of its aggregates."""
        outer = self.scope.outer
        if not outer or self.binding_of(node):
            return None
        if isinstance(node, tree.Call):
            known = outer.computed.get(self.statement.fingerprint(node))
            return None if not known or any(map(self.binding_of, descendants([node]))) else known
        binding = Resolver(self.block, outer).binding_of(node)
        return binding.attribute if binding else None

    def _check_ambiguity(self, node: tree.Name | tree.Dot, binding: Binding) -> None:
        if isinstance(node, tree.Name):
            if node.name in self.scope.rivals:
                hint = f"The subquery selects a column of that name too. Write {binding.table}.{node.name}."
                self.statement.refuse_without_optimiser(AmbiguousColumnError(node.name, hint))
        elif binding.table and not self._in_join and self.scope.is_ambiguous(binding.table):
            # Outside ON, Hive looks a table's alias up among the columns too.
            hint = (
                f"Several tables have a column {binding.table}. Give the table {binding.table} another alias."
            )
            raise AmbiguousColumnError(binding.table, hint)

    def _expand_name(self, node: tree.Name | tree.Dot, binding: Binding) -> None:
        name = node.field if isinstance(node, tree.Dot) else node
        if binding.table and self.statement.expansions is not None:
            self.statement.expand(node.span, quoted(binding.table, messages.written(name.span)))

    def _expand_names(self, node: tree.Expression) -> None:
        """Spell out the names in an expression that was computed earlier, as they were spelled out there."""
        before = Resolver(self.block, self.scope.ungrouped or self.scope)
        if isinstance(node, tree.Name | tree.Dot) and (binding := before.binding_of(node)):
            self._expand_name(node, binding)
        else:
            for child in children(node):
                self._expand_names(child)

    def possible_names(self) -> str:
        qualify = len(self.scope.tables) > 1
        names = [f"{b.table}.{b.name}" if qualify and b.table else b.name for b in self.scope.visible]
        return f"(possible column names are: {', '.join(dict.fromkeys(names))})"

    def _unknown_name(self, node: tree.Name, parent: tree.Expression) -> SemanticError:
        visible, possible = self.scope.visible, self.possible_names()
        if self.scope.ungrouped:
            return self._not_grouped(parent if isinstance(parent, tree.Dot) else node, self.scope.ungrouped)
        if node.name in self.scope.tables:
            culprit = children(parent)[0] if isinstance(parent, tree.Call) and parent.is_operator else node
            return error_at(culprit, 10002, "Invalid column reference", possible)
        known = [*[binding.name for binding in visible], *filter(None, self.scope.tables)]
        hint = did_you_mean(node.name, known)
        problem = "Invalid table alias or column reference"
        if is_column_pattern(self.block, node):
            hint = "A pattern stands alone in a select list, without an alias or DISTINCT."
            return error_on(node.span, node.span.text, 10004, problem, possible, hint=hint)
        return error_at(node, 10004, problem, possible, hint=hint)

    def _not_grouped(self, column: tree.Name | tree.Dot, ungrouped: Scope) -> SemanticError:
        """After an aggregation, Hive blames the whole expression for any name that it does not know."""
        name = column.field.name if isinstance(column, tree.Dot) else column.name
        hint = did_you_mean(name, [binding.name for binding in ungrouped.visible])
        if any(map(Resolver(self.block, ungrouped).binding_of, descendants([column]))):
            hint = f"Add {column.span.text} to GROUP BY, or put it inside an aggregate such as max()."
        problem = "Expression not in GROUP BY key"
        if isinstance(column, tree.Name) and is_column_pattern(self.block, column):
            return error_on(column.span, column.span.text, 10025, problem, hint=hint)
        error = error_at(self._root or column, 10025, problem, hint=hint)
        error.span = column.span
        return error

    def _field(self, node: tree.Dot) -> Expression:
        name = node.field.name
        if isinstance(node.base, tree.Name) and node.base.name in self.scope.tables:
            if self.scope.ungrouped:
                raise self._not_grouped(node, self.scope.ungrouped)
            raise error_at(node.field, 10002, "Invalid column reference", hint=self._column_hint(node))
        operand = self.resolve(node.base, node)
        struct = operand.type.element if isinstance(operand.type, ArrayType) else operand.type
        if not isinstance(struct, StructType):
            raise error_at(node, 10042, ". Operator is only supported on struct or list of struct types")
        names = [field.name.lower() for field in struct.fields]
        as_written = messages.written(node.field.span)
        if name not in names:
            raise HiveError(
                f"RuntimeException cannot find field {as_written}(lowercase form: {name}) "
                f"in [{', '.join(names)}]",
                span=node.field.span,
                hint=did_you_mean(name, names),
            )
        type = struct.fields[names.index(name)].type
        return FieldAccess(
            operand, name, names.index(name), type if struct is operand.type else ArrayType(type)
        )

    def _column_hint(self, node: tree.Dot) -> str | None:
        name = node.field.name
        if elsewhere := [binding for binding in self.scope.named(name) if binding.table]:
            return f"Did you mean {elsewhere[0].table}.{name}?"
        table = node.base.span.text.lower()
        own = [binding.name for binding in self.scope.visible if binding.table == table]
        listing = f"{table} has {', '.join(own[:20])}{' …' if own[20:] else '.'}" if own else None
        return did_you_mean(name, [binding.name for binding in self.scope.visible]) or listing

    def _cast(self, node: tree.Cast) -> Expression:
        operand = self.resolve(node.operand, node)
        if operand.type == node.type and isinstance(node.type, SimpleType):
            return operand
        try:
            check_cast(operand.type, node.type)
        except ArgumentError as error:
            raise _reworded(error, node, [node.operand]) from None
        in_seconds = self.block.settings.flag("hive.int.timestamp.conversion.in.seconds")
        if node.type == TIMESTAMP and in_seconds and (operand.type.is_integral or operand.type == BOOLEAN):
            # A decimal counts seconds, and an integer milliseconds.
            operand = Widening(operand, DecimalType(19, 0))
        return Cast(operand, self.block.context.zoned(node.type))

    def _call(self, node: tree.Call) -> Expression:
        if node.over:
            hint = "A window function may stand only in the select list. Filter on it in an outer query."
            if self.scope.ungrouped:
                raise error_at(self._root or node, 10025, "Expression not in GROUP BY key", hint=hint)
            leaves = [each for each in descendants([node]) if isinstance(each, tree.Name)]
            raise error_at(
                leaves[-1] if leaves else node,
                10002,
                "Invalid column reference",
                self.possible_names(),
                hint=hint,
            )
        if constant := session_constant(node, self.block.context):
            return constant
        operands = self.arguments(node)
        function = self._function(node)
        if node.distinct:
            raise error_near(node, "Distinct keyword is not support in current context")
        if node.name == "index":
            _check_index(node, operands)
        result = self._apply(node, function, operands)
        return operands[0] if node.name in ("+", "positive") and len(operands) == 1 else result

    def _function(self, node: tree.Call) -> ScalarFunction:
        context = self.block.context
        if macro := self._macros.get(node.name):
            limits.MACRO_CALLS.check(next(self.statement.macro_calls), node.span)
            return macro_function(
                macro, lambda scope: Resolver(self.block, scope, within=macro).resolve(macro.body)
            )
        name = node.name
        match context.find_function(name):
            case ScalarFunction() as function:
                return function
            case TableFunction():
                raise SemanticError(
                    "UDTF's are not supported outside the SELECT clause, nor nested in expressions",
                    10081,
                    span=node.span,
                    hint=messages.suggest_lateral_view(node),
                )
            case WindowFunction() if name in ("lead", "lag"):
                raise SemanticError(f"Missing over clause for function :  {name}", 10247, span=node.span)
            case None:
                hint = did_you_mean(name, context.functions.names())
                raise error_on(node.token, node.token.text, 10011, "Invalid function", hint=hint)
        hint = "An aggregate may stand in the select list and in HAVING, but not inside another aggregate."
        raise error_on(node.token, node.token.text, 10128, "Not yet supported place for UDAF", hint=hint)

    def _apply(self, node: tree.Call, function: ScalarFunction, operands: list[Expression]) -> Expression:
        try:
            if function.name in COMPARISONS and len(operands) == 2:
                return compare(function, operands[0], operands[1], self.block.settings)
            result = apply(function, operands)
            if result.is_constant and function.name not in NEVER_FOLDED:
                constant_value(result)  # Hive works out a constant as it plans, and so fails now.
            return result
        except DataError as error:
            failure = ArgumentError(
                f"org.apache.hadoop.hive.ql.metadata.HiveException: {error.detail}", hint=error.hint
            )
            raise _reworded(failure, node, node.arguments) from None
        except ArgumentError as error:
            raise _reworded(error, node, node.arguments) from None
        except HiveError as error:
            error.span = error.span or node.span
            raise


def _as_condition(value: Expression, node: tree.Expression, is_alone: bool) -> Expression:
    if not value.type.is_primitive:
        raise error_near(node, f"Filter expression with non-boolean return type {value.type}")
    if value.type in (BOOLEAN, VOID):
        return retype(value, BOOLEAN)
    return not_a_condition(value) if is_alone else Widening(value, BOOLEAN)


def _reworded(
    error: ArgumentError, node: tree.Expression, arguments: Sequence[tree.Expression]
) -> SemanticError:
    if isinstance(error, ArgumentTypeError):
        culprit = arguments[error.index] if error.index < len(arguments) else node
        return error_at(culprit, 10016, "Argument type mismatch", error.detail, hint=error.hint)
    if isinstance(error, ArgumentCountError):
        return error_at(node, 10015, "Arguments length mismatch", error.detail, hint=error.hint)
    return error_at(node, 10014, "Wrong arguments", error.detail, hint=error.hint)


def _check_index(node: tree.Call, operands: Sequence[Expression]) -> None:
    match [operand.type for operand in operands]:
        case [ArrayType(), index] if not is_implicitly_convertible(index, INT):
            raise error_near(
                node, "Not proper type for index of ARRAY. Currently, only integer type is supported"
            )
        case [MapType(key), index] if not is_implicitly_convertible(index, key):
            raise error_at(node, 10032, "MAP key type does not match index expression type")
        case [other, _] if not isinstance(other, ArrayType | MapType) and node.is_operator:
            raise error_at(node, 10033, "[] not valid on non-collection types", str(other))
