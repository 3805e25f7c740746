"""The select list: expressions, a table function, or TRANSFORM."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from hiveplay.catalog.storage import DELIMITED_JSON_SERDE, LAZY_SIMPLE_SERDE, Storage
from hiveplay.datatypes.types import STRING, Field
from hiveplay.errors import HiveError, SemanticError
from hiveplay.java.regexes import compile_regex
from hiveplay.plan.attributes import Attribute
from hiveplay.plan.expressions import Cast, Expression
from hiveplay.plan.logical import Project, Transform
from hiveplay.plan.origins import Clause, Origin
from hiveplay.planner.binder.block_context import BlockContext, quoted
from hiveplay.planner.binder.column_sources import name_in_plan
from hiveplay.planner.binder.lateral_views import bind_table_function, table_function_of
from hiveplay.planner.binder.resolver import Resolver, is_column_pattern
from hiveplay.planner.binder.scope import Binding, Relation, Scope
from hiveplay.planner.messages import error_at, error_near, error_on, suggest_lateral_view, written
from hiveplay.syntax import tree
from hiveplay.syntax.storage import StorageClause


class Output(NamedTuple):
    """One column of a select list."""

    expression: Expression
    binding: Binding
    #: What the result's header calls it.
    header: str


def bind_outputs(block: BlockContext, relation: Relation, items: Sequence[tree.SelectItem]) -> list[Output]:
    scope = relation.scope
    resolver = Resolver(block, scope)
    outputs: list[Output] = []
    made_up = {f"_c{position}" for position, item in enumerate(items) if _is_nameless(item)}
    for item in items:
        node = item.expression
        if len(item.aliases) == 1 and item.aliases[0].name in made_up:
            item = replace(item, aliases=[])  # Hive's own name for the other column wins.
        if len(item.aliases) > 1:
            raise error_near(item.aliases[-1], "AS clause has an invalid number of aliases")
        if (matched := _matched_columns(resolver, item)) is not None:
            outputs += [_passed_on(scope, binding) for binding in matched]
            continue
        expression = resolver.resolve(node)
        table, name = _name_of(item, scope, len(outputs))
        if name.startswith("_c") and (inherited := _inherited_name(block, relation, expression)):
            name = name if any(output.binding.name == inherited for output in outputs) else inherited
        label = name if item.aliases else _label(node, expression)
        attribute = Attribute(expression.type, label, table)
        attribute.span = node.span
        outputs.append(Output(expression, Binding(table, name, attribute), name))
        block.statement.quote(*item.aliases)
    return outputs


def projected(relation: Relation, outputs: Sequence[Output], branch: tree.Branch) -> Relation:
    bindings = [output.binding for output in outputs]
    values, columns = [output.expression for output in outputs], [binding.attribute for binding in bindings]
    only = branch.items[0].expression if len(branch.items) == 1 else None
    # The `*` that stands for the columns of a union is not written, and Hive spells those out.
    is_star = isinstance(only, tree.Star) and only.span.text.endswith("*")
    origin = Origin(Clause.SELECT, branch.span)
    node = Project(relation.node, tuple(values), tuple(columns), origin, is_star, _repeated_name(bindings))
    return Relation(node, Scope(bindings))


def _repeated_name(bindings: Sequence[Binding]) -> str | None:
    """Hive looks each name up among the earlier ones, where a bare `a` finds `t.a`, but not the other way."""
    found: set[tuple[str | None, str]] = set()
    for binding in bindings:
        if (binding.table, binding.name) in found:
            return binding.name
        found |= {(binding.table, binding.name), (None, binding.name)}
    return None


def _label(node: tree.Expression, expression: Expression) -> str:
    return expression.label if isinstance(expression, Attribute) else " ".join(node.span.text.split())


def _is_nameless(item: tree.SelectItem) -> bool:
    return not item.aliases and not isinstance(item.expression, tree.Name | tree.Dot | tree.Star)


def _name_of(item: tree.SelectItem, scope: Scope, position: int) -> tuple[str | None, str]:
    if item.aliases:
        return None, item.aliases[0].name
    match item.expression:
        case tree.Name(name=name):
            return None, name
        case tree.Dot(base=tree.Name(name=table), field=field) if table in scope.tables:
            return table, field.name
        case tree.Dot(field=field):
            return None, field.name
    return None, f"_c{position}"


def _inherited_name(block: BlockContext, relation: Relation, expression: Expression) -> str | None:
    """Hive makes up `_c0` for a column, or a cast of one, only if the plan calls that column `_col…`.

    So `CAST(id AS INT)` is called `id` straight from a table, and a window function `rank_window_0`.
    """
    source = expression.operand if isinstance(expression, Cast) else expression
    if not isinstance(source, Attribute):
        return None
    # The cost-based optimiser names the columns of subqueries and views before any window is planned.
    is_named_early = block.is_nested or block.statement.expansions is not None
    if is_named_early and source in relation.scope.computed.values():
        return None
    name = name_in_plan(source, relation.node)
    return name.lower() if name and not name.startswith("_c") else None


def _matched_columns(resolver: Resolver, item: tree.SelectItem) -> list[Binding] | None:
    """Return the columns that `*` or a regular expression in backticks stands for."""
    node = item.expression
    name = node.field if isinstance(node, tree.Dot) and isinstance(node.base, tree.Name) else node
    if isinstance(node, tree.Star):
        matched = resolver.star(node)
    elif (
        isinstance(name, tree.Name)
        and is_column_pattern(resolver.block, name)
        and not (item.aliases or resolver.scope.ungrouped)
    ):
        qualifier = (
            node.base.name if isinstance(node, tree.Dot) and isinstance(node.base, tree.Name) else None
        )
        try:
            pattern = compile_regex(f"(?i){written(name.span)}")
        except HiveError as error:
            raise error_on(node.span, name.span.text, 0, "Invalid column reference", error.message) from None
        matched = [b for b in resolver.star(tree.Star(node.span, qualifier)) if pattern.fullmatch(b.name)]
        if not matched:
            raise error_on(node.span, name.span.text, 10002, "Invalid column reference")
    else:
        return None
    if not matched:
        raise error_at(node, 10002, "Invalid column reference")
    if node.span.text.endswith(("*", "`")):
        resolver.statement.expand(node.span, ", ".join(quoted(b.table, b.name) for b in matched))
    return matched


def _passed_on(scope: Scope, binding: Binding) -> Output:
    source = binding.attribute
    if scope.ungrouped:
        grouped = scope.find_in(binding.table, binding.name) if binding.table else scope.find(binding.name)
        if not grouped:
            hint = f"Add {binding.name} to GROUP BY, or name the columns that you want."
            raise SemanticError(f"Expression not in GROUP BY key {binding.name}", 10025, hint=hint)
        source = grouped.attribute
    attribute = Attribute(source.type, source.label, binding.table, source.is_virtual)
    header = f"{binding.table}.{binding.name}" if binding.table else binding.name
    return Output(source, Binding(binding.table, binding.name, attribute), header)


def bind_generator(block: BlockContext, relation: Relation, branch: tree.Branch) -> Relation | None:
    """Bind a select list that makes rows of its own: a table function or TRANSFORM."""
    if branch.transform:
        return _bind_transform(block, relation, branch, branch.transform)
    node = branch.items[0].expression
    function = table_function_of(block, node)
    if not function or not isinstance(node, tree.Call):
        return None
    if len(branch.items) > 1:
        hint = suggest_lateral_view(node)
        message = "Only a single expression in the SELECT clause is supported with UDTF's"
        raise error_near(branch.items[1].expression, message, hint=hint)
    arguments = Resolver(block, relation.scope).arguments(node)
    # The typing error is Hive's.
    for clause, code, is_present in (
        ("GROUP BY", 10077, branch.group_by),
        ("SORT BY", 10078, branch.sort_by),
        ("CLUSTER BY", 10079, branch.cluster_by),
        ("DISTRUBTE BY", 10080, branch.distribute_by),
    ):
        if is_present:
            raise SemanticError(
                f"{clause} is not supported with a UDTF in the SELECT clause", code, span=node.span
            )
    origin = Origin(Clause.SELECT, node.span)
    return bind_table_function(block, relation, function, arguments, branch.items[0].aliases, origin)


def _bind_transform(
    block: BlockContext, relation: Relation, branch: tree.Branch, transform: tree.Transform
) -> Relation:
    items = [replace(item, aliases=[]) for item in branch.items]
    selected = projected(relation, bind_outputs(block, relation, items), branch)
    fields = transform.columns or [Field("key", STRING), Field("value", STRING)]
    names = [field.name for field in fields]
    if repeated := next((name for name in names if names.count(name) > 1), None):
        raise SemanticError(f"Column alias already exists: {repeated}", 10074, span=transform.span)
    bindings = [Binding(None, field.name, Attribute(field.type, field.name)) for field in fields]
    attributes = [binding.attribute for binding in bindings]
    # With escapes on, a tab of the script's stands for this byte, and one in a value for `\t`.
    delimiter = "\x01" if block.settings.flag("hive.transform.escape.input") else "\t"
    takes_rest = {} if transform.columns else {"serialization.last.column.takes.rest": "true"}
    node = Transform(
        selected.node,
        transform.command,
        _script_storage(transform.input_format, DELIMITED_JSON_SERDE, delimiter, {}),
        _script_storage(transform.output_format, LAZY_SIMPLE_SERDE, delimiter, takes_rest),
        tuple(attributes),
        Origin(Clause.TRANSFORM, transform.span),
    )
    return Relation(node, Scope(bindings))


def _script_storage(
    clause: StorageClause | None, serde: str, delimiter: str, properties: dict[str, str]
) -> Storage:
    if clause and clause.serde:
        return Storage(serde=clause.serde, serde_properties=clause.serde_properties)
    if clause:
        return Storage(serde_properties={"field.delim": "\t", **properties, **clause.serde_properties})
    return Storage(serde=serde, serde_properties={"field.delim": delimiter, **properties})
