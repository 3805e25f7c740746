"""The FROM clause: tables, subqueries, joins and lateral views."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import count
from typing import Any

from sqlglot import exp

from hiveplay.errors import UnsupportedError
from hiveplay.syntax.dialect import nodes
from hiveplay.syntax.dialect.declarations import read_properties
from hiveplay.syntax.dialect.expressions import ExpressionParser
from hiveplay.syntax.dialect.terms import SET_OPERATORS, found
from hiveplay.syntax.dialect.tokenizer import BYTE_LENGTH, NUMBER, STRING, HiveToken

_JOIN_STARTS = {",", "JOIN", "INNER", "CROSS", "LEFT", "RIGHT", "FULL"}
#: Words that are not reserved and start a clause, with what then follows them.
_CLAUSE_STARTS = {"LIMIT": NUMBER, "CLUSTER": "BY", "DISTRIBUTE": "BY", "SORT": "BY"}


class SourceParser(ExpressionParser):
    """A source holds its own lateral views in `laterals`, and the first one holds the `joins`."""

    ADD_JOIN_ON_TRUE = False

    def parse_query(self) -> exp.Expr:
        raise NotImplementedError

    def at_alias(self) -> bool:
        return self._curr.is_name and _CLAUSE_STARTS.get(self._curr.word) != self.peek(1).word

    def _parse_table(self, *_: Any, **__: Any) -> exp.Expr:
        if self._prev.word != "FROM":
            return self.parse_source("joinSourcePart")
        if self._curr.word == "UNIQUEJOIN":
            return self._parse_unique_join()
        return self._parse_joined("join source")

    def _parse_joined(self, context: str) -> exp.Expr:
        if self._curr.word == "(" and not self._at_derived_table():
            self._advance()
            source: exp.Expr = exp.Paren(this=self._parse_joined("joinSource"))
            self.expect(")")
        else:
            source = self.parse_source(context)
        joins = []
        while self._curr.word in _JOIN_STARTS:
            joins.append(self._parse_one_join())
        source.set("joins", joins)
        return source

    def _at_derived_table(self) -> bool:
        """Tell a subquery from joins in parentheses."""
        following = self.peek(1).word
        if following == "(":
            return self._index in self._query_openings and self._at_plain_set_operand()
        return following in ("WITH", "SELECT", "MAP", "REDUCE", "FROM")

    def _at_plain_set_operand(self) -> bool:
        """Hive sees a subquery in `((…) UNION` only where the inner query has no UNION, ORDER BY or LIMIT."""
        depth = 0
        for distance in count(1):
            word, following = self.peek(distance).word, self.peek(distance + 1).word
            depth += (word == "(") - (word == ")")
            if depth == 0:
                break
            if depth == 1 and (
                word in SET_OPERATORS or word == "ORDER" or _CLAUSE_STARTS.get(word) == following
            ):
                return False
        return following in SET_OPERATORS

    def _parse_one_join(self) -> exp.Join:
        first, word = self._index, self._curr.word
        join = found(self._parse_join())
        if word == "," and self._curr.word in ("ON", "USING"):
            self.parse_expression() if self.take().word == "ON" else self._parse_using_identifiers()
            self.fail_predicate(
                "joinSource", "join source", "A join with ON or USING needs JOIN, not a comma."
            )
        return self._place(join, first, None)

    def _parse_join_parts(self) -> tuple[None, HiveToken | None, HiveToken | None]:
        """Return the method, the side and the kind. Hive has fewer pairs of them than sqlglot."""
        side = self.take() if self._curr.word in ("LEFT", "RIGHT", "FULL") else None
        kinds = ("INNER", "CROSS") if not side else ("OUTER", "SEMI") if side.word == "LEFT" else ("OUTER",)
        return None, side, self.take() if self._curr.word in kinds else None

    def _parse_joins(self, *_: Any, **__: Any) -> Iterator[exp.Join]:
        """Joins nest only in parentheses. Looking for `a JOIN b JOIN c ON … ON …` takes exponential time."""
        return iter(())

    def _parse_using_identifiers(self) -> list[exp.Expr]:
        return self.wrapped(self.parse_identifier)

    def parse_source(self, context: str) -> exp.Expr:
        source: exp.Expr
        if self._curr.word == "(":
            source = self._parse_derived_table()
        elif self._curr.word == "TABLE":
            source = self._parse_virtual_table()
        elif not self._curr.is_name:
            self.unrecognized(context)
        elif self.peek(1).word == "(" and self.peek(2).word == "ON":
            raise UnsupportedError("partitioned table functions", span=self.span_of(self._curr))
        elif self.peek(1).word == "(" and self.peek(2).word != STRING:
            self.unrecognized("joinSource", ahead=2)
        else:
            source = self._parse_table_source(before_keys=False)
        views = []
        while self._curr.word == "LATERAL" or self.at(",", "LATERAL"):
            views.append(self.parse_lateral_view())
        source.set("laterals", views)
        return source

    def _parse_derived_table(self) -> exp.Subquery:
        self.expect("(")
        query = self.parse_query()
        self.expect(")", context="subquery source")
        self.accept("AS")
        if self._curr.word in SET_OPERATORS and self.peek(-1).word == ")":
            hint = f"Before {self._curr.word}, write this subquery as SELECT * FROM (…) t."
            self.unrecognized("subquery source", hint=hint)
        if not self._curr.is_name:
            self.unrecognized("subquery source", hint="A subquery in FROM needs an alias: (SELECT …) t.")
        return exp.Subquery(this=query, alias=exp.TableAlias(this=self.parse_identifier()))

    def parse_table_name(self) -> exp.Table:
        first = self._index
        name = self.parse_identifier("table name")
        if self.accept("."):
            return self.node(exp.Table, first, db=name, this=self.parse_identifier("table name"))
        return self.node(exp.Table, first, this=name)

    def _parse_table_source(self, before_keys: bool) -> exp.Table:
        table = self.parse_table_name()
        if self.at("(", STRING):
            first = self._index
            read_properties(self)
            raise UnsupportedError("table properties in a FROM clause", span=self.span_from(first))
        if self._curr.word == "TABLESAMPLE":
            table.set("sample", self._parse_sample())
        if self.accept("AS") or (self.at_alias() and (before_keys or self.peek(1).word != "(")):
            table.set("alias", exp.TableAlias(this=self.parse_identifier("table source")))
        return table

    def _parse_sample(self) -> exp.TableSample:
        self.expect("TABLESAMPLE", "(")
        if self.accept("BUCKET"):
            numerator = self.integer()
            self.expect("OUT", "OF")
            denominator = self.integer()
            keys = self.listed(self.parse_expression) if self.accept("ON") else []
            sample = exp.TableSample(
                bucket_numerator=numerator, bucket_denominator=denominator, expressions=keys
            )
        else:
            first = self._index
            is_size = self.expect_any((NUMBER, BYTE_LENGTH), "table sample specification") == BYTE_LENGTH
            amount = self.node(exp.Literal, first, this=self._prev.text, is_string=False)
            unit = "size" if is_size else self.expect_any(("PERCENT", "ROWS"), "table sample specification")
            sample = exp.TableSample(**{unit.lower(): amount})
        self.expect(")")
        return sample

    def parse_lateral_view(self) -> exp.Lateral:
        after_comma = self.accept(",")
        first = self._index
        self.expect("LATERAL")
        if self._curr.word == "TABLE":
            values = self._parse_table_values()
            alias = self.parse_identifier("table alias")
            columns = self.wrapped(self.parse_identifier) if self._curr.word == "(" else []
            return self.node(
                exp.Lateral, first, this=values, alias=exp.TableAlias(this=alias, columns=columns)
            )
        self.expect("VIEW")
        outer = not after_comma and self.accept("OUTER")
        call = self.parse_call()
        if self._curr.word == "AS":
            self.unrecognized("table alias", hint="The view needs an alias before AS: explode(a) v AS item.")
        alias = self.parse_identifier("table alias")
        columns = (
            self.listed_while(self.parse_identifier, lambda token: token.is_name) if self.accept("AS") else []
        )
        names = exp.TableAlias(this=alias, columns=columns)
        return self.node(exp.Lateral, first, this=call, alias=names, view=True, outer=outer)

    def _parse_virtual_table(self) -> exp.Values:
        values = self._parse_table_values()
        alias = self.parse_identifier("table alias")
        # Hive wants the closing parenthesis even where no columns are named.
        columns = self.listed(self.parse_identifier) if self.accept("(") else []
        self.expect(")")
        values.set("alias", exp.TableAlias(this=alias, columns=columns))
        return values

    def _parse_table_values(self) -> exp.Values:
        self.expect("TABLE", "(")
        values = self.parse_values()
        self.expect(")")
        self.accept("AS")
        return values

    def parse_values(self) -> exp.Values:
        first = self._index
        self.expect("VALUES")
        return self.node(exp.Values, first, first, expressions=self.listed(self.parse_tuple))

    def _parse_unique_join(self) -> exp.Expr:
        first = self._index
        self.expect("UNIQUEJOIN")
        inputs = self.listed(self._parse_unique_join_input)
        if len(inputs) == 1:
            self.mismatch(",")
        return self.node(nodes.UniqueJoin, first, expressions=inputs)

    def _parse_unique_join_input(self) -> exp.Expr:
        preserve = self.accept("PRESERVE")
        table = self._parse_table_source(before_keys=True)
        return nodes.UniqueJoinInput(
            this=table, expressions=self.wrapped(self.parse_expression), preserve=preserve
        )
