"""The broad benchmark's tables, which hiveplay and DuckDB read from the same Parquet files.

`t` has a million rows, `u` a fifth of that, and `d` a thousand. Values are hashes of the row's number, so
that most columns hardly repeat and nothing is gained by computing each distinct value once.
"""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import duckdb
from pyarrow import orc

import hiveplay


def _pick(seed: int, bound: int) -> str:
    return f"(hash(i, {seed}) % {bound})::BIGINT"


def _word(seed: int) -> str:
    return f"translate({_pick(seed, 10**6)}::TEXT, '0123456789', 'etaoinshrd')"


_MOMENT = f"(TIMESTAMP '2015-01-01' + to_seconds({_pick(5, 315_000_000)}))"
_CITY = f"['Paris', 'Lima', '北京', 'Oslo', '上海', 'Cairo', 'São Paulo'][1 + {_pick(6, 7)}]"

#: Each column's type in Hive, and its value in row `i`.
TABLES = {
    "t": {
        "id": ("BIGINT", "i"),
        "k": ("INT", f"{_pick(1, 1000)}::INT"),
        "g": ("BIGINT", _pick(2, 100_000)),
        "n": ("INT", f"CASE WHEN {_pick(3, 10)} > 0 THEN {_pick(4, 2_000_000)}::INT - 1000000 END"),
        "x": ("DOUBLE", f"({_pick(7, 10**8)} + 1) / 1000"),
        "y": ("DOUBLE", f"{_pick(8, 10**9)} / 5e8 - 1"),
        "amount": ("DECIMAL(12,2)", f"({_pick(9, 10**8)} / 100)::DECIMAL(12,2)"),
        "rate": ("DECIMAL(20,6)", f"(({_pick(10, 10**10)} + 1) / 1e6)::DECIMAL(20,6)"),
        "flag": ("BOOLEAN", f"{_pick(11, 2)} = 0"),
        "day": ("DATE", f"{_MOMENT}::DATE"),
        "ts": ("TIMESTAMP", _MOMENT),
        "epoch": ("BIGINT", f"epoch({_MOMENT})::BIGINT"),
        "day_text": ("STRING", f"{_MOMENT}::DATE::TEXT"),
        "ts_text": ("STRING", f"{_MOMENT}::TEXT"),
        "log_time": ("STRING", f"strftime({_MOMENT}, '%d/%b/%Y:%H:%M:%S')"),
        "digits": ("STRING", f"{_pick(12, 10**9)}::TEXT"),
        "price_text": ("STRING", f"({_pick(9, 10**8)} / 100)::DECIMAL(12,2)::TEXT"),
        "city": ("STRING", _CITY),
        "word": ("STRING", _word(13)),
        "sentence": (
            "STRING",
            f"concat_ws(' ', {_word(14)}, upper({_word(15)}), {_pick(16, 9999)}, {_word(17)})",
        ),
        "address": ("STRING", f"concat({_CITY}, '市', {_word(18)}, '路', {_pick(19, 999)}, '号')"),
        "list_text": ("STRING", f"concat_ws(',', {_word(20)}, {_word(21)}, {_word(22)})"),
        "pairs_text": ("STRING", f"concat('a:', {_word(20)}, ',b:', {_pick(21, 999)}, ',c:', {_word(22)})"),
        "url": (
            "STRING",
            f"concat('https://www.', {_word(23)}, '.com/', {_word(24)}, '/p.html?id=', i, '&q=', "
            f"{_word(25)})",
        ),
        "doc": (
            "STRING",
            f"to_json({{'id': i, 'name': {_word(26)}, 'price': {_pick(27, 99999)} / 100,"
            f" 'place': {{'city': {_CITY}, 'zip': {_pick(28, 99999)}}},"
            f" 'tags': [{_word(29)}, {_word(30)}]}})::TEXT",
        ),
        "tags": ("ARRAY<STRING>", f"[{_word(31)}, {_word(32)}, {_word(33)}, 'tea'][:1 + {_pick(34, 4)}]"),
        "scores": ("ARRAY<INT>", f"[{_pick(35, 99)}, {_pick(36, 99)}, {_pick(37, 99)}]::INT[]"),
        "props": ("MAP<STRING,INT>", f"MAP {{'a': {_pick(38, 99)}::INT, 'b': {_pick(39, 99)}::INT}}"),
        "point": ("STRUCT<a:INT,b:STRING>", f"{{'a': {_pick(40, 999)}::INT, 'b': {_word(41)}}}"),
    },
    "u": {
        "id": ("BIGINT", "i * 3"),
        "g": ("BIGINT", _pick(42, 150_000)),
        "word": ("STRING", _word(43)),
        "z": ("DOUBLE", f"{_pick(44, 10**8)} / 1000"),
    },
    "d": {
        "k": ("INT", "i::INT"),
        "name": ("STRING", "'name ' || i"),
        "region": ("INT", f"{_pick(45, 10)}::INT"),
        "low": ("DOUBLE", "i::DOUBLE * 100"),
    },
}
#: What the cases of file formats read and write.
_STORED = {name: TABLES["t"][name][0] for name in ("id", "k", "x", "word", "sentence", "day")}
#: The rows that are deleted from the transactional table.
ACID_DELETED = "id % 10 = 3"


@dataclass(frozen=True)
class Format:
    #: What follows the columns in CREATE TABLE.
    clause: str
    #: How DuckDB reads and writes such files.
    reader: str = ""
    copy_options: str = ""
    #: The format that DuckDB works on instead, if it lacks this one.
    peer: str | None = None
    #: The format whose files it reads, if Hive does not write it.
    files: str | None = None
    #: The class that compresses its text.
    codec: str | None = None
    suffix: str = ""

    @property
    def is_writable(self) -> bool:
        return self.files is None


_TABS = r"ROW FORMAT DELIMITED FIELDS TERMINATED BY '\t'"
_READ_TABS = f"read_csv('%s', delim='\t', quote='', auto_detect=false, columns={_STORED})"
_WRITE_TABS = "FORMAT csv, DELIMITER '\t', HEADER false"
_SIX_FIELDS = r"\\t".join([r"([^\\t]*)"] * 6)

FORMATS = {
    "text": Format(_TABS, _READ_TABS, _WRITE_TABS),
    "gzip": Format(_TABS, _READ_TABS, _WRITE_TABS, codec="GzipCodec", suffix=".gz"),
    "zstd": Format(_TABS, _READ_TABS, _WRITE_TABS, codec="ZStandardCodec", suffix=".zst"),
    "snappy": Format(_TABS, peer="zstd", codec="SnappyCodec", suffix=".zst"),
    "lz4": Format(_TABS, peer="zstd", codec="Lz4Codec", suffix=".zst"),
    "csv": Format(
        "ROW FORMAT SERDE 'org.apache.hadoop.hive.serde2.OpenCSVSerde'",
        f"read_csv('%s', auto_detect=false, columns={dict.fromkeys(_STORED, 'TEXT') | {'k': 'INT'}})",
        "FORMAT csv, FORCE_QUOTE *, HEADER false",
    ),
    "json": Format(
        "ROW FORMAT SERDE 'org.apache.hive.hcatalog.data.JsonSerDe'",
        f"read_json('%s', format='newline_delimited', columns={_STORED})",
        "FORMAT json",
    ),
    "openx_json": Format("ROW FORMAT SERDE 'org.openx.data.jsonserde.JsonSerDe'", peer="json"),
    "regex": Format(
        "ROW FORMAT SERDE 'org.apache.hadoop.hive.serde2.RegexSerDe'"
        f" WITH SERDEPROPERTIES ('input.regex' = '{_SIX_FIELDS}')",
        peer="text",
        files="text",
    ),
    "parquet": Format("STORED AS PARQUET", "read_parquet('%s')", "FORMAT parquet"),
    "orc": Format("STORED AS ORC", peer="parquet"),
    "avro": Format("STORED AS AVRO", peer="json"),
    "sequencefile": Format("STORED AS SEQUENCEFILE", peer="text"),
    "rcfile": Format("STORED AS RCFILE", peer="text"),
}


class Tables:
    """A connection to each engine, with the tables declared. Files are generated once, and kept."""

    def __init__(self, root: Path, rows: int) -> None:
        self.folder = root / f"broad-{rows}"
        self.hiveplay, self.duckdb = hiveplay.connect(), duckdb.connect()
        self.theirs("SET enable_progress_bar = false")
        for table, count in {"t": rows, "u": rows // 5, "d": 1000}.items():
            path = self.folder / table / "part.parquet"
            if not path.exists():
                path.parent.mkdir(parents=True, exist_ok=True)
                values = ", ".join(f'{value} AS "{name}"' for name, (_, value) in TABLES[table].items())
                self.theirs(
                    f"COPY (SELECT {values} FROM range({count}) r(i)) TO '{path}' (USE_TMP_FILE true)"
                )
            self.ours(self.definition(table))
            self.theirs(f"CREATE VIEW {table} AS FROM '{path}'")
        self._partition(self.folder / "monthly")

    def _partition(self, folder: Path) -> None:
        """Declare `monthly`, which has two columns of `t` in a small file for each of 120 months."""
        if not folder.exists():
            rows = "SELECT id, x, day_text[:7] AS month FROM t"
            self.theirs(f"COPY ({rows}) TO '{folder}' (FORMAT parquet, PARTITION_BY month)")
        self.ours(
            "CREATE EXTERNAL TABLE monthly (id BIGINT, x DOUBLE) PARTITIONED BY (month STRING)"
            f" STORED AS PARQUET LOCATION 'file:{folder}'; MSCK REPAIR TABLE monthly"
        )
        self.theirs(f"CREATE VIEW monthly AS FROM '{folder}/*/*.parquet'")

    def ours(self, sql: str) -> list[Any]:
        cursor = self.hiveplay.execute(sql)
        return cursor.fetchall() if cursor.description else []

    def theirs(self, sql: str) -> list[Any]:
        return self.duckdb.execute(sql).fetchall()

    def definition(self, table: str) -> str:
        columns = ", ".join(f"`{name}` {type}" for name, (type, _) in TABLES[table].items())
        location = f"LOCATION 'file:{self.folder / table}'"
        return f"CREATE EXTERNAL TABLE {table} ({columns}) STORED AS PARQUET {location}"

    def declare(self, format: str, table: str, folder: Path) -> None:
        columns = ", ".join(f"`{name}` {type}" for name, type in _STORED.items())
        clause = f"{FORMATS[format].clause} LOCATION 'file:{folder}'"
        self.ours(f"CREATE EXTERNAL TABLE IF NOT EXISTS {table} ({columns}) {clause}")

    def write(self, format: str, table: str) -> None:
        codec = FORMATS[format].codec
        self.ours(
            f"SET hive.exec.compress.output={str(bool(codec)).lower()};"
            f"SET mapreduce.output.fileoutputformat.compress.codec=org.apache.hadoop.io.compress.{codec};"
            f"INSERT OVERWRITE TABLE {table} SELECT {', '.join(_STORED)} FROM t;"
            "SET hive.exec.compress.output=false"
        )

    def store(self, format: str) -> None:
        """Declare `stored_<format>`, and have hiveplay write its files and those of its peer."""
        own = FORMATS[format]
        if own.peer:
            self.store(own.peer)
        folder = self.folder / (own.files or format)
        self.declare(format, f"stored_{format}", folder)
        if own.is_writable and not any(folder.glob("0*")):
            self.write(format, f"stored_{format}")

    def store_acid(self) -> None:
        """Declare `stored_acid` on a cluster's folder: a base, a delta, and a delete delta for a tenth."""
        folder, row = self.folder / "acid", ", ".join(f"'{name}': {name}" for name in _STORED)
        for layer, operation, condition in (
            ("base_0000001", 0, "id % 4 > 0"),
            ("delta_0000002_0000002_0000", 0, "id % 4 = 0"),
            ("delete_delta_0000003_0000003_0000", 2, ACID_DELETED),
        ):
            if not (path := folder / layer / "bucket_00000").exists():
                path.parent.mkdir(parents=True, exist_ok=True)
                events = self.duckdb.sql(
                    f"SELECT {operation} AS operation, if(id % 4 > 0, 1, 2)::BIGINT AS originalTransaction,"
                    f" {1 << 29} AS bucket, id AS rowId, {int(layer.split('_0')[1])}::BIGINT AS"
                    f" currentTransaction, if({operation} = 0, {{{row}}}, NULL) AS row"
                    f" FROM t WHERE {condition}"
                )
                orc.write_table(events.to_arrow_table(), path, compression="zlib")
        columns = ", ".join(f"`{name}` {type}" for name, type in _STORED.items())
        self.ours(
            "SET hive.txn.manager=org.apache.hadoop.hive.ql.lockmgr.DbTxnManager;"
            f"CREATE TABLE IF NOT EXISTS stored_acid ({columns}) STORED AS ORC LOCATION 'file:{folder}'"
            " TBLPROPERTIES ('transactional'='true')"
        )

    def duckdb_source(self, format: str) -> str:
        peer = FORMATS[format].peer or format
        return FORMATS[peer].reader % (self.folder / peer / "0*")
