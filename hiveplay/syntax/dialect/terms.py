"""What operators join: constants, columns, calls, CASE, CAST and subqueries, all kept as written."""

from __future__ import annotations

from functools import cached_property
from typing import Any, TypeVar

from sqlglot import TokenType, exp

from hiveplay.datatypes import types
from hiveplay.errors import ParseError, SemanticError
from hiveplay.syntax.dialect import nodes
from hiveplay.syntax.dialect.cursor import Cursor
from hiveplay.syntax.dialect.declarations import read_primitive_type
from hiveplay.syntax.dialect.tokenizer import CHARSET, HEX, NUMBER, STRING, TYPED_NUMBER, HiveToken

E = TypeVar("E", bound=exp.Expr)

_TIME_LITERALS = {
    "DATE": types.DATE,
    "TIMESTAMP": types.TIMESTAMP,
    "TIMESTAMPLOCALTZ": types.TIMESTAMP_LOCAL_TZ,
}
_CLOCKS = {"CURRENT_DATE", "CURRENT_TIMESTAMP"}
_CONSTANT_STARTS = {NUMBER, TYPED_NUMBER, STRING, CHARSET, "NULL", "TRUE", "FALSE", *_TIME_LITERALS, *_CLOCKS}
_RESERVED_FUNCTIONS = {
    *("IF", "ARRAY", "MAP", "GROUPING", "BIGINT", "BINARY", "BOOLEAN", "DATE", "DOUBLE", "FLOAT", "INT"),
    *("SMALLINT", "TIMESTAMP", *_CLOCKS),
}
_INTERVAL_UNITS = {"YEAR", "MONTH", "DAY", "HOUR", "MINUTE", "SECOND"}
_INTERVAL_RANGES = {"YEAR": "MONTH", "DAY": "SECOND"}
_FLOOR_UNITS = _INTERVAL_UNITS | {"QUARTER", "WEEK"}

_EXPRESSION_STARTS = {
    *("+", "-", "~", *_CONSTANT_STARTS, *_RESERVED_FUNCTIONS),
    *("(", "NOT", "EXISTS", "CASE", "CAST", "INTERVAL", "EXTRACT", "FLOOR"),
}

SET_OPERATORS = {"UNION", "INTERSECT", "EXCEPT", "MINUS"}
_AFTER_QUERY = SET_OPERATORS | {")", "ORDER", "CLUSTER", "DISTRIBUTE", "SORT", "LIMIT"}


def found(node: E | None) -> E:
    """Return what one of sqlglot's methods has read, where it cannot be absent."""
    assert node is not None
    return node


def starts_argument(token: HiveToken) -> bool:
    """Tell whether an expression or a star can start with the token."""
    return token.word in _EXPRESSION_STARTS or token.word == "*" or token.is_name


class TermParser(Cursor):
    """Every method returns a node or raises. A node's `meta` has its span and the positions around it."""

    def node(self, kind: type[E], first: int, token: int | None = None, /, **arguments: object) -> E:
        """Build a node that reaches from the token at `first` to the last one read."""
        return self._place(kind(**arguments), first, token)

    def _place(self, node: E, first: int, token: int | None) -> E:
        meta = node.meta
        meta["first"], meta["next"] = first, self._index
        meta["span"] = self.span_from(first)
        if token is not None:
            meta["token"] = self.span_of(self._tokens[token])
        return node

    def parse_expression(self, *_: Any, **__: Any) -> exp.Expr:
        token = self._curr
        # Most items of a list are one token, and need not descend through every level of precedence.
        if self.peek(1).word in (",", ")") and (token.is_name or token.word in (NUMBER, STRING, "NULL")):
            return self.parse_identifier() if token.is_name else self._parse_literal()
        return found(super()._parse_disjunction())

    # sqlglot would take an alias in a tuple, and a query without parentheses among the values of IN.
    _parse_expression = _parse_select_or_expression = parse_expression

    def _parse_disjunction(self) -> exp.Expr | None:
        """Only after CASE may the expression be absent, and there a WHEN must follow."""
        if self._prev.token_type is not TokenType.CASE:
            return self.parse_expression()
        operand = None if self._curr.word == "WHEN" else self.parse_expression()
        self.require("WHEN")
        return operand

    def parse_select(self) -> exp.Expr:
        raise NotImplementedError

    def parse_window(self) -> exp.Expr:
        raise NotImplementedError

    def parse_identifier(self, context: str = "column name") -> exp.Expr:
        if not self._curr.is_name:
            self.unrecognized(context)
        return self._place(found(super()._parse_id_var()), self._index - 1, None)

    def _parse_id_var(self, *_: Any, **__: Any) -> exp.Expr:
        return self.parse_identifier()

    def _parse_head(self) -> exp.Expr:
        first, word = self._index, self._curr.word
        if self.at_call():
            return self.parse_call()
        if self._curr.is_name:
            return self.parse_identifier()
        if word in _CONSTANT_STARTS:
            return self.parse_constant()
        match word:
            case "(":
                return self._parse_parentheses()
            case "CASE":
                self._advance()
                case = self._parse_case() or self.unrecognized("expression specification", ahead=1, behind=-1)
                return self._place(case, first, first if case.this else first + 1)
            case "CAST":
                return self.parse_cast()
            case "INTERVAL":
                return self._parse_interval_keyword()
            case "EXTRACT":
                return self._parse_extract()
            case "FLOOR":
                return self._parse_floor()
        self.unrecognized("expression specification")

    def _parse_parentheses(self) -> exp.Expr:
        first = self._index
        if self._at_query():
            return self._parse_likely_query()
        items = self.wrapped(self.parse_expression, "expression specification")
        if len(items) > 1:
            return self.node(exp.Tuple, first, first, expressions=items)
        is_interval = self._index == first + 3 and self._tokens[first + 1].word in (NUMBER, STRING)
        if is_interval and self._curr.word in _INTERVAL_UNITS:
            return self._parse_interval_unit(items[0], first)
        return self.node(exp.Paren, first, this=items[0])

    def parse_tuple(self) -> exp.Tuple:
        first = self._index
        self.require("(")
        return self._place(found(self._parse_value()), first, first)

    def _at_query(self) -> bool:
        if self._curr.word != "(":
            return False
        if self.peek(1).word == "(":
            return self._index in self._query_openings
        return self._starts_query(self._index + 1)

    def _starts_query(self, position: int) -> bool:
        word = self._tokens[position].word
        return word in ("SELECT", "REDUCE") or (word == "MAP" and self._tokens[position + 1].word != "(")

    @cached_property
    def _query_openings(self) -> set[int]:
        """Where parentheses hold a query: the outer ones of `((SELECT 1) UNION …)`, not `((SELECT 1) + 2)`.

        One pass settles it, where trying each reading in turn would double the time at every level.
        """
        openings = set()
        unclosed = []
        for position, token in enumerate(self._tokens):
            if token.word == "(":
                unclosed.append(position)
                if self._starts_query(position + 1):
                    openings.add(position)
            elif token.word == ")" and unclosed:
                opening = unclosed.pop()
                is_first = unclosed[-1:] == [opening - 1]
                if is_first and opening in openings and self._tokens[position + 1].word in _AFTER_QUERY:
                    openings.add(opening - 1)
        return openings

    def _parse_inner_query(self) -> exp.Subquery:
        first = self._index
        self.expect("(")
        query = self.parse_select()
        self.expect(")")
        return self.node(exp.Subquery, first, this=query)

    def _parse_likely_query(self) -> exp.Subquery:
        """Where a subquery is faulty, Hive tries it as an expression, and so fails at its first word."""
        first = self._index
        try:
            return self._parse_inner_query()
        except ParseError as fault:
            self._retreat(first)
            while self.accept("("):
                pass
            try:
                self.unrecognized("expression specification", behind=1)
            except ParseError as error:
                error.span = fault.span
                error.is_explained = fault.is_explained
                error.hint = fault.hint or f"In the subquery: {fault.message.split(maxsplit=3)[-1]}"
                raise error from None

    def at_call(self) -> bool:
        following = self._tokens[self._index + 1].word
        if following == "(":
            return self._curr.is_name or self._curr.word in _RESERVED_FUNCTIONS
        return following == "." and self.peek(3).word == "(" and self._curr.is_name and self.peek(2).is_name

    def parse_call(self) -> exp.Expr:
        first = self._index
        name = self.take().text if self._curr.word in _RESERVED_FUNCTIONS else self._function_name()
        token = self.span_from(first)
        self.expect("(")
        distinct = False
        arguments: list[exp.Expr] = []
        if self._curr.word == "*":
            arguments = [self.parse_argument()]
        else:
            distinct = self.accept_any(("DISTINCT", "ALL")) == "DISTINCT"
            if self._curr.word != ")":
                self.require_argument("function specification")
                arguments = self.listed(self.parse_argument)
        self.expect(")", context="function specification")
        if distinct:
            arguments = [exp.Distinct(expressions=arguments)]
        call = self.node(exp.Anonymous, first, this=name, expressions=arguments)
        call.meta["token"] = token
        if not self.accept("OVER"):
            return call
        return self.node(nodes.Windowed, first, this=call, window=self.parse_window())

    def _function_name(self) -> str:
        name = self.name_token("function specification").text
        return f"{name}.{self.name('function identifier')}" if self.accept(".") else name

    def parse_argument(self) -> exp.Expr:
        """Read an expression, `*`, `table.*` or `database.table.*`."""
        self.require_argument("select expression")
        return self.parse_star() or self.parse_expression()

    def require_argument(self, context: str) -> None:
        if not starts_argument(self._curr):
            self.unrecognized(context)

    def parse_star(self) -> exp.Expr | None:
        first = self._index
        length = 0
        while length < 4 and self.peek(length + 1).word == "." and self.peek(length).is_name:
            length += 2
        if self.peek(length).word != "*":
            return None
        qualifier = ".".join([self.peek(distance).text for distance in range(0, length, 2)])
        self._advance(length + 1)
        return self.node(exp.Column, first, this=exp.Star(), table=qualifier or None)

    def _parse_literal(self) -> exp.Expr:
        first = self._index
        return self._place(found(self._parse_primary()), first, None)

    def parse_constant(self) -> exp.Expr:
        first = self._index
        if self._curr.word in (NUMBER, TYPED_NUMBER, STRING, "NULL", "TRUE", "FALSE"):
            constant = self._parse_literal()
            is_interval = self._curr.word in _INTERVAL_UNITS and self._prev.word in (NUMBER, STRING)
            if is_interval and self._index == first + 1:
                return self._parse_interval_unit(constant, first)
            return constant
        word = self.expect_any(_CONSTANT_STARTS, "constant")
        if word in _TIME_LITERALS:
            if self._curr.word != STRING:
                self.unrecognized("expression specification", behind=1)
            return self.node(nodes.TimeLiteral, first, this=self.take().text, type=_TIME_LITERALS[word])
        if word in _CLOCKS:
            return self.node(exp.Anonymous, first, first, this=word, expressions=[])
        charset = self._prev.text[1:]
        self.expect(HEX, context="character string literal")
        return self.node(exp.Introducer, first, this=charset, expression=self._prev.text)

    def _parse_interval_keyword(self) -> exp.Expr:
        first = self._index
        is_constant = self.peek(1).word in (NUMBER, STRING) and self.peek(2).word in _INTERVAL_UNITS
        if not is_constant and self.peek(1).word != "(":
            self.unrecognized("expression specification")
        self.expect("INTERVAL")
        if self.accept("("):
            value = self.parse_expression()
            self.expect(")")
        else:
            value = self._parse_literal()
        return self._parse_interval_unit(value, first)

    def _parse_interval_unit(self, value: exp.Expr, first: int) -> exp.Expr:
        token = self._index
        unit = self.expect_any(_INTERVAL_UNITS, "expression specification")
        if unit in _INTERVAL_RANGES and self.accept("TO", _INTERVAL_RANGES[unit]):
            unit = f"{unit} TO {_INTERVAL_RANGES[unit]}"
        return self.node(exp.Interval, first, token, this=value, unit=exp.Var(this=unit))

    def parse_cast(self) -> exp.Expr:
        first = self._index
        self.expect("CAST", "(")
        operand = self.parse_expression()
        self.expect("AS", context="cast expression")
        if self._curr.word == "DATETIME":
            raise SemanticError("Line 0:-1 Invalid function 'TOK_DATETIME'", span=self.span_of(self._curr))
        target = read_primitive_type(self)
        self.expect(")", context="cast expression")
        return self.node(exp.Cast, first, this=operand, to=target)

    def _parse_extract(self) -> exp.Extract:
        first = self._index
        self.expect("EXTRACT", "(")
        unit = exp.Var(this=self.expect_any(_FLOOR_UNITS | {"DAYOFWEEK"}, "expression specification"))
        self.expect("FROM")
        operand = self.parse_expression()
        self.expect(")")
        return self.node(exp.Extract, first, first, this=unit, expression=operand)

    def _parse_floor(self) -> exp.Expr:
        first = self._index
        self.expect("FLOOR", "(")
        operand = self.parse_expression()
        unit = self.expect_any(_FLOOR_UNITS, "expression specification") if self.accept("TO") else None
        self.expect(")")
        return self.node(exp.Floor, first, first, this=operand, to=unit and exp.Var(this=unit))
