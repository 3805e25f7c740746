"""Expressions, with Hive's precedence and with operators kept as written.

Tightest first: `[]` and `.`; unary `+ - ~`; IS NULL; the arithmetic below; `<`, LIKE, IN and BETWEEN,
which do not chain; `=` and IS DISTINCT FROM; NOT; and then AND and OR, which are sqlglot's.
"""

from __future__ import annotations

from collections.abc import Container
from typing import Any

from sqlglot import exp

from hiveplay.errors import SemanticError, Span
from hiveplay.syntax.dialect import nodes
from hiveplay.syntax.dialect.terms import E, TermParser

_LOOSEST_FIRST: list[dict[str, type[exp.Expr]]] = [
    {"|": exp.BitwiseOr},
    {"&": exp.BitwiseAnd},
    {"||": exp.DPipe},
    {"+": exp.Add, "-": exp.Sub},
    {"*": exp.Mul, "/": exp.Div, "%": exp.Mod, "DIV": exp.IntDiv},
    {"^": exp.BitwiseXor},
]
_ARITHMETIC = {word: (rank, kind) for rank, row in enumerate(_LOOSEST_FIRST) for word, kind in row.items()}
_PREFIXES: dict[str, type[exp.Expr]] = {"+": nodes.UnaryPlus, "-": exp.Neg, "~": exp.BitwiseNot}
_EQUALITIES: dict[str, type[exp.Expr]] = {"=": exp.EQ, "<>": exp.NEQ, "<=>": exp.NullSafeEQ}
_ORDERINGS: dict[str, type[exp.Expr]] = {"<": exp.LT, "<=": exp.LTE, ">": exp.GT, ">=": exp.GTE}
_MATCHES: dict[str, type[exp.Expr]] = {"LIKE": exp.Like, "RLIKE": exp.RegexpLike, "REGEXP": exp.RegexpLike}
_NEGATABLE = {*_MATCHES, "IN", "BETWEEN"}


class ExpressionParser(TermParser):
    def expression(self, instance: E, *_: Any, **__: Any) -> E:
        """Take a node that one of sqlglot's own methods built."""
        if isinstance(instance, exp.And | exp.Or):
            self._place(instance, instance.this.meta["first"], instance.expression.meta["first"] - 1)
        return instance

    def _parse_equality(self, *_: Any, **__: Any) -> exp.Expr:
        start = self._index
        negated = self._accept_prefix(("NOT",))
        first = self._index
        this = self._parse_predicate()
        while True:
            token = self._index
            kind = _EQUALITIES.get(self._curr.word)
            if kind:
                self._advance()
            elif self.accept("IS"):
                kind = exp.NullSafeEQ if self.accept("NOT") else exp.NullSafeNEQ
                self.expect("DISTINCT", "FROM")
            else:
                break
            this = self.node(kind, first, token, this=this, expression=self._parse_predicate())
        return self.node(exp.Not, start, start, this=this) if negated else this

    def _accept_prefix(self, words: Container[str]) -> str | None:
        if self._curr.word not in words:
            return None
        operator = self.take()
        if self._curr.word in words:
            raise _doubled_prefix(operator.word, self.span_of(operator))
        return operator.word

    def _parse_predicate(self) -> exp.Expr:
        first = self._index
        if self.accept("EXISTS"):
            return self.node(exp.Exists, first, this=self._parse_inner_query())
        this = self._parse_arithmetic(0)
        token = self._index
        word = self._curr.word
        if word in _ORDERINGS:
            self._advance()
            return self.node(_ORDERINGS[word], first, token, this=this, expression=self._parse_arithmetic(0))
        if word in _NEGATABLE:
            return self._parse_negatable(this, first)
        if word == "NOT" and self.peek(1).word != "ENFORCED":
            if self.peek(1).word not in _NEGATABLE:
                self.unrecognized("expression specification", ahead=1)
            self._advance()
            return self.node(exp.Not, first, token, this=self._parse_negatable(this, first))
        return this

    def _parse_negatable(self, this: exp.Expr, first: int) -> exp.Expr:
        token = self._index
        word = self.take().word
        if word == "BETWEEN":
            low = self._parse_arithmetic(0)
            self.expect("AND")
            return self.node(exp.Between, first, token, this=this, low=low, high=self._parse_arithmetic(0))
        if word == "IN":
            if self._at_query():
                return self.node(exp.In, first, token, this=this, query=self._parse_likely_query())
            return self.node(exp.In, first, token, this=this, expressions=self.wrapped(self.parse_expression))
        if word == "LIKE" and (quantifier := self.accept_any(("ANY", "ALL"))):
            patterns = self.parse_tuple()
            pattern: exp.Expr = exp.Any(this=patterns) if quantifier == "ANY" else exp.All(this=patterns)
        else:
            pattern = self._parse_arithmetic(0)
        return self.node(_MATCHES[word], first, token, this=this, expression=pattern)

    def _parse_arithmetic(self, loosest: int) -> exp.Expr:
        first = self._index
        this = self._parse_operand()
        while (operator := _ARITHMETIC.get(self._curr.word)) and operator[0] >= loosest:
            token = self._index
            self._advance()
            right = self._parse_arithmetic(operator[0] + 1)
            this = self.node(operator[1], first, token, this=this, expression=right)
        return this

    def _parse_operand(self) -> exp.Expr:
        start = self._index
        prefix = self._accept_prefix(_PREFIXES)
        first = self._index
        this = self._parse_accessors(self._parse_head(), first)
        if prefix:
            this = self.node(_PREFIXES[prefix], start, start, this=this)
        if self._curr.word == "IS" and not (self.at("IS", "DISTINCT") or self.at("IS", "NOT", "DISTINCT")):
            token = self._index
            self._advance()
            negate = self.accept("NOT")
            value = self.expect_any(("NULL", "TRUE", "FALSE"), "expression specification")
            return self.node(exp.Is, start, token, this=this, expression=exp.Var(this=value), negate=negate)
        return this

    def _parse_accessors(self, this: exp.Expr, first: int) -> exp.Expr:
        while self._curr.word in (".", "["):
            token = self._index
            if self.take().word == ".":
                field = self.parse_identifier("expression specification")
                this = self.node(exp.Dot, first, this=this, expression=field)
            else:
                index = self.parse_expression()
                self.expect("]")
                this = self.node(exp.Bracket, first, token, this=this, expressions=[index])
        return this


def _doubled_prefix(word: str, span: Span) -> SemanticError:
    """Of two prefix operators in a row, Hive's grammar leaves the first without an operand."""
    code, problem, detail = {
        "NOT": (10015, "Arguments length mismatch", "The operator NOT only accepts 1 argument."),
        "-": (10014, "Wrong arguments", "GenericUDFOPMinus requires two arguments."),
        "+": (10014, "Wrong arguments", "GenericUDFOPPlus requires two arguments."),
        "~": (10014, "Wrong arguments", "The operator ~ has no operand."),
    }[word]
    hint = f"Put what follows {span.text} in parentheses."
    return SemanticError(
        f"Line {span.position} {problem} '{span.text}': {detail}", code, span=span, hint=hint
    )
