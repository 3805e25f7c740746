"""SELECT and INSERT, with their clauses in the one order that Hive allows."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from sqlglot import exp

from hiveplay.datatypes import types
from hiveplay.errors import Span
from hiveplay.syntax.dialect import declarations
from hiveplay.syntax.dialect.sources import SourceParser
from hiveplay.syntax.dialect.terms import SET_OPERATORS, found, starts_argument
from hiveplay.syntax.dialect.tokenizer import HINT, NUMBER, STRING
from hiveplay.syntax.keywords import TYPE_WORDS

_SELECT_STARTS = {"SELECT", "MAP", "REDUCE"}
QUERY_STARTS = _SELECT_STARTS | {"WITH", "FROM", "INSERT", "("}


class QueryParser(SourceParser):
    """A query is a Select, a set operation, a Paren around one, an Insert, or a FROM with its branches."""

    def parse_query(self) -> exp.Expr:
        return self._parse_after_with(self._parse_query_body)

    def parse_select_with_ctes(self) -> exp.Expr:
        """Read the query of a view or of CREATE TABLE AS, which cannot start with FROM or INSERT."""
        return self._parse_after_with(self.parse_select)

    def _parse_after_with(self, parse_body: Callable[[], exp.Expr]) -> exp.Expr:
        first = self._index
        common_tables = self._parse_with()
        query = parse_body()
        query.set("with_", common_tables)
        return self._place(query, first, None)

    def _parse_cte(self) -> exp.CTE:
        name = self.parse_identifier("statement")
        self.expect("AS")
        table = exp.CTE(this=self._parse_wrapped(self.parse_query), alias=exp.TableAlias(this=name))
        # sqlglot would take a second WITH for a comma.
        if self._curr.word == "WITH":
            self.unrecognized("select clause")
        if self.at(",", "WITH"):
            self.unrecognized("statement", ahead=1, behind=-1)
        return table

    def _parse_query_body(self) -> exp.Expr:
        first = self._index
        if self._curr.word == "FROM":
            return self._parse_chain(self._parse_from_first)
        if self._curr.word != "INSERT":
            return self.parse_select()
        insert = self._parse_insert_clause()
        if self._curr.word == "WITH":
            self.unrecognized("statement", hint="In Hive, WITH comes before INSERT.")
        insert.set("expression", self.parse_values() if self._curr.word == "VALUES" else self.parse_select())
        return self._place(insert, first, None)

    def parse_select(self) -> exp.Expr:
        first = self._index
        query = self._parse_chain(self._parse_select_atom)
        self._parse_arrangement(query)
        return self._place(query, first, None)

    def _parse_chain(self, parse_operand: Callable[[], exp.Expr]) -> exp.Expr:
        """Read set operations, which in Hive all bind alike."""
        first = self._index
        query = parse_operand()
        while self._curr.word in SET_OPERATORS:
            keyword = self._index
            last = self.peek(1) if self.peek(1).word in ("ALL", "DISTINCT") else self._curr
            self._parse_set_operand = parse_operand
            query = self._place(found(self.parse_set_operation(query)), first, None)
            query.meta["token"] = Span(self.sql, self._tokens[keyword].start, last.end + 1)
        return query

    def _parse_select(self, *_: Any, **__: Any) -> exp.Expr:
        """Read the right side of a set operation, which starts with FROM if the left one does."""
        return self._parse_set_operand()

    def _parse_select_atom(self) -> exp.Expr:
        first = self._index
        if self.accept("("):
            query = self.parse_select()
            self.expect(")")
            return self.node(exp.Paren, first, this=query)
        select = self._parse_select_clause()
        select.set("from_", self._parse_from())
        self._parse_filters(select)
        return self._place(select, first, None)

    def _parse_from_first(self) -> exp.Expr:
        first = self._index
        source = self._parse_from() or self.mismatch("FROM", "from clause")
        branches = [self._parse_branch()]
        while self._curr.word == "INSERT" or self._curr.word in _SELECT_STARTS:
            branches.append(self._parse_branch())
        return self.node(exp.MultitableInserts, first, source=source, expressions=branches)

    def _parse_branch(self) -> exp.Expr:
        first = self._index
        insert = self._parse_insert_clause() if self._curr.word == "INSERT" else None
        select = self._parse_select_clause()
        if self._curr.word == "," and self.peek(1).word != "LATERAL":
            self.unrecognized("lateral view", ahead=1)
        if self._curr.word in (",", "LATERAL"):
            select.set("laterals", [self.parse_lateral_view()])
        self._parse_filters(select)
        self._parse_arrangement(select)
        self._place(select, first, None)
        if insert is None:
            return select
        insert.set("expression", select)
        return self._place(insert, first, None)

    def _parse_insert_clause(self) -> exp.Insert:
        self.expect("INSERT")
        if self.expect_any(("INTO", "OVERWRITE"), "insert clause") == "INTO":
            self.accept("TABLE")
            table = self.parse_table_name()
            partition = self.parse_partition()
            if self._curr.word == "(" and self.peek(1).is_name:
                schema = exp.Schema(this=table, expressions=self.wrapped(self.parse_identifier))
                return exp.Insert(this=schema, partition=partition)
            return exp.Insert(this=table, partition=partition)
        if self.accept("TABLE"):
            insert = exp.Insert(
                this=self.parse_table_name(), partition=self.parse_partition(), overwrite=True
            )
        else:
            insert = exp.Insert(this=self._parse_directory(), overwrite=True)
        insert.set("exists", self.accept("IF", "NOT", "EXISTS"))
        return insert

    def _parse_directory(self) -> exp.Directory:
        local = self.accept("LOCAL")
        self.expect_any(("DIRECTORY",), "destination specification")
        first = self._index
        directory = self.node(exp.Directory, first, this=self.string(), local=local)
        directory.set("row_format", declarations.read_storage(self))
        return directory

    def parse_partition(self) -> exp.Partition | None:
        if not self.accept("PARTITION"):
            return None
        return exp.Partition(expressions=self.wrapped(self._parse_partition_value))

    def _parse_partition_value(self) -> exp.Expr:
        name = self.parse_identifier()
        return exp.EQ(this=name, expression=self.parse_constant()) if self.accept("=") else name

    def _parse_select_clause(self) -> exp.Select:
        first = self._index
        if self.expect_any(_SELECT_STARTS, "select clause") != "SELECT":
            return exp.Select(expressions=[self._parse_script(first, self.listed(self.parse_argument))])
        hint = self.node(exp.Hint, first + 1, expressions=[self._prev.text]) if self.accept(HINT) else None
        keyword = self._index
        if self.accept("TRANSFORM"):
            script = self._parse_script(keyword, self.wrapped(self.parse_argument))
            return exp.Select(hint=hint, expressions=[script])
        distinct = exp.Distinct() if self.accept_any(("ALL", "DISTINCT")) == "DISTINCT" else None
        self.require_argument("selection target" if distinct else "select clause")
        items = self.listed_while(self._parse_select_item, starts_argument)
        return exp.Select(hint=hint, distinct=distinct, expressions=items)

    def _parse_select_item(self) -> exp.Expr:
        if star := self.parse_star():
            return star
        expression = self.parse_expression()
        if self._curr.word != "AS":
            return found(self._parse_alias(expression)) if self.at_alias() else expression
        if not self.peek(1).is_name and self.peek(1).word != "(":
            self.unrecognized("selection target", ahead=1)
        return found(self._parse_alias(expression))

    def _parse_script(self, first: int, arguments: list[exp.Expr]) -> exp.QueryTransform:
        """Read what follows the arguments of TRANSFORM, MAP or REDUCE."""
        row_format_before = declarations.read_row_format(self)
        record_writer = self.string_after("RECORDWRITER")
        self.expect("USING")
        return self.node(
            exp.QueryTransform,
            first,
            expressions=arguments,
            row_format_before=row_format_before,
            record_writer=record_writer,
            # Hive leaves the backslashes of a command as they are.
            command_script=self.token(STRING).text[1:-1],
            schema=self._parse_script_columns() if self.accept("AS") else None,
            row_format_after=declarations.read_row_format(self),
            record_reader=self.string_after("RECORDREADER"),
        )

    def _parse_script_columns(self) -> list[types.Field]:
        wrapped = self.accept("(")
        # MAP may also start the next branch of the query.
        if self.peek(1).word in TYPE_WORDS and (self.peek(1).word != "MAP" or self.peek(2).word == "<"):
            columns = declarations.read_columns(self)
        else:
            names = self.listed_while(self.name, lambda token: token.is_name)
            columns = [types.Field(name, types.STRING) for name in names]
        if wrapped:
            self.expect(")")
        return columns

    def _parse_filters(self, select: exp.Select) -> None:
        select.set("where", self._parse_where())
        select.set("group", self._parse_group())
        select.set("having", self._parse_having())
        select.set("windows", self._parse_window_clause())

    def _parse_group(self, skip_group_by_token: bool = False) -> exp.Group | None:
        first = self._index
        if not self.accept("GROUP", "BY"):
            return None
        if self.at("(", ")"):
            self.expect("(", ")")
            return None
        sets = None
        if modifier := self.accept_any(("ROLLUP", "CUBE")):
            keys = self.wrapped(self.parse_expression)
        else:
            self.require_argument("group by clause")
            keys = self.listed(self.parse_expression)
            if self.peek(1).word in ("ROLLUP", "CUBE") and self.accept("WITH"):
                modifier = self.take().word
            sets = self._parse_grouping_sets()
        # Beside ROLLUP or CUBE, Hive reads GROUPING SETS and does not use them.
        grouping = {modifier.lower(): True} if modifier else {"grouping_sets": sets}
        return self.node(exp.Group, first, expressions=keys, **grouping)

    def _parse_grouping_set(self) -> exp.Tuple:
        if self.at("(", ")"):
            self.expect("(", ")")
            return exp.Tuple(expressions=[])
        if self._at_list():
            return self.parse_tuple()
        return exp.Tuple(expressions=[self.parse_expression()])

    def _parse_arrangement(self, query: exp.Expr) -> None:
        """Read ORDER, CLUSTER, DISTRIBUTE and SORT BY, and LIMIT."""
        query.set("order", self._parse_order(allow_all=False))
        if self.accept("CLUSTER", "BY"):
            query.set("cluster", exp.Cluster(expressions=self._parse_keys(self.parse_expression)))
        if self.accept("DISTRIBUTE", "BY"):
            query.set("distribute", exp.Distribute(expressions=self._parse_keys(self.parse_expression)))
        query.set("sort", self._parse_sort_by())
        if self.accept("LIMIT"):
            if self._curr.word != NUMBER:
                self.unrecognized("limit clause", hint="LIMIT takes a plain number.")
            count, offset = self.integer(), 0
            if self.accept(","):
                offset, count = count, self.integer()
            elif self.accept("OFFSET"):
                offset = self.integer()
            query.set("limit", exp.Limit(expression=count, offset=offset))

    def _parse_sort_by(self) -> exp.Expr | None:
        return (
            exp.Sort(expressions=self._parse_keys(self._parse_ordered)) if self.accept("SORT", "BY") else None
        )

    def _parse_keys(self, parse_key: Callable[[], exp.Expr]) -> list[exp.Expr]:
        """Read keys that may stand in parentheses. As in Hive, `(a + b) * 2` then ends at its parenthesis."""
        return self.wrapped(parse_key) if self._at_list() else self.listed(parse_key)

    def _at_list(self) -> bool:
        return self._curr.word == "(" and not self._at_query()

    def _parse_ordered(self, parse_method: object = None) -> exp.Ordered:
        key = found(super()._parse_ordered())
        if self._curr.word == "NULLS" and self.peek(-2).word != "NULLS":
            self.unrecognized("nulls ordering", ahead=1)
        return key

    def _parse_named_window(self) -> exp.Expr:
        name = self.parse_identifier("window_defn")
        self.expect("AS")
        window = self.parse_window()
        window.set("this", name)
        return window

    def parse_window(self) -> exp.Expr:
        first = self._index
        if not self.accept("("):
            return self.node(exp.Window, first, alias=self.parse_identifier("window_specification"))
        base = self.parse_identifier() if self.at_alias() else None
        keys: list[exp.Expr] = []
        order: exp.Expr | None
        if self.accept("CLUSTER", "BY"):
            order = exp.Cluster(expressions=self._parse_keys(self.parse_expression))
        elif self._curr.word in ("DISTRIBUTE", "SORT"):
            keys = self._parse_keys(self.parse_expression) if self.accept("DISTRIBUTE", "BY") else []
            order = self._parse_sort_by()
        else:
            keys = self._parse_keys(self.parse_expression) if self.accept("PARTITION", "BY") else []
            order = self._parse_order(allow_all=False)
        frame = self._parse_frame()
        self.expect(")")
        return self.node(exp.Window, first, alias=base, partition_by=keys, order=order, spec=frame)

    def _parse_frame(self) -> exp.WindowSpec | None:
        kind = self.accept_any(("ROWS", "RANGE"))
        if not kind:
            return None
        if not self.accept("BETWEEN"):
            start, start_side = self._parse_boundary(("PRECEDING",))
            return exp.WindowSpec(kind=kind, start=start, start_side=start_side)
        start, start_side = self._parse_boundary(("PRECEDING", "FOLLOWING"))
        self.expect("AND")
        end, end_side = self._parse_boundary(("PRECEDING", "FOLLOWING"))
        return exp.WindowSpec(kind=kind, start=start, start_side=start_side, end=end, end_side=end_side)

    def _parse_boundary(self, sides: tuple[str, ...]) -> tuple[int | None, str]:
        if self.accept("CURRENT", "ROW"):
            return 0, "CURRENT"
        if self._curr.word not in ("UNBOUNDED", NUMBER):
            self.unrecognized("windowframeboundary")
        amount = None if self.accept("UNBOUNDED") else self.integer()
        return amount, self.expect_any(sides, "windowframeboundary")
