"""The FROM clause. sqlglot's lists of joins and lateral views become a tree that nests to the left."""

from __future__ import annotations

from sqlglot import exp

from hiveplay.conf import limits
from hiveplay.errors import SemanticError, Span
from hiveplay.syntax import literals, tree
from hiveplay.syntax.dialect import nodes
from hiveplay.syntax.dialect.nodes import span_of, token_of
from hiveplay.syntax.lowering.arguments import (
    lower_name,
    lower_names,
    lower_table_name,
    take,
    take_all,
    unknown,
)
from hiveplay.syntax.lowering.expressions import ExpressionLowering


class SourceLowering(ExpressionLowering):
    def from_clause(self, node: exp.Expr) -> tree.Source:
        (source,) = take_all(node, "this")
        limits.JOINED_TABLES.check(_count_sources(source))
        return self.source(source)

    def source(self, node: exp.Expr) -> tree.Source:
        views, joins = take(node, "laterals", "joins")
        source = self._plain_source(node)
        for view in views or []:
            source = self.lateral_view(view, source)
        for join in joins or []:
            source = self._join(join, source)
        return source

    def _plain_source(self, node: exp.Expr) -> tree.Source:
        match node:
            case exp.Table():
                return self._table(node)
            case exp.Subquery():
                query, alias = take_all(node, "this", "alias")
                return tree.DerivedTable(self.query(query), lower_name(alias.this))
            case exp.Paren():
                return self.source(take_all(node, "this")[0])
            case exp.Values():
                (alias,) = take(node, "alias")
                item = tree.SelectItem(self._inline(node), lower_names(alias.args["columns"]))
                span = span_of(node)
                return tree.DerivedTable(
                    tree.Query(span, None, [tree.Branch(span, [item])]), lower_name(alias.this)
                )
            case nodes.UniqueJoin():
                parts = [take_all(part, "this", "expressions", "preserve") for part in node.expressions]
                inputs = [
                    tree.UniqueJoinInput(self._table(table), self.expressions(keys), preserve)
                    for table, keys, preserve in parts
                ]
                return tree.UniqueJoin(span_of(node), inputs)
        raise unknown(node)

    def _table(self, node: exp.Expr) -> tree.TableSource:
        alias, sample = take(node, "alias", "sample")
        return tree.TableSource(
            lower_table_name(node), alias and lower_name(alias.this), sample and self._sample(sample)
        )

    def _sample(self, node: exp.Expr) -> tree.BucketSample | tree.SplitSample:
        percent, rows, size = take(node, "percent", "rows", "size")
        numerator, denominator, keys = take_all(node, "bucket_numerator", "bucket_denominator", "expressions")
        if percent:
            return _percent_sample(span_of(percent))
        if rows:
            return tree.SplitSample(span_of(rows), literals.java_int(span_of(rows)), "rows")
        if size:
            span = span_of(size)
            count = literals.java_int(Span(span.source, span.start, span.end - 1))
            return tree.SplitSample(span, count * 1024 ** "BKMG".index(span.text[-1].upper()), "bytes")
        return tree.BucketSample(numerator, denominator, self.expressions(keys))

    def _join(self, node: exp.Expr, left: tree.Source) -> tree.Join:
        right, side, kind, condition, using = take_all(node, "this", "side", "kind", "on", "using")
        side = "SEMI" if kind == "SEMI" else side or "INNER"
        join = tree.Join(span_of(node), tree.JoinKind[side], left, self.source(right))
        join.condition = condition and self.expression(condition)
        join.using = lower_names(using)
        return join

    def lateral_view(self, node: exp.Expr, source: tree.Source | None) -> tree.LateralView:
        function, alias, is_view, outer = take_all(node, "this", "alias", "view", "outer")
        call = self.call(function) if is_view else self._inline(function)
        name, columns = take_all(alias, "this", "columns")
        return tree.LateralView(
            span_of(node), source, call, lower_name(name), lower_names(columns), bool(outer)
        )

    def _inline(self, values: exp.Expr) -> tree.Call:
        rows = self._call(values, "array", take_all(values, "expressions")[0])
        return tree.Call(rows.span, "inline", token_of(values), [rows])


def _count_sources(node: exp.Expr) -> int:
    own = _count_sources(node.this) if isinstance(node, exp.Paren) else 1
    joined = sum([_count_sources(join.this) for join in node.args.get("joins", [])])
    return own + len(node.args.get("laterals", [])) + joined


def _percent_sample(span: Span) -> tree.SplitSample:
    percent = float(span.text)
    if percent > 100:
        message = "Sampling percentage should be between 0 and 100"
        raise SemanticError(
            f"{span.position} {message}. Error encountered near token '{span.text}'", span=span
        )
    return tree.SplitSample(span, percent, "percent")
