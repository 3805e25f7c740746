from datetime import date, datetime
from decimal import Decimal

import pandas
import pytest
import sqlalchemy as sa

pytestmark = pytest.mark.filterwarnings("error")

FRAME = pandas.DataFrame(
    {
        "id": [1, 2, 3],
        "a name (%)": ["it's\n100% ${x} \\", None, "李雷"],
        "date": [date(2024, 1, 31), None, date(1960, 1, 1)],
        "at": pandas.to_datetime(["2024-01-31 08:00:00.5", None, "1960-06-01 12:00:00.0"]),
        "share": [0.1, None, 1e-300],
        "flag": [True, False, True],
    }
)


@pytest.fixture
def engine(tmp_path):
    yield (engine := sa.create_engine(f"hiveplay:///{tmp_path}"))
    engine.dispose()


@pytest.mark.parametrize("how", [{}, {"method": "multi"}, {"chunksize": 1}])
def test_a_frame_comes_back_as_it_went_in(engine, how):
    FRAME.to_sql("t", engine, index=False, **how)
    back = pandas.read_sql("select * from t where '%' like '%' order by id", engine)
    pandas.testing.assert_frame_equal(back, FRAME)


def test_to_sql_appends_replaces_and_writes_one_file(engine, tmp_path):
    assert FRAME.to_sql("t", engine) == 3
    assert len(list((tmp_path / "t").iterdir())) == 1
    FRAME[["id"]].to_sql("t", engine, index=False, if_exists="append")
    assert len(list((tmp_path / "t").iterdir())) == 2
    assert list(pandas.read_sql("t", engine).count()[["id", "index"]]) == [6, 3]
    FRAME[["id"]].to_sql("t", engine, if_exists="replace")
    assert list(pandas.read_sql_table("t", engine).columns) == ["index", "id"]


def test_a_column_that_a_frame_lacks_gets_its_default(engine):
    with engine.connect() as connection:
        connection.exec_driver_sql("create table t (id int, n int default 7)")
    FRAME[["id"]].to_sql("t", engine, index=False, if_exists="append")
    assert list(pandas.read_sql("select n from t", engine).n) == [7] * 3


def test_reflection(engine):
    with engine.connect() as connection:
        connection.exec_driver_sql(
            """create database d;
            create table d.city (id int, constraint k primary key (id) disable novalidate) comment 'Places';
            create table d.t (c int not null comment 'Where', m decimal(5,2), v varchar(9), l array<int>,
              constraint f foreign key (c) references d.city (id) disable novalidate)
            partitioned by (dt string);
            create view d.v as select 1"""
        )
    inspector = sa.inspect(engine)
    assert (inspector.get_schema_names(), inspector.default_schema_name) == (["d", "default"], "default")
    assert (inspector.get_table_names("d"), inspector.get_view_names("d")) == (["city", "t"], ["v"])
    assert (inspector.has_table("t"), inspector.get_view_definition("v", "d")) == (False, "select 1")
    table = sa.Table("t", metadata := sa.MetaData(schema="d"), autoload_with=engine)
    assert [column.type.compile(engine.dialect) for column in table.columns] == [
        *("INT", "DECIMAL(5,2)", "VARCHAR(9)", "array<int>", "STRING")
    ]
    city = metadata.tables["d.city"]
    assert (table.c.c.nullable, table.c.c.comment, city.comment) == (False, "Where", "Places")
    assert table.c.c.references(city.c.id) and city.c.id.primary_key
    with pytest.raises(sa.exc.NoSuchTableError):
        inspector.get_columns("nope")


def test_core_expressions(engine):
    table = sa.Table(
        "t",
        sa.MetaData(),
        sa.Column("id", sa.Integer, primary_key=True, comment="It's \\ 100%"),
        sa.Column("_price", sa.Numeric),
        sa.Column("at", sa.DateTime),
        sa.Column("name", sa.String, unique=True),
        schema="default",
        comment="Things",
    )
    table.create(engine)
    at = datetime(2024, 1, 31, 8)
    with engine.begin() as connection:
        connection.execute(
            table.insert(), [{"id": n, "_price": Decimal("1.5"), "at": at, "name": "a%"} for n in (1, 2)]
        )
        connection.execute(table.insert().values(id=3))

        def ids(*conditions):
            return connection.scalars(sa.select(table.c.id).where(*conditions).order_by(table.c.id)).all()

        assert ids(table.c.name.startswith("a"), table.c.at == at, table.c._price > 1.4) == [1, 2]
        assert (ids(table.c.id.in_([])), ids(table.c.id.not_in([])), ids(table.c.id % 2 == 0)) == (
            [],
            [1, 2, 3],
            [2],
        )
        assert connection.scalars(sa.select(table.c.id / 2).order_by(table.c.id).offset(1)).all() == [1, 1.5]
    assert sa.inspect(engine).get_columns("t")[0]["comment"] == "It's \\ 100%"
    assert sa.inspect(engine).get_table_comment("t") == {"text": "Things"}


def test_the_url_and_the_log(caplog):
    engine = sa.create_engine("hiveplay://?database=default&hive.exec.parallel=true")
    assert pandas.read_sql("set hive.exec.parallel", engine).iloc[0, 0] == "hive.exec.parallel=true"
    assert len(pandas.read_sql("select '${x}' from people", engine)) == 4
    assert "${x} has no value" in caplog.text
    engine.dispose()
    with pytest.raises(sa.exc.ArgumentError, match="three slashes"):
        sa.create_engine("hiveplay://folder")
