"""UPDATE, DELETE and MERGE as the inserts that Hive rewrites them to, with Hive's checks.

    UPDATE t SET b = 1 WHERE p      INSERT INTO t SELECT ROW__ID, a, 1 FROM t WHERE p SORT BY ROW__ID

    MERGE INTO t USING s ON c       FROM t RIGHT JOIN s ON c
    WHEN MATCHED THEN DELETE        INSERT INTO t SELECT t.ROW__ID WHERE c SORT BY t.ROW__ID
    WHEN NOT MATCHED THEN INSERT…   INSERT INTO t SELECT … WHERE t.key IS NULL
                                    INSERT INTO merge_tmp_table SELECT cardinality_violation(t.ROW__ID)
                                      WHERE c GROUP BY t.ROW__ID HAVING count(*) > 1

Each insert's `write_type` says what becomes of the rows that it gets.
"""

from __future__ import annotations

import copy
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

from hiveplay.catalog.acid import is_full_acid, is_transactional
from hiveplay.catalog.model import Table
from hiveplay.commands.context import Context
from hiveplay.commands.ddl.transactional import TRANSACTIONS_HINT, has_transactions
from hiveplay.commands.dml.query_catalog import QueryCatalog
from hiveplay.commands.lookup import require_table, written_in_full
from hiveplay.datatypes.types import INT, VOID, Field
from hiveplay.errors import HiveError, SemanticError, Span, did_you_mean
from hiveplay.plan.operators import CARDINALITY_TABLE, ROW_ID
from hiveplay.planner.context import PlanningContext
from hiveplay.syntax import tree
from hiveplay.syntax.parser import parse_expression
from hiveplay.syntax.row_changes import Action, Merge, RowChange
from hiveplay.syntax.tree import WriteType

_COMPARISONS = {"=", "==", "<", "<=", ">", ">=", "<>", "!=", "like"}
#: The usual functions on a join key, each of which gives NULL for NULL.
_STRICT = {"+", "-", "*", "/", "concat", "lower", "upper", "trim", "substr", "substring", "to_date", "md5"}
_MATCHING_NULLS = {"<=>", "coalesce", "nvl", "isnull"}


def as_insert(
    statement: RowChange, planning: PlanningContext, context: Context
) -> tuple[tree.Query, PlanningContext]:
    """Return the query, and what to plan it under."""
    table = _target(statement, context)
    if isinstance(statement, Merge):
        query = _MergeRewriter(statement, table, planning).query()
    else:
        [action] = statement.actions
        branch = _Rewriter(statement, table).change(action, action.condition)
        query = tree.Query(statement.span, tree.TableSource(statement.table), [branch])
    if any(action.kind is not WriteType.INSERT for action in statement.actions):
        _check_changeable(table)
    settings = copy.deepcopy(planning.settings)
    settings.set("hive.exec.dynamic.partition.mode", "nonstrict")
    settings.set("hive.optimize.reducededuplication.min.reducer", "1")
    # Hive's analyser for these statements never calls the cost-based optimiser.
    settings.set("hive.cbo.enable", "false")
    assert isinstance(planning.catalog, QueryCatalog)
    check = Table(context.database, CARDINALITY_TABLE, (Field("val", INT),))
    return query, replace(planning, settings=settings, catalog=replace(planning.catalog, stand_in=check))


@contextmanager
def without_optimiser() -> Iterator[None]:
    """Take back the planner's advice to turn the cost-based optimiser on, which does not help here."""
    try:
        yield
    except HiveError as error:
        if "hive.cbo.enable" in (error.hint or ""):
            error.hint = "Hive takes no such subquery where rows change. Put it into the USING of a MERGE."
        raise


def _target(statement: RowChange, context: Context) -> Table:
    if not has_transactions(context.settings):
        problem = "Attempt to do update or delete using transaction manager that does not support these"
        raise SemanticError(f"{problem} operations.", 10294, hint=TRANSACTIONS_HINT)
    table = require_table(statement.table, context, written_in_full(statement.table, context))
    if table.view_text is not None:
        raise SemanticError("You cannot update or delete records in a view", 10402, span=statement.table.span)
    return table


def _check_changeable(table: Table) -> None:
    attempt = f"Attempt to do update or delete on table {table.qualified_name} that is"
    hint = "Rows change only in a table that is STORED AS ORC with TBLPROPERTIES ('transactional'='true')."
    if not is_transactional(table):
        raise SemanticError(f"{attempt} not transactional", 10297, hint=hint)
    if not is_full_acid(table):
        raise SemanticError(f"{attempt} insert-only transactional", 10414, hint=hint)


class _Rewriter:
    def __init__(self, statement: RowChange, table: Table) -> None:
        self.table = table
        self.name = statement.table

    def column(self, name: str) -> tree.Expression:
        return _name(name)

    def identity(self) -> list[tree.Expression]:
        """Return the columns that tell the table's rows apart."""
        return [self.column(name) for name in ("row__id", *[c.name for c in self.table.partition_columns])]

    def change(self, action: Action, where: tree.Expression | None) -> tree.Branch:
        row_id, *partition = self.identity()
        row = self._updated_row(action) if action.kind is WriteType.UPDATE else []
        branch = self.branch(action, [row_id, *row, *partition], where)
        branch.sort_by = [tree.SortKey(self.column("row__id"))]
        return branch

    def branch(
        self, action: Action, values: Sequence[tree.Expression], where: tree.Expression | None
    ) -> tree.Branch:
        names = [tree.Name(self.name.span, column.name) for column in self.table.partition_columns]
        partition = [tree.PartitionValue(name, None) for name in names]
        target = tree.InsertTable(self.name, False, partition, write_type=action.kind)
        return tree.Branch(action.span, [tree.SelectItem(value) for value in values], target, where=where)

    def with_default(self, value: tree.Expression, column: str) -> tree.Expression:
        if not (isinstance(value, tree.Name) and value.span.text.lower() == "default"):
            return value
        for known in self.table.constraints:
            if known.kind == "DEFAULT" and known.enabled and known.expression and column in known.columns:
                return parse_expression(known.expression)
        return tree.Literal(value.span, None, VOID)

    def _updated_row(self, action: Action) -> list[tree.Expression]:
        for name, _ in action.assignments:
            self._check_assignable(name)
        values = {name.name: self.with_default(value, name.name) for name, value in action.assignments}
        return [values.get(column.name) or self.column(column.name) for column in self.table.columns]

    def _check_assignable(self, name: tree.Name) -> None:
        table, span = self.table, name.span
        hint = "Insert the rows anew, and delete the old ones."
        if any(column.name == name.name for column in table.partition_columns):
            problem = "Updating values of partition columns is not supported"
            raise SemanticError(problem, 10292, span=span, hint=hint)
        if table.buckets and name.name in table.buckets.columns:
            problem = f"Updating values of bucketing columns is not supported.  Column {name.name}."
            raise SemanticError(problem, 10302, span=span, hint=hint)
        if name.name not in (names := [column.name for column in table.columns]):
            written = span.text.strip("`")
            problem = (
                f'Target column "{written}" of set clause is not found in table "{table.qualified_name}".'
            )
            raise SemanticError(problem, 10408, span=span, hint=did_you_mean(name.name, names))


class _MergeRewriter(_Rewriter):
    def __init__(self, merge: Merge, table: Table, planning: PlanningContext) -> None:
        super().__init__(merge, table)
        self.merge = merge
        self.planning = planning
        self.alias = merge.alias.name if merge.alias else merge.table.name
        self.matched = [action for action in merge.actions if action.kind is not WriteType.INSERT]
        self.inserts = len(self.matched) < len(merge.actions)
        #: Whether a row of the join has a target row exactly if it has values in the target's columns of ON.
        self.rejects_nulls = any(map(self._needs_target_value, _conjuncts(merge.condition)))

    def column(self, name: str) -> tree.Expression:
        field = _name(name)
        return tree.Dot(_unwritten(f"{self.alias}.{field.span.text}"), _name(self.alias), field)

    def query(self) -> tree.Query:
        merge = self.merge
        self._check_clauses()
        changes = {action.kind: self.change(action, self._reaching(action)) for action in self.matched}
        # Hive plans the branches in the order of its names for them: deleteclause, insclause, updateclause.
        branches = [changes.get(WriteType.DELETE)]
        if self.inserts:
            branches.append(self._insert(merge.actions[-1]))
        if self.matched and self.planning.settings.flag("hive.merge.cardinality.check"):
            branches.append(self._cardinality_check())
        branches.append(changes.get(WriteType.UPDATE))
        self._warn_of_differences()
        kind = tree.JoinKind.RIGHT if self.inserts else tree.JoinKind.INNER
        target = tree.TableSource(merge.table, merge.alias)
        join = tree.Join(merge.join_span, kind, target, merge.source, merge.condition)
        return tree.Query(merge.span, join, list(filter(None, branches)))

    def _check_clauses(self) -> None:
        text = self.merge.span.source.strip()
        for kind, code in ((WriteType.DELETE, 10405), (WriteType.UPDATE, 10406)):
            if len(same := [action for action in self.matched if action.kind is kind]) > 1:
                problem = f"MERGE statment can have at most 1 WHEN MATCHED ... {kind.value} clause: <{text}>"
                raise SemanticError(problem, code, span=same[1].span)
        if len(self.matched) == 2 and self.matched[0].condition is None:
            raise SemanticError(
                'MERGE statement with both UPDATE and DELETE clauses requires "AND <boolean>" on the 1st '
                f"WHEN MATCHED clause of <{text}>",
                10404,
                span=self.matched[0].span,
            )

    def _is_matched(self, span: Span) -> list[tree.Expression]:
        if self.rejects_nulls or not self.inserts:
            return [self.merge.condition]
        return [self.merge.condition, _call(span, "isnotnull", self.column("row__id"))]

    def _reaching(self, action: Action) -> tree.Expression:
        """As in Hive, a row for which the first clause's condition is NULL reaches neither clause."""
        tests = [*self._is_matched(action.span), *filter(None, [action.condition])]
        if action is not (first := self.matched[0]) and first.condition:
            tests.append(_call(first.condition.span, "not", first.condition))
        return _all_of(action.span, tests)

    def _insert(self, action: Action) -> tree.Branch:
        condition = self.merge.condition
        keys = list(filter(None, map(self._target_column, _parts(condition))))
        if not keys:
            raise HiveError(
                f"IllegalArgumentException No columns from target table '{self.alias}' found in ON clause "
                f"'{condition.span.text}' of MERGE statement."
            )
        absent = keys if self.rejects_nulls else ["row__id"]
        tests = [_call(action.span, "isnull", self.column(name)) for name in absent]
        names = [column.name for column in self.table.columns] + [""] * len(action.values)
        values = [self.with_default(value, name) for value, name in zip(action.values, names, strict=False)]
        return self.branch(action, values, _all_of(action.span, [*tests, *filter(None, [action.condition])]))

    def _cardinality_check(self) -> tree.Branch:
        span = self.merge.join_span

        def count() -> tree.Expression:
            return parse_expression("count(*)")

        # A trace goes on, so that it can show the rows.
        violation = tree.Call(span, "cardinality_violation", span, self.identity())
        return tree.Branch(
            span,
            [tree.SelectItem(count() if self.planning.is_traced else violation)],
            tree.InsertTable(tree.TableName(span, None, CARDINALITY_TABLE), False),
            where=_all_of(span, self._is_matched(span)),
            group_by=tree.GroupBy(span, self.identity()),
            having=_call(span, ">", count(), tree.Literal(span, 1, INT)),
        )

    def _target_column(self, node: tree.Expression) -> str | None:
        match node:
            case tree.Dot(base=tree.Name(name=self.alias), field=field):
                return field.name
            case tree.Name(name=name):
                columns = (*self.table.columns, *self.table.partition_columns)
                return name if any(column.name == name for column in columns) else None
        return None

    def _needs_target_value(self, node: tree.Expression) -> bool:
        """Tell whether an expression is NULL where one of the target's columns is."""
        match node:
            case tree.Call(name=name, arguments=arguments) if name in _COMPARISONS | _STRICT:
                return any(map(self._needs_target_value, arguments))
            case tree.Cast(operand=operand):
                return self._needs_target_value(operand)
        return self._target_column(node) is not None

    def _warn_of_differences(self) -> None:
        merge, warn = self.merge, self.planning.warn
        calls = {part.name for part in _parts(merge.condition) if isinstance(part, tree.Call)}
        if self.inserts and not self.rejects_nulls and calls & _MATCHING_NULLS:
            warn(
                "Hive takes a row as not matched where the target's columns in ON are NULL, so the cluster "
                "will differ for NULL keys: it inserts them even where they match."
            )
        # Hive pastes the text of each condition into a WHERE clause, without parentheses.
        pasted = [action.condition for action in merge.actions]
        pasted += [merge.condition] if any(action.condition for action in self.matched) else []
        for condition in filter(None, pasted):
            span = condition.span
            is_wrapped = span.source[: span.start].rstrip().endswith("(")
            if isinstance(condition, tree.Call) and condition.name == "or" and not is_wrapped:
                warn(
                    f"Hive binds the OR in `{span.text}` more loosely than the rest of the MERGE, so the "
                    "cluster will differ. Put that condition in parentheses."
                )


def _unwritten(text: str) -> Span:
    return Span(text, 0, len(text))


def _name(name: str) -> tree.Name:
    return tree.Name(_unwritten(ROW_ID if name == "row__id" else name), name)


def _call(span: Span, name: str, *arguments: tree.Expression) -> tree.Call:
    return tree.Call(span, name, span, list(arguments), is_operator=True)


def _all_of(span: Span, tests: Sequence[tree.Expression]) -> tree.Expression:
    conjuncts = [conjunct for test in tests for conjunct in _conjuncts(test)]
    return _call(span, "and", *conjuncts) if len(conjuncts) > 1 else conjuncts[0]


def _conjuncts(node: tree.Expression) -> list[tree.Expression]:
    return node.arguments if isinstance(node, tree.Call) and node.name == "and" else [node]


def _parts(node: tree.Expression) -> Iterator[tree.Expression]:
    """Yield an expression and all within it, down to the columns."""
    yield node
    match node:
        case tree.Call(arguments=arguments):
            for argument in arguments:
                yield from _parts(argument)
        case tree.Cast(operand=inner) | tree.Dot(base=tree.Dot() | tree.Call() as inner):
            yield from _parts(inner)
