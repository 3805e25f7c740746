"""Statements other than queries."""

import pytest

from hiveplay.datatypes import types
from hiveplay.errors import UnsupportedError
from hiveplay.syntax import alterations, inspections
from hiveplay.syntax.parser import parse_columns, parse_statement, parse_type


def test_types():
    text = "map<string,array<struct<a:decimal(5,2),b:uniontype<int,char(3)>>>>"
    assert str(parse_type(text.upper())) == text
    assert parse_columns("a INT COMMENT 'x', b DOUBLE PRECISION") == [
        types.Field("a", types.INT, "x"),
        types.Field("b", types.DOUBLE),
    ]


def test_create_table_with_every_clause():
    table = parse_statement(
        """CREATE TEMPORARY EXTERNAL TABLE IF NOT EXISTS D.T (
             a INT CONSTRAINT c NOT NULL DISABLE NOVALIDATE RELY COMMENT 'first',
             b STRING DEFAULT current_user(),
             CHECK a > 0 NOT ENFORCED,
             FOREIGN KEY (a) REFERENCES u (id)
           ) COMMENT 'all' PARTITIONED BY (p DATE)
           CLUSTERED BY (a) SORTED BY (b DESC) INTO 4 BUCKETS
           SKEWED BY (a, b) ON ((1, 'X')) STORED AS DIRECTORIES
           ROW FORMAT DELIMITED FIELDS TERMINATED BY '\\t' NULL DEFINED AS ''
           STORED AS orc LOCATION '/x' TBLPROPERTIES ('K' = 'V')"""
    )
    assert (table.table.database, table.table.name, table.temporary, table.external) == ("d", "t", True, True)
    assert table.columns == [types.Field("a", types.INT, "first"), types.Field("b", types.STRING)]
    assert [(one.kind, one.columns, one.enable, one.rely) for one in table.constraints] == [
        ("NOT NULL", ["a"], False, True),
        ("DEFAULT", ["b"], None, None),
        ("CHECK", [], False, None),
        ("FOREIGN KEY", ["a"], None, None),
    ]
    assert table.constraints[2].expression.span.text == "a > 0"
    assert (table.buckets.count, table.buckets.sorted_by) == (4, [("b", False)])
    assert (table.skew.values, table.skew.as_directories) == ([["1", "x"]], True)
    assert table.storage.serde_properties == {"field.delim": "\t", "serialization.null.format": ""}
    assert (table.storage.stored_as, table.location, table.properties) == ("ORC", "/x", {"K": "V"})


def test_a_view_keeps_its_text():
    view = parse_statement("CREATE VIEW v (a COMMENT 'x') AS WITH s AS (SELECT 1)\n  SELECT * FROM s -- end")
    assert view.columns == [("a", "x")]
    assert view.query.span.text == "WITH s AS (SELECT 1)\n  SELECT * FROM s"


@pytest.mark.parametrize(
    ("text", "change"),
    [
        ("RENAME TO u", alterations.Rename),
        ("PARTITION (p = 1) RENAME TO PARTITION (p = 2)", alterations.RenamePartition),
        ("ADD PARTITION (p = 1) LOCATION 'x' PARTITION (p = 2)", alterations.AddPartitions),
        ("DROP IF EXISTS PARTITION (p < 1), PARTITION (p != 2) PURGE", alterations.DropPartitions),
        ("PARTITION (p) REPLACE COLUMNS (a INT) CASCADE", alterations.AddColumns),
        ("CHANGE COLUMN a b INT NOT NULL COMMENT 'x' AFTER c", alterations.ChangeColumn),
        ("PARTITION COLUMN (p INT)", alterations.ChangePartitionColumn),
        ("ADD CONSTRAINT k PRIMARY KEY (a) DISABLE", alterations.AddConstraint),
        ("UNSET TBLPROPERTIES IF EXISTS ('a', 'b')", alterations.UnsetProperties),
        ("SET SERDEPROPERTIES ('a' = 'b')", alterations.SetSerde),
        ("SET FILEFORMAT INPUTFORMAT 'i' OUTPUTFORMAT 'o' SERDE 's'", alterations.SetFileFormat),
        ("NOT CLUSTERED", alterations.SetBuckets),
        ("NOT STORED AS DIRECTORIES", alterations.NotStoredAsDirectories),
        ("EXCHANGE PARTITION (p = 1) WITH TABLE u", alterations.ExchangePartition),
        ("UPDATE STATISTICS FOR COLUMN a SET ('numDVs' = '1')", alterations.UpdateStatistics),
    ],
)
def test_alter_table(text, change):
    assert type(parse_statement(f"ALTER TABLE t {text}").change) is change


def test_describe():
    table = parse_statement("DESC FORMATTED d.t PARTITION (p = 1) m.$VALUE$.f")
    assert (table.formatted, len(table.partition), table.column_path) == (True, 1, ["m", "$value$", "f"])
    assert [parse_statement(f"DESC FUNCTION {name}").name for name in ("<=>", "`+`", "if")] == [
        "<=>",
        "+",
        "if",
    ]


def test_explain_tells_its_option_from_the_analyze_statement():
    assert parse_statement("EXPLAIN ANALYZE SELECT 1").options == {inspections.ExplainOption.ANALYZE}
    explain = parse_statement("EXPLAIN ANALYZE TABLE t COMPUTE STATISTICS FOR COLUMNS")
    assert (explain.options, explain.statement.columns) == (set(), [])


@pytest.mark.parametrize("query", ["SELECT 1", "FROM t SELECT 1", "WITH s AS (SELECT 1) SELECT 2"])
def test_a_traces_condition_ends_where_its_query_starts(query):
    trace = parse_statement(f"TRACE RESULT WHERE t.id = 3 {query}")
    assert (trace.on_result, trace.condition.span.text, trace.statement.span.text) == (
        True,
        "t.id = 3",
        query,
    )


@pytest.mark.parametrize(
    ("text", "feature"),
    [
        ("SHOW CURRENT ROLES", "roles and privileges"),
        ("LOCK TABLE t SHARED", "locks"),
    ],
)
def test_an_unsupported_statement_names_its_feature(text, feature):
    with pytest.raises(UnsupportedError, match=f"Unsupported: {feature}$"):
        parse_statement(text)
