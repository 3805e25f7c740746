"""Queries and inserts. Each becomes one source with one or more branches, as in Hive's own tree."""

from __future__ import annotations

import re

from sqlglot import exp

from hiveplay.conf import limits
from hiveplay.errors import SemanticError, UnsupportedError
from hiveplay.syntax import tree
from hiveplay.syntax.dialect.nodes import span_of, token_of
from hiveplay.syntax.keywords import KEYWORDS
from hiveplay.syntax.lowering.arguments import (
    lower_name,
    lower_names,
    lower_table_name,
    take,
    take_all,
    unknown,
)
from hiveplay.syntax.lowering.sources import SourceLowering

_HINT = re.compile(r"\s*(mapjoin|streamtable|semi)\s*(?:\(([^()]+)\)\s*)?(?:,(?!\s*\Z)|\Z)", re.IGNORECASE)
_HINT_ARGUMENT = re.compile(r"\w+|`\w+`", re.ASCII)
_ARRANGEMENT = ("order", "cluster", "distribute", "sort", "limit")


class Lowering(SourceLowering):
    def query(self, node: exp.Expr) -> tree.Query:
        (with_clause,) = take(node, "with_")
        common_tables = (
            [self._common_table(table) for table in with_clause.expressions] if with_clause else []
        )
        arrangement = take(node, *_ARRANGEMENT)
        query = self._query_body(node)
        self._arrange(query.branches[0], arrangement)
        query.span = span_of(node)
        query.common_tables = common_tables
        return query

    def _common_table(self, node: exp.Expr) -> tree.CommonTable:
        query, alias = take_all(node, "this", "alias")
        return tree.CommonTable(lower_name(alias.this), self.query(query))

    def _query_body(self, node: exp.Expr) -> tree.Query:
        span = span_of(node)
        match node:
            case exp.Select():
                (source,) = take(node, "from_")
                return tree.Query(span, source and self.from_clause(source), [self._branch(node)])
            case exp.Paren():
                return self.query(take_all(node, "this")[0])
            case exp.SetOperation():
                everything = tree.SelectItem(tree.Star(token_of(node)))
                return tree.Query(span, self._set_operation(node), [tree.Branch(span, [everything])])
            case exp.Insert():
                (body,) = take(node, "expression")
                query = self._values(body) if isinstance(body, exp.Values) else self.query(body)
                query.branches[0].destination = self._destination(node)
                return query
            case exp.MultitableInserts():
                source, branches = take_all(node, "source", "expressions")
                return tree.Query(
                    span, self.from_clause(source), [self._whole_branch(part) for part in branches]
                )
        raise unknown(node)

    def _set_operation(self, node: exp.Expr) -> tree.SetOperation:
        links = []
        while isinstance(node, exp.SetOperation):
            links.append(node)
            (node,) = take(node, "this")
        limits.SET_BRANCHES.check(len(links) + 1)
        left: tree.Query | tree.SetOperation = self.query(node)
        for link in reversed(links):
            right, distinct = take_all(link, "expression", "distinct")
            left = tree.SetOperation(
                token_of(link), tree.SetKind[link.key.upper()], distinct, left, self.query(right)
            )
        assert isinstance(left, tree.SetOperation)
        return left

    def _values(self, node: exp.Expr) -> tree.Query:
        rows = [self.expressions(row.expressions) for row in take_all(node, "expressions")[0]]
        return tree.Query(span_of(node), None, [tree.Branch(span_of(node), [], values=rows)])

    def _whole_branch(self, node: exp.Expr) -> tree.Branch:
        """Lower one of the branches that follow a leading FROM."""
        select = take(node, "expression")[0] if isinstance(node, exp.Insert) else node
        arrangement = take(select, *_ARRANGEMENT)
        branch = self._branch(select)
        self._arrange(branch, arrangement)
        if select is not node:
            branch.destination = self._destination(node)
        return branch

    def _destination(self, node: exp.Expr) -> tree.InsertTable | tree.InsertDirectory:
        target, partition, overwrite, if_not_exists = take_all(
            node, "this", "partition", "overwrite", "exists"
        )
        if isinstance(target, exp.Directory):
            return tree.InsertDirectory(span_of(target), *take_all(target, "this", "local", "row_format"))
        table, columns = (
            take_all(target, "this", "expressions") if isinstance(target, exp.Schema) else (target, None)
        )
        return tree.InsertTable(
            lower_table_name(table),
            bool(overwrite),
            self.partition(partition),
            columns and lower_names(columns),
            bool(if_not_exists),
        )

    def partition(self, node: exp.Expr | None) -> list[tree.PartitionValue]:
        return [
            tree.PartitionValue(lower_name(part.this), self.expression(part.expression))
            if isinstance(part, exp.EQ)
            else tree.PartitionValue(lower_name(part), None)
            for part in (node.expressions if node else [])
        ]

    def _branch(self, node: exp.Expr) -> tree.Branch:
        items, distinct, hint, views = take(node, "expressions", "distinct", "hint", "laterals")
        where, group, having, windows = take_all(node, "where", "group", "having", "windows")
        branch = tree.Branch(span_of(node), [], distinct=bool(distinct), hints=_hints(hint) if hint else [])
        if isinstance(items[0], exp.QueryTransform):
            (script,) = items
            (items,) = take(script, "expressions")
            branch.transform = _transform(script)
        limits.COLUMNS.check(len(items))
        branch.items = [self._select_item(item) for item in items]
        branch.lateral_view = self.lateral_view(views[0], None) if views else None
        branch.where = where and self.expression(where.this)
        branch.group_by = group and self._group_by(group)
        branch.having = having and self.expression(having.this)
        branch.windows = self._named_windows(windows or [])
        return branch

    def _select_item(self, node: exp.Expr) -> tree.SelectItem:
        if isinstance(node, exp.Alias | exp.Aliases):
            expression, alias, aliases = take_all(node, "this", "alias", "expressions")
            return tree.SelectItem(self.expression(expression), lower_names(aliases or [alias]))
        return tree.SelectItem(self.expression(node))

    def _group_by(self, node: exp.Expr) -> tree.GroupBy:
        keys, rollup, cube, sets = take_all(node, "expressions", "rollup", "cube", "grouping_sets")
        group = tree.GroupBy(span_of(node), self.expressions(keys), bool(rollup), bool(cube))
        group.grouping_sets = sets and [self.expressions(one.expressions) for one in sets.expressions]
        return group

    def _named_windows(self, definitions: list[exp.Expr]) -> dict[str, tree.Window]:
        windows = {}
        for definition in definitions:
            name = lower_name(take(definition, "this")[0])
            if name.name in windows:
                raise SemanticError(
                    f"{name.span.position} Duplicate definition of window {name.name} is not allowed. "
                    f"Error encountered near token '{name.span.text}'",
                    span=name.span,
                )
            windows[name.name] = self.window(definition)
        return windows

    def _arrange(self, branch: tree.Branch, clauses: list[exp.Expr | None]) -> None:
        """Add the clauses of `_ARRANGEMENT`. As in Hive, each replaces its like inside parentheses."""
        order, cluster, distribute, sort, limit = clauses
        if order:
            branch.order_by = self.sort_keys(order)
        if cluster:
            branch.cluster_by = self.expressions(cluster.expressions)
        if distribute:
            branch.distribute_by = self.expressions(distribute.expressions)
        if sort:
            branch.sort_by = self.sort_keys(sort)
        if limit:
            branch.limit, branch.offset = take_all(limit, "expression", "offset")


def _transform(node: exp.Expr) -> tree.Transform:
    if any(take(node, "record_writer", "record_reader")):
        raise UnsupportedError("RECORDREADER and RECORDWRITER classes", span=span_of(node))
    parts = take_all(node, "command_script", "schema", "row_format_before", "row_format_after")
    return tree.Transform(span_of(node), *parts)


def _hints(node: exp.Expr) -> list[tree.Hint]:
    text = node.expressions[0].removeprefix("/*+").removesuffix("*/")
    hints: list[tree.Hint] = []
    position = 0
    while position < len(text) or not hints:
        match = _HINT.match(text, position)
        arguments = [part.strip() for part in match[2].split(",")] if match and match[2] else []
        if not match or not all(map(_is_hint_argument, arguments)):
            raise SemanticError(
                f"failed to parse query hint: {text.strip()}",
                span=span_of(node),
                hint="The hints are MAPJOIN(a, b), STREAMTABLE(a) and SEMI(…), with commas between them."
                " An alias that is a keyword needs backticks.",
            )
        hints.append(tree.Hint(match[1].upper(), [name.strip("`").lower() for name in arguments]))
        position = match.end()
    return hints


def _is_hint_argument(text: str) -> bool:
    """Even the keywords that are names elsewhere are none in a hint."""
    return bool(_HINT_ARGUMENT.fullmatch(text)) and (text.upper() not in KEYWORDS or text.upper() == "NONE")
