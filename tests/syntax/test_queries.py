"""The tree that a query becomes, and where its nodes stand in the text."""

from decimal import Decimal

import pytest

from hiveplay.datatypes import types
from hiveplay.errors import ParseError, SemanticError, UnsupportedError
from hiveplay.syntax import tree
from hiveplay.syntax.parser import parse_expression, parse_query, parse_statement


def shape(node):
    match node:
        case tree.Call():
            return f"{node.name}({', '.join(map(shape, node.arguments))})"
        case tree.Cast():
            return f"cast({shape(node.operand)} as {node.type})"
        case tree.Subquery():
            return f"<{node.kind.value}>"
        case tree.Literal():
            return repr(node.value)
    return node.span.text


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a AND (b AND c) AND (d OR e OR f)", "and(a, b, c, or(d, e, f))"),
        ("a || b || c", "concat(concat(a, b), c)"),
        ("a + b IS NOT NULL", "+(a, isnotnull(b))"),
        ("a == b != c", "!=(==(a, b), c)"),
        ("a IS DISTINCT FROM b", "not(<=>(a, b))"),
        ("a NOT BETWEEN b AND c", "not(between(False, a, b, c))"),
        ("a NOT REGEXP b", "not(regexp(a, b))"),
        ("a LIKE ALL (b, c)", "likeall(a, b, c)"),
        ("(a, b) IN ((1, 2))", "in(struct(a, b), struct(1, 2))"),
        ("+a[0]", "+(index(a, 0))"),
        ("CASE a WHEN b THEN c END", "case(a, b, c)"),
        ("CASE WHEN a THEN b ELSE c END", "when(a, b, c)"),
        ("d + 1 DAY", "+(d, internal_interval('day', 1))"),
        ("NVL(Instr(a, b, c), db.f())", "nvl(instr(a, b, c), db.f())"),
        ("string(CAST(a AS VARCHAR(3)))", "cast(cast(a as varchar(3)) as string)"),
        ("CURRENT_DATE > current_date()", ">(current_date(), current_date())"),
        ("((SELECT 1) + 2)", "+(<scalar>, 2)"),
        ("((SELECT 1) UNION (SELECT 2))", "<scalar>"),
        ("(map('a', 1))", "map('a', 1)"),
        ("NOT EXISTS (SELECT 1) OR a NOT IN (SELECT 1)", "or(not(<EXISTS>), not(<IN>))"),
    ],
)
def test_operators_become_calls(text, expected):
    assert shape(parse_expression(text)) == expected


@pytest.mark.parametrize(
    ("text", "value", "type_name"),
    [
        ("2147483647", 2147483647, "int"),
        ("2147483648", 2147483648, "bigint"),
        ("9223372036854775808", Decimal(2**63), "decimal(19,0)"),
        ("1.10", Decimal("1.1"), "decimal(2,1)"),
        ("0.050", Decimal("0.05"), "decimal(2,2)"),
        ("1e2BD", Decimal(100), "decimal(3,0)"),
        ("1e2", 100.0, "double"),
        ("7S", 7, "smallint"),
    ],
)
def test_a_number_gets_hives_type(text, value, type_name):
    literal = parse_expression(text)
    assert (literal.value, str(literal.type)) == (value, type_name)


def test_spans_cover_what_was_written():
    query = parse_query(
        "SELECT (a + 1) * `B`\nFROM db.T x LEFT JOIN u ON (x.a = u.a)\nWHERE (p) AND q -- why"
    )
    product = query.branches[0].items[0].expression
    assert [product.span.text, product.token.position] == ["(a + 1) * `B`", "1:15"]
    assert [argument.span.text for argument in product.arguments] == ["a + 1", "`B`"]
    assert product.arguments[1].name == "b"
    assert query.source.span.text == "LEFT JOIN u ON (x.a = u.a)"
    assert query.source.left.table.span.text == "db.T"
    where = query.branches[0].where
    assert [where.span.text, where.token.position] == ["(p) AND q", "3:10"]
    assert query.span.text.endswith("AND q")


def test_a_lateral_view_belongs_to_the_table_before_it():
    join = parse_query("SELECT 1 FROM a, b LATERAL VIEW OUTER explode(m) v AS k, w JOIN c USING (k)").source
    assert [name.name for name in join.using] == ["k"]
    view = join.left.right
    assert (view.source.table.name, view.outer, [name.name for name in view.columns]) == (
        "b",
        True,
        ["k", "w"],
    )


def test_a_table_of_values_selects_inline():
    item = parse_query("SELECT * FROM TABLE(VALUES (1), (2)) t(a)").source.query.branches[0].items[0]
    assert shape(item.expression) == "inline(array(struct(1), struct(2)))"
    assert [name.name for name in item.aliases] == ["a"]


def test_set_operations_nest_to_the_left_under_one_select():
    query = parse_query("INSERT INTO t SELECT 1 UNION ALL (SELECT 2 LIMIT 1) INTERSECT SELECT 3 LIMIT 4, 5")
    (branch,) = query.branches
    assert (branch.destination.table.name, branch.offset, branch.limit) == ("t", 4, 5)
    assert (query.source.kind, query.source.distinct) == (tree.SetKind.INTERSECT, True)
    union = query.source.left
    assert (union.kind, union.distinct, union.right.branches[0].limit) == (tree.SetKind.UNION, False, 1)


def test_a_multi_insert_has_a_branch_for_each_destination():
    table, directory = parse_query(
        "WITH s AS (SELECT 1 a) FROM s "
        "INSERT OVERWRITE TABLE t PARTITION (p = 1, q) IF NOT EXISTS SELECT a LATERAL VIEW explode(a) v "
        "INSERT OVERWRITE LOCAL DIRECTORY 'out' ROW FORMAT DELIMITED FIELDS TERMINATED BY '\\001' SELECT a"
    ).branches
    assert [(part.name.name, part.value and part.value.value) for part in table.destination.partition] == [
        ("p", 1),
        ("q", None),
    ]
    assert table.destination.if_not_exists
    assert table.lateral_view.source is None
    assert directory.destination.storage.serde_properties == {"field.delim": "\x01"}


def test_windows():
    branch = parse_query(
        "SELECT sum(a) OVER (w ORDER BY b DESC NULLS FIRST "
        "RANGE BETWEEN 2 PRECEDING AND UNBOUNDED FOLLOWING) FROM t WINDOW w AS (CLUSTER BY (c, d))"
    ).branches[0]
    window = branch.items[0].expression.over
    assert (window.base, window.order_by[0].descending, window.order_by[0].nulls_first) == ("w", True, True)
    frame = window.frame
    assert (frame.is_range, frame.start.direction, frame.start.amount, frame.end.amount) == (
        True,
        -1,
        2,
        None,
    )
    named = branch.windows["w"]
    assert (
        [key.name for key in named.partition_by]
        == [key.expression.name for key in named.order_by]
        == ["c", "d"]
    )


def test_transform_takes_its_columns_without_parentheses():
    branch = parse_query("FROM t MAP a, b USING 'cat' AS x INT, y STRING").branches[0]
    assert len(branch.items) == 2
    assert branch.transform.columns == [types.Field("x", types.INT), types.Field("y", types.STRING)]


def test_samples_and_hints():
    query = parse_query(
        "SELECT /*+ MAPJOIN(A, b) */ 1 FROM a TABLESAMPLE (2k), b TABLESAMPLE (BUCKET 1 OUT OF 4)"
    )
    assert [(hint.name, hint.aliases) for hint in query.branches[0].hints] == [("MAPJOIN", ["a", "b"])]
    assert (query.source.left.sample.amount, query.source.right.sample.denominator) == (2048, 4)
    with pytest.raises(SemanticError, match="failed to parse query hint"):
        parse_query("SELECT /*+ BROADCAST(a) */ 1")


def test_without_quoted_identifiers_backticks_hold_only_a_regex():
    query = parse_statement("SELECT `(a|b)?+.+` FROM t", quoted_identifiers=False)
    assert query.branches[0].items[0].expression.name == "(a|b)?+.+"
    assert parse_expression("`a``b c`").name == "a`b c"
    with pytest.raises(ParseError):
        parse_statement("SELECT `a b` FROM t", quoted_identifiers=False)


@pytest.mark.parametrize(
    "text",
    [
        "SELECT * FROM noop(ON t PARTITION BY a)",
        "SELECT * FROM t ('a' = 'b')",
        "SELECT TRANSFORM (a) USING 'cat' RECORDREADER 'x.Y' FROM t",
    ],
)
def test_what_the_tree_cannot_hold_is_unsupported(text):
    with pytest.raises(UnsupportedError):
        parse_query(text)
