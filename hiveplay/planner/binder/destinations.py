"""Where a branch's rows go: to the user, into a table, or into a directory."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from hiveplay.catalog.model import Table, TableKind
from hiveplay.catalog.storage import resolve_storage
from hiveplay.datatypes.casts import JAVA_CASTS, check_cast, no_cast_method
from hiveplay.datatypes.types import VOID, Field
from hiveplay.errors import NoMatchingMethodError, SemanticError
from hiveplay.plan.expressions import Constant, Expression
from hiveplay.plan.logical_statement import Sink
from hiveplay.plan.operators import ToDirectory, ToResult, ToTable
from hiveplay.plan.origins import Clause, Origin
from hiveplay.planner.binder.block_context import BlockContext
from hiveplay.planner.binder.constraints import default_value, row_check
from hiveplay.planner.binder.lookup import check_buckets, find_table
from hiveplay.planner.binder.ordering import Ordering
from hiveplay.planner.binder.partition_specs import read_partition_spec
from hiveplay.planner.binder.resolver import Resolver
from hiveplay.planner.binder.scope import Binding, Relation, Scope
from hiveplay.planner.calls import contains_type
from hiveplay.planner.messages import error_near, error_on, last_leaf, written_table
from hiveplay.syntax import tree


def bind_destination(block: BlockContext, relation: Relation, branch: tree.Branch, name: str) -> Sink:
    """`name` is what Hive's messages call the branch."""
    statement, target = block.statement, branch.destination
    sink = Sink(relation.node, ToResult(), Origin(Clause.INSERT if target else Clause.SELECT, branch.span))
    if isinstance(target, tree.InsertTable):
        sink = _into_table(block, sink, target, name)
        if not (target.columns or target.write_type) and block.settings.flag("hiveplay.warnings"):
            _warn_of_misplaced_columns(block, relation, sink)
    elif isinstance(target, tree.InsertDirectory):
        clause = target.storage
        storage = resolve_storage(
            clause.stored_as,
            input_format=clause.input_format,
            output_format=clause.output_format,
            serde=clause.serde,
            serde_properties=clause.serde_properties,
        )
        sink = replace(sink, destination=ToDirectory(target.path, target.local, storage, ()))
        if any(
            isinstance(s.destination, ToDirectory) and s.destination.path == target.path
            for s in statement.sinks
        ):
            raise SemanticError(f"The same output cannot be present multiple times:  {target.path}", 10087)
    elif statement.creates:
        names = tuple([column.name for column in _new_columns(relation)])
        sink = replace(sink, destination=statement.creates, names=names)
    else:
        sink = replace(sink, names=tuple(statement.headers), twins=frozenset(statement.twins))
    statement.sinks.append(sink)
    return sink


def insert_in_subquery(target: tree.InsertTable | tree.InsertDirectory) -> SemanticError:
    message = "Cannot insert in a subquery. Inserting to table "
    if isinstance(target, tree.InsertDirectory):
        return error_on(target.span, target.span.text, 10024, message)
    return error_on(target.table.span, _last_leaf(target), 10024, message)


def check_inserted_order(
    block: BlockContext, branch: tree.Branch, relation: Relation, ordering: Ordering
) -> None:
    """Under `INSERT INTO t (b, a)`, Hive renames the select list to `_col0`, `_col1`… before it sorts."""
    target = branch.destination
    if not isinstance(target, tree.InsertTable) or not target.columns:
        return
    width = len(find_table(block.context, target.table).columns)
    width += sum(part.value is None for part in target.partition)
    tables = [binding.table for binding in relation.scope.bindings]
    renamed = [
        Binding(table, f"_col{position}", relation.attributes[0])
        for position, table in enumerate([*tables, *[None] * width][:width])
    ]
    keys = [key.expression for key in (*branch.order_by, *branch.sort_by)]
    keys = [*branch.cluster_by, *branch.distribute_by, *keys]
    try:
        Resolver(block, Scope(renamed)).resolve_all(keys)
    except SemanticError as error:
        error.hint = "After INSERT with a list of columns, Hive cannot sort by name. Leave the list out."
        # The cost-based optimiser sorts in a subquery of its own where it has to look behind the select list.
        named = Resolver(block, relation.scope)
        if not ordering.extra and all(map(named.binding_of, keys)):
            raise
        block.statement.refuse_without_optimiser(error)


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


def _table_destination(block: BlockContext, target: tree.InsertTable) -> ToTable:
    catalog = block.context.catalog
    table = find_table(block.context, target.table)
    if table.kind in (TableKind.VIEW, TableKind.MATERIALIZED_VIEW):
        raise SemanticError(
            "A view cannot be used as target table for LOAD or INSERT", 10090, span=target.table.span
        )
    if table.kind is TableKind.EXTERNAL and not block.settings.flag("hive.insert.into.external.tables"):
        raise SemanticError(
            f"Inserting into a external table is not allowed {table.name}", 10071, span=target.table.span
        )
    spec = read_partition_spec(block, table, target)
    destination = ToTable(
        table, target.overwrite, spec, if_not_exists=target.if_not_exists, write_type=target.write_type
    )
    for sink in block.statement.sinks:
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
    if first.write_type:
        return False
    is_dynamic = None in first.partition.values()
    return first.partition == second.partition and (first.overwrite or second.overwrite or not is_dynamic)


def _into_table(block: BlockContext, sink: Sink, target: tree.InsertTable, name: str) -> Sink:
    destination = _table_destination(block, target)
    table, given = destination.table, sink.query.outputs
    dynamic = [field for field in table.partition_columns if destination.partition[field.name] is None]
    placement = _placement(block, len(given), table, dynamic, target, name) if target.columns else ()
    row = [given[each] if isinstance(each, int) else each for each in placement] or given
    if (expected := len(destination.columns) + len(dynamic)) != len(row):
        raise _mismatch(target, f"Table {name} has {expected} columns, but query has {len(row)} columns.")
    if table.buckets:
        check_buckets(table)
    if destination.write_type is tree.WriteType.DELETE:
        return replace(sink, destination=destination)
    row = row[1:] if destination.changes_rows else row
    check = row_check(block, table, row)
    _check_conversions(row, table, target)
    return replace(sink, destination=destination, placement=placement, check=check)


def _warn_of_misplaced_columns(block: BlockContext, relation: Relation, sink: Sink) -> None:
    """One column under another's name may be meant. One that also displaces a second one hardly is."""
    target = sink.destination
    assert isinstance(target, ToTable)
    names = [column.name for column in target.table.columns]
    names += [key for key, value in target.partition.items() if value is None]
    given = dict(zip(names, [binding.name for binding in relation.scope.bindings], strict=False))
    misplaced = {column: name for column, name in given.items() if name != column and name in given}
    for column, name in misplaced.items():
        if name in misplaced:
            block.context.warn(
                f"INSERT goes by position, so the query's {name} goes into {target.table.name}.{column},"
                f" and its {misplaced[name]} into {name}. If that is meant, give them those aliases."
            )
            return


def _check_conversions(row: Sequence[Expression], table: Table, target: tree.InsertTable) -> None:
    for position, field in enumerate(table.columns):
        given = row[position].type
        if given != field.type:
            if not field.type.is_primitive:
                raise _mismatch(target, f"Cannot convert column {position} from {given} to {field.type}.")
            if not given.is_primitive and field.type.name in JAVA_CASTS:
                raise NoMatchingMethodError(no_cast_method(given, field.type))
            check_cast(given, field.type)


def _placement(
    block: BlockContext, width: int, table: Table, dynamic: list[Field], target: tree.InsertTable, name: str
) -> tuple[int | Expression, ...]:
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
    if len(named) != width:
        where = f"{name}/{table.database}@{table.name}"
        message = f"Expected {len(named)} columns for {where}; select produces {width} columns"
        raise error_near(target.columns[-1], message)
    positions = {name: position for position, name in enumerate(named)}
    return tuple(
        positions[f.name]
        if f.name in positions
        else default_value(block, table, f.name) or Constant(None, f.type)
        for f in fields
    )


def _last_leaf(target: tree.InsertTable) -> str:
    if target.partition:
        return last_leaf(target.partition[-1].value or target.partition[-1].name)
    return written_table(target.table)


def _mismatch(target: tree.InsertTable, reason: str) -> SemanticError:
    message = "Cannot insert into target table because column number/types are different"
    return error_on(target.table.span, _last_leaf(target), 10044, message, reason)
