"""The benchmark's data and queries: three TPC-H tables, as delimited text and as Parquet."""

import re
import shutil
import subprocess
import sys
import sysconfig
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).parent
SCRIPTS = Path(sysconfig.get_path("scripts"))

TABLES = {
    "lineitem": """l_orderkey BIGINT, l_partkey BIGINT, l_suppkey BIGINT, l_linenumber INT, l_quantity DOUBLE,
        l_extendedprice DOUBLE, l_discount DOUBLE, l_tax DOUBLE, l_returnflag STRING, l_linestatus STRING,
        l_shipdate STRING, l_commitdate STRING, l_receiptdate STRING, l_shipinstruct STRING,
        l_shipmode STRING, l_comment STRING""",
    "orders": """o_orderkey BIGINT, o_custkey BIGINT, o_orderstatus STRING, o_totalprice DOUBLE,
        o_orderdate STRING, o_orderpriority STRING, o_clerk STRING, o_shippriority INT, o_comment STRING""",
    "customer": """c_custkey BIGINT, c_name STRING, c_address STRING, c_nationkey BIGINT, c_phone STRING,
        c_acctbal DOUBLE, c_mktsegment STRING, c_comment STRING""",
}


def read_queries(name: str) -> dict[str, str]:
    """Return the queries of a file in which a line `-- name` stands above each."""
    return dict(re.findall(r"^-- (\w+).*\n([^;]*);", (HERE / name).read_text(), re.MULTILINE))


QUERIES = read_queries("queries.sql")
DUCKDB_QUERIES = QUERIES | read_queries("duckdb.sql")


@dataclass(frozen=True)
class Dataset:
    root: Path
    scale: float
    #: "text" or "parquet".
    format: str

    @property
    def folder(self) -> Path:
        return self.root / f"{self.format}-{self.scale:g}"

    def hive_tables(self) -> list[str]:
        is_text = self.format == "text"
        storage = "ROW FORMAT DELIMITED FIELDS TERMINATED BY '|'" if is_text else "STORED AS PARQUET"
        return [
            f"CREATE EXTERNAL TABLE {name} ({columns}) {storage} LOCATION '{self.folder / name}'"
            for name, columns in TABLES.items()
        ]

    def duckdb_source(self, table: str) -> str:
        if self.format == "parquet":
            return f"read_parquet('{self.folder / table}/*')"
        # Each line ends in a delimiter, which to DuckDB starts one more column.
        columns = dict(column.split() for column in TABLES[table].split(",")) | {"rest": "STRING"}
        return (
            f"read_csv('{self.folder / table}/*', delim='|', quote='', auto_detect=false, columns={columns})"
        )

    def spark_view(self, table: str) -> str:
        using = "csv OPTIONS (sep '|'," if self.format == "text" else "parquet OPTIONS ("
        return f"CREATE TEMPORARY VIEW {table} ({TABLES[table]}) USING {using} path '{self.folder / table}')"

    def generate(self) -> None:
        """Write the files, unless an earlier run has."""
        if self.folder.exists():
            return
        partial = self.folder.with_name(f"{self.folder.name}-partial")
        shutil.rmtree(partial, ignore_errors=True)
        for table in TABLES:
            (partial / table).mkdir(parents=True)
            if self.format == "text":
                options = ["--quiet", "-s", f"{self.scale:g}", "-T", table, "-o", str(partial / table)]
                subprocess.run([SCRIPTS / "tpchgen-cli", *options], check=True)
            else:
                self._convert(table, partial / table / "part.parquet")
        partial.rename(self.folder)

    def _convert(self, table: str, path: Path) -> None:
        text = Dataset(self.root, self.scale, "text")
        text.generate()
        run_duckdb_apart(f"COPY (SELECT * EXCLUDE rest FROM {text.duckdb_source(table)}) TO '{path}'")


def run_duckdb_apart(sql: str) -> None:
    """Use a process of its own: a child's peak memory counts from its parent's."""
    command = [sys.executable, "-c", "import duckdb, sys; duckdb.sql(sys.argv[1])", sql]
    subprocess.run(command, stdout=subprocess.DEVNULL, check=True)
