"""The binder's door: a statement's syntax tree in, its logical plans out."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from hiveplay.catalog.model import Table
from hiveplay.datatypes.types import Field
from hiveplay.errors import SemanticError
from hiveplay.plan.attributes import Attribute
from hiveplay.plan.expressions import Column, Expression
from hiveplay.plan.logical import Aggregate, SharedSource
from hiveplay.plan.logical_statement import LogicalStatement, Sink, TableCreation
from hiveplay.plan.operators import ToResult
from hiveplay.plan.origins import Clause, Origin
from hiveplay.planner.binder.aggregation import bind_aggregation
from hiveplay.planner.binder.block_context import BlockContext, StatementContext
from hiveplay.planner.binder.blocks import (
    bind_branch,
    bind_from,
    bind_grouping,
    bind_groups,
    bind_result,
    bind_subquery,
)
from hiveplay.planner.binder.destinations import bind_destination, named_columns
from hiveplay.planner.binder.multi_insert import shuffle_groups
from hiveplay.planner.binder.resolver import Resolver
from hiveplay.planner.binder.scope import AmbiguousColumnError, Binding, Relation, Scope
from hiveplay.planner.binder.set_operations import name_set_operations
from hiveplay.planner.context import PlanningContext
from hiveplay.syntax import tree

#: The errors of names, arguments and inserted columns, after which Hive tries its rule-based planner.
_RETRIED = (10002, 10004, 10009, 10014, 10015, 10016, 10025, 10032, 10033, 10042, 10044)


class ViewDefinition(NamedTuple):
    columns: tuple[Field, ...]
    #: The query with every name qualified and every `*` spelled out, so that it keeps its meaning.
    expanded_text: str
    #: The tables and views that it names.
    tables: list[Table]


def bind_statement(
    query: tree.Query, context: PlanningContext, creates: TableCreation | None = None
) -> LogicalStatement:
    statement = StatementContext(context, bind_subquery, creates)
    with _as_hive_reports(statement):
        name_set_operations(query, statement.set_aliases)
        block, source = bind_from(query, BlockContext(statement))
        if len(query.branches) > 1:
            groups = _bind_multi_insert(block, source, query.branches)
        else:
            branch = query.branches[0]
            groups = [(bind_destination(block, bind_branch(block, source, branch), branch, "insclause-0"),)]
    shared = source.node if len(query.branches) > 1 else None
    return LogicalStatement(tuple(groups), shared, statement.tables, statement.refusal, statement.spellings)


def bind_view(query: tree.Query, context: PlanningContext) -> tuple[ViewDefinition, LogicalStatement]:
    statement = StatementContext(context, bind_subquery, expansions={})
    with _as_hive_reports(statement):
        relation = BlockContext(statement).bind(query)
        columns = named_columns(relation)
    source, position, pieces = query.span.source, query.span.start, []
    for span, text in sorted((statement.expansions or {}).items(), key=lambda item: item[0].start):
        if span.source is source and span.start >= position:
            pieces += [source[position : span.start], text]
            position = span.end
    text = "".join([*pieces, source[position : query.span.end]])
    definition = ViewDefinition(columns, text, [table for table, views in statement.tables if not views])
    sink = Sink(relation.node, ToResult(), Origin(Clause.SELECT), tuple([each.name for each in columns]))
    return definition, LogicalStatement(((sink,),), None, [], statement.refusal, statement.spellings)


def bind_expression(node: tree.Expression, columns: Sequence[Field], context: PlanningContext) -> Expression:
    """Bind an expression that stands outside any query. A column `t.c` may be written `c`, too."""
    bindings, names = [], {}
    for column in columns:
        table, _, name = column.name.lower().rpartition(".")
        bindings.append(Binding(table or None, name, Attribute(column.type, column.name)))
        names[bindings[-1].attribute.name] = Column(column.name, column.type)
    resolver = Resolver(BlockContext(StatementContext(context, bind_subquery)), Scope(bindings))
    return resolver.resolve(node).substitute(names)


@contextmanager
def _as_hive_reports(statement: StatementContext) -> Iterator[None]:
    """At a wrong name the cost-based optimiser gives up in silence, and the other planner stops earlier."""
    try:
        yield
    except SemanticError as error:
        if not statement.refusal or not (error.code in _RETRIED or isinstance(error, AmbiguousColumnError)):
            raise
        cause = f"{error.message}. {error.hint}" if error.hint else error.message
        raise statement.refusal_at(error.span, f"Hive's message hides the cause: {cause}") from None


def _bind_multi_insert(
    block: BlockContext, source: Relation, branches: Sequence[tree.Branch]
) -> list[tuple[Sink, ...]]:
    if selecting := next((branch for branch in branches if not branch.destination), None):
        hint = "Each branch of a multi-insert needs an INSERT before its SELECT."
        raise SemanticError(
            "Invalid Load Table Work or Load File Work", 10322, span=selecting.span, hint=hint
        )
    # Hive names the branches insclause-0, insclause-1…, and takes them in the order of those names.
    names = {branches[number]: f"insclause-{number}" for number in sorted(range(len(branches)), key=str)}
    source = Relation(SharedSource(source.attributes), source.scope)
    statement = block.statement
    earlier, statement.refusal = statement.refusal, None
    aggregates = {
        branch: grouped.node
        for branch in names
        if not branch.lateral_view
        and isinstance((grouped := bind_grouping(block, source, branch)).node, Aggregate)
    }

    def sink_of(branch: tree.Branch, is_shared: bool) -> Sink:
        groups = bind_groups(block, source, branch)
        if is_shared and branch not in aggregates:
            groups = bind_aggregation(
                block, groups, [], [], Origin(Clause.AGGREGATE, name="an earlier INSERT")
            )
        return bind_destination(block, bind_result(block, groups, branch), branch, names[branch])

    sinks = [
        tuple([sink_of(branch, len(group) > 1) for branch in group])
        for group in shuffle_groups(block, list(names), aggregates)
    ]
    # The cost-based optimiser plans only the FROM.
    error, statement.refusal = statement.refusal, earlier
    if error:
        error.hint = "Hive runs this only in a statement with one INSERT, or inside its FROM."
        raise error
    return sinks
