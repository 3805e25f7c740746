"""Where a branch's rows go: to the user, into a table, or into a directory."""

from __future__ import annotations

from dataclasses import replace

from hiveplay.catalog.model import Table, TableKind
from hiveplay.catalog.storage import resolve_storage
from hiveplay.datatypes.casts import JAVA_CASTS, check_cast, no_cast_method
from hiveplay.datatypes.types import VOID, Field
from hiveplay.errors import NoMatchingMethodError, SemanticError
from hiveplay.plan.expressions import Constant, Expression, Origin
from hiveplay.plan.operators import Destination, FileSink, Order, ToDirectory, ToResult, ToTable
from hiveplay.planner.calls import cast, contains_type
from hiveplay.planner.clauses.constraints import default_value, enforce_constraints
from hiveplay.planner.clauses.ordering import Ordering
from hiveplay.planner.clauses.partition_specs import read_partition_spec
from hiveplay.planner.clauses.relations import projected, shuffled
from hiveplay.planner.messages import error_near, error_on, last_leaf, written_table
from hiveplay.planner.names.environment import Environment
from hiveplay.planner.names.lookup import check_buckets, find_table
from hiveplay.planner.names.resolver import Resolver
from hiveplay.planner.names.scope import Attribute, Binding, Relation, Scope
from hiveplay.syntax import tree


def plan_destination(environment: Environment, relation: Relation, branch: tree.Branch, name: str) -> None:
    """`name` is what Hive's messages call the branch."""
    statement, target = environment.statement, branch.destination
    destination: Destination
    if isinstance(target, tree.InsertTable):
        destination = _table_destination(environment, target)
        relation = _as_table_rows(environment, relation, destination, target, name)
    elif isinstance(target, tree.InsertDirectory):
        clause = target.storage
        storage = resolve_storage(
            clause.stored_as,
            input_format=clause.input_format,
            output_format=clause.output_format,
            serde=clause.serde,
            serde_properties=clause.serde_properties,
        )
        columns = tuple(Field(f"_col{n}", attribute.type) for n, attribute in enumerate(relation.attributes))
        destination = ToDirectory(target.path, target.local, storage, columns)
        if any(
            isinstance(s.destination, ToDirectory) and s.destination.path == target.path
            for s in statement.sinks
        ):
            raise SemanticError(f"The same output cannot be present multiple times:  {target.path}", 10087)
    elif statement.creates:
        destination = statement.creates(_new_columns(relation))
    else:
        destination = ToResult()
    origin = Origin("INSERT" if target else "SELECT", branch.span)
    sink = FileSink(destination=destination, schema=relation.operator.schema, origin=origin)
    statement.sinks.append(environment.graph.add(sink, relation.operator))


def insert_in_subquery(target: tree.InsertTable | tree.InsertDirectory) -> SemanticError:
    message = "Cannot insert in a subquery. Inserting to table "
    if isinstance(target, tree.InsertDirectory):
        return error_on(target.span, target.span.text, 10024, message)
    return error_on(target.table.span, _last_leaf(target), 10024, message)


def check_inserted_order(
    environment: Environment, branch: tree.Branch, relation: Relation, ordering: Ordering
) -> None:
    """Under `INSERT INTO t (b, a)`, Hive renames the select list to `_col0`, `_col1`… before it sorts."""
    target = branch.destination
    if not isinstance(target, tree.InsertTable) or not target.columns:
        return
    width = len(find_table(environment.context, target.table).columns)
    width += sum(part.value is None for part in target.partition)
    tables = [binding.table for binding in relation.scope.bindings]
    renamed = [
        Binding(table, f"_col{position}", relation.attributes[0])
        for position, table in enumerate([*tables, *[None] * width][:width])
    ]
    keys = [key.expression for key in (*branch.order_by, *branch.sort_by)]
    keys = [*branch.cluster_by, *branch.distribute_by, *keys]
    try:
        Resolver(environment, Scope(renamed)).resolve_all(keys)
    except SemanticError as error:
        error.hint = "After INSERT with a list of columns, Hive cannot sort by name. Leave the list out."
        # The cost-based optimiser sorts in a subquery of its own where it has to look behind the select list.
        named = Resolver(environment, relation.scope)
        if not ordering.extra and all(map(named.binding_of, keys)):
            raise
        environment.statement.needs_optimiser(error)


def named_columns(relation: Relation) -> tuple[Field, ...]:
    """Return a query's columns as those of a new table or view."""
    fields: dict[str, Field] = {}
    for binding in relation.scope.bindings:
        if binding.name in fields:
            raise SemanticError(
                f"Duplicate column name: {binding.name}", 10036, hint="Give one of them an alias."
            )
        fields[binding.name] = Field(binding.name, binding.attribute.type)
    return tuple(fields.values())


def _new_columns(relation: Relation) -> tuple[Field, ...]:
    columns = named_columns(relation)
    for column in columns:
        if contains_type(column.type, VOID.name):
            message = "CREATE-TABLE-AS-SELECT creates a VOID type, please use CAST to specify the type"
            raise SemanticError(f"{message}, near field:  {column.name}", 10305)
    return columns


def _table_destination(environment: Environment, target: tree.InsertTable) -> ToTable:
    catalog = environment.context.catalog
    table = find_table(environment.context, target.table)
    if table.kind is TableKind.VIEW:
        raise SemanticError(
            "A view cannot be used as target table for LOAD or INSERT", 10090, span=target.table.span
        )
    if table.kind is TableKind.EXTERNAL and not environment.settings.flag("hive.insert.into.external.tables"):
        raise SemanticError(
            f"Inserting into a external table is not allowed {table.name}", 10071, span=target.table.span
        )
    spec = read_partition_spec(environment, table, target)
    destination = ToTable(table, target.overwrite, spec, if_not_exists=target.if_not_exists)
    for sink in environment.statement.sinks:
        other = sink.destination
        if (
            isinstance(other, ToTable)
            and other.table.qualified_name == table.qualified_name
            and _overlap(other, destination)
        ):
            static = "/".join(f"{name}={value}" for name, value in spec.items() if value is not None)
            where = f"{table.name}@{static}" if static else table.name
            raise SemanticError(f"The same output cannot be present multiple times:  {where}", 10087)
    if not target.overwrite and table.properties.get("immutable", "").lower() == "true":
        same = [p for p in catalog.partitions(table) if p.values == tuple(spec.values())] if spec else [None]
        if any(catalog.files(table, partition) for partition in same):
            raise SemanticError(
                f"Inserting into a non-empty immutable table is not allowed {table.name}", 10256
            )
    return destination


def _overlap(first: ToTable, second: ToTable) -> bool:
    is_dynamic = None in first.partition.values()
    return first.partition == second.partition and (first.overwrite or second.overwrite or not is_dynamic)


def _as_table_rows(
    environment: Environment, relation: Relation, destination: ToTable, target: tree.InsertTable, name: str
) -> Relation:
    graph, table = environment.graph, destination.table
    dynamic = [field for field in table.partition_columns if destination.partition[field.name] is None]
    if target.columns:
        relation = _in_table_order(environment, relation, table, dynamic, target, name)
    expected, given = len(table.columns) + len(dynamic), len(relation.attributes)
    if expected != given:
        raise _mismatch(target, f"Table {name} has {expected} columns, but query has {given} columns.")
    if table.buckets:
        check_buckets(table)
        values = _converted(relation, table, target)
        columns = {field.name: value for field, value in zip(table.columns, values, strict=False)}
        sort = [(columns[column], Order(not ascends, ascends)) for column, ascends in table.buckets.sorted_by]
        partition_by = [columns[column] for column in table.buckets.columns]
        relation = shuffled(
            graph,
            relation,
            Origin("CLUSTERED BY", target.table.span),
            sort,
            partition_by,
            table.buckets.count,
        )
    relation = enforce_constraints(environment, relation, table)
    values = _converted(relation, table, target)
    if values == list(relation.attributes):
        return relation
    attributes = [
        Attribute(value.type, field.name)
        for value, field in zip(values, [*table.columns, *dynamic], strict=True)
    ]
    return projected(graph, replace(relation, constants={}), values, attributes, Scope())


def _converted(relation: Relation, table: Table, target: tree.InsertTable) -> list[Expression]:
    values: list[Expression] = list(relation.attributes)
    for position, field in enumerate(table.columns):
        given = values[position].type
        if given != field.type:
            if not field.type.is_primitive:
                raise _mismatch(target, f"Cannot convert column {position} from {given} to {field.type}.")
            if not given.is_primitive and field.type.name in JAVA_CASTS:
                raise NoMatchingMethodError(no_cast_method(given, field.type))
            check_cast(given, field.type)
            values[position] = cast(values[position], field.type)
    return values


def _in_table_order(
    environment: Environment,
    relation: Relation,
    table: Table,
    dynamic: list[Field],
    target: tree.InsertTable,
    name: str,
) -> Relation:
    """Put the columns of `INSERT INTO t (b, a)` in their places, and fill the others."""
    assert target.columns
    fields = [*table.columns, *dynamic]
    known = {field.name for field in fields}
    named: list[str] = []
    for column in target.columns:
        if column.name in named:
            raise error_near(
                column, f"Duplicate column name detected in {table.qualified_name} table schema specification"
            )
        if column.name not in known:
            raise error_near(
                column,
                f"'{column.name}' in insert schema specification is not found among regular columns of "
                f"{table.qualified_name} nor dynamic partition columns.",
            )
        named.append(column.name)
    if len(named) != len(relation.attributes):
        where = f"{name}/{table.database}@{table.name}"
        message = (
            f"Expected {len(named)} columns for {where}; select produces {len(relation.attributes)} columns"
        )
        raise error_near(target.columns[-1], message)
    given = dict(zip(named, relation.attributes, strict=True))
    values = [
        given.get(f.name) or default_value(environment, table, f.name) or Constant(None, f.type)
        for f in fields
    ]
    attributes = [Attribute(value.type, field.name) for value, field in zip(values, fields, strict=True)]
    return projected(environment.graph, relation, values, attributes, Scope())


def _last_leaf(target: tree.InsertTable) -> str:
    if target.partition:
        return last_leaf(target.partition[-1].value or target.partition[-1].name)
    return written_table(target.table)


def _mismatch(target: tree.InsertTable, reason: str) -> SemanticError:
    message = "Cannot insert into target table because column number/types are different"
    return error_on(target.table.span, _last_leaf(target), 10044, message, reason)
