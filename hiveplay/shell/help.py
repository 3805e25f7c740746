"""What `.help` says of statements. Dot commands and functions carry their own help."""

#: With the dot commands below it, this fits a screen of 80 by 24.
OVERVIEW = """\
End a statement with a semicolon. Any HiveQL will do, and also:
  EXPLAIN query            Hive's plan; EXPLAIN TREE is a short form of it
  TRACE query              each row's way through the operators
  PROFILE query            the rows and the time at each operator
  COMPARE (a) WITH (b)     whether two queries give the same rows
  !program                 run a program
Tab completes, Ctrl-R searches the history, Ctrl-C cancels, Ctrl-D leaves.

These take a line of their own, here or in a script, and no semicolon:"""

_ROW_CHANGES = """\
UPDATE table SET column = value, … [WHERE test]
DELETE FROM table [WHERE test]
MERGE INTO table [alias] USING source [alias] ON test
  [WHEN MATCHED [AND test] THEN UPDATE SET column = value, …]
  [WHEN MATCHED [AND test] THEN DELETE]
  [WHEN NOT MATCHED [AND test] THEN INSERT VALUES (value, …)]

They need transactions turned on, and a transactional table. Example:
  SET hive.txn.manager=org.apache.hadoop.hive.ql.lockmgr.DbTxnManager;
  CREATE TABLE t (n INT) STORED AS ORC TBLPROPERTIES ('transactional'='true');
  INSERT INTO t VALUES (1), (2);
  UPDATE t SET n = 3 WHERE n = 1;"""

_WINDOWS = """\
function(…) OVER ([PARTITION BY key, …] [ORDER BY key, …] [frame])
    gives each row a value of the rows with its key: an aggregate, row_number,
    rank, dense_rank, ntile, lag, lead, first_value or last_value

With ORDER BY, the frame ends at the current row and its ties. Another frame is
ROWS BETWEEN 2 PRECEDING AND CURRENT ROW. To filter on it, use an outer query.
Example:
  SELECT c1, c3, rank() OVER (PARTITION BY c1 ORDER BY c3 DESC) FROM join_d1;"""

TOPICS = {
    "select": """\
[WITH name AS (query), …]
SELECT [DISTINCT] expression [AS name], …
FROM table [alias] [LATERAL VIEW …] [[LEFT|RIGHT|FULL] JOIN table ON test] …
[WHERE test] [GROUP BY key, … [WITH ROLLUP|WITH CUBE]] [HAVING test]
[ORDER BY key [DESC], … | DISTRIBUTE BY key, … SORT BY key, …] [LIMIT count]

A subquery in FROM needs an alias, and a reserved word needs `backticks`.""",
    "join": """\
FROM a JOIN b ON test              the pairs of rows that pass the test
FROM a LEFT JOIN b ON test         also a's other rows, with NULLs for b
FROM a RIGHT|FULL JOIN b ON test   also b's other rows, or those of both
FROM a LEFT SEMI JOIN b ON test    a's rows that have a match, once each
FROM a CROSS JOIN b                all pairs

NULL matches nothing. A test of b in WHERE undoes a LEFT JOIN: put it in ON.
Example:
  SELECT c1, sq FROM join_d1 LEFT JOIN window_test_table ON c1 = id AND id > 1;""",
    **dict.fromkeys(("window", "over"), _WINDOWS),
    "create": """\
CREATE [TEMPORARY] [EXTERNAL] TABLE [IF NOT EXISTS] name (column type, …)
[PARTITIONED BY (column type, …)]
[ROW FORMAT DELIMITED FIELDS TERMINATED BY ',']
[STORED AS TEXTFILE|ORC|PARQUET|AVRO] [LOCATION 'folder']

CREATE TABLE name [STORED AS format] AS query
CREATE VIEW name AS query

.import FILE makes a table of a file, and finds its columns and types.""",
    "insert": """\
INSERT INTO table [PARTITION (column = value, …)] VALUES (value, …), …
INSERT INTO|OVERWRITE TABLE table [PARTITION (column [= value], …)] query
LOAD DATA [LOCAL] INPATH 'file' [OVERWRITE] INTO TABLE table [PARTITION (…)]

Columns go by their position, not by name. A partition column without a value
takes the query's last column. If none has a value, first
  SET hive.exec.dynamic.partition.mode=nonstrict;""",
    "partition": """\
A partition is a folder of a table's files, such as dt=2024-01-31. A query
reads only those that its WHERE admits.

CREATE TABLE table (column type, …) PARTITIONED BY (dt STRING)
INSERT OVERWRITE TABLE table PARTITION (dt = '2024-01-31') query
SHOW PARTITIONS table
ALTER TABLE table ADD|DROP PARTITION (dt = '2024-01-31')
MSCK REPAIR TABLE table      finds folders that something else has made""",
    "alter": """\
ALTER TABLE table RENAME TO name
ALTER TABLE table ADD|REPLACE COLUMNS (column type, …) [CASCADE]
ALTER TABLE table CHANGE old_name new_name type [AFTER column] [CASCADE]
ALTER TABLE table SET TBLPROPERTIES ('key' = 'value', …)

No file is rewritten. Without CASCADE, existing partitions keep their columns.""",
    "show": """\
SHOW DATABASES
SHOW TABLES [IN database] ['ord*']      in a pattern, * is any text
SHOW PARTITIONS table
SHOW CREATE TABLE table
SHOW FUNCTIONS [LIKE '*date*']
DESCRIBE [FORMATTED] table""",
    "set": """\
SET key=value;               changes a setting until you leave
SET key;                     shows it
SET hivevar:dt=2024-01-31;   makes a variable, which '${dt}' then stands for
RESET;                       undoes the changes to settings""",
    **dict.fromkeys(("update", "delete", "merge"), _ROW_CHANGES),
    "import": """\
.import [--encoding NAME] [--sheet NAME] FILE [TABLE]
    makes a table of FILE, and finds its columns and types. If TABLE exists,
    it adds the rows by column name, and stops at a value that does not fit.

FILE is CSV, TSV, JSON, .xlsx, Parquet, ORC or Avro, or a folder or a pattern
of them. For a CSV file from a Chinese Excel, write --encoding GBK.

IMPORT [TABLE name] FROM 'folder'; reads what Hive's EXPORT TABLE wrote.""",
    "output": """\
.output FILE
    sends results to FILE, until .output without a name. FILE.xlsx is a
    workbook. At the prompt .csv, .tsv, .json and .md also choose the format.
    In a script, and for other formats, use .mode.

It replaces no file but its own earlier export, and only with a whole result.""",
    "explain": """\
EXPLAIN query            Hive's own text: the stages and their operators
EXPLAIN TREE query       a line for each operator, and each shuffle's cause
EXPLAIN STEPS query      how the plan is made, one rule at a time
EXPLAIN CBO query        the optimiser's logical plan, with its estimates
EXPLAIN LINEAGE query    the source columns of each column of the result
EXPLAIN MERMAID query    the plan as a Mermaid diagram
EXPLAIN ANALYZE query    runs it, and puts row counts beside the estimates

Example:
  EXPLAIN TREE SELECT c2, count(*) FROM join_d1 GROUP BY c2;""",
    "trace": """\
TRACE query
    follows the first source rows through the operators, to the result or to
    the place where they were dropped
TRACE WHERE condition query
    follows a table's rows that meet the condition: why is this one missing?
TRACE RESULT WHERE condition query
    follows result rows back to their sources: where did this one come from?

A traced INSERT writes nothing. .page plays the same in a browser. Example:
  TRACE WHERE c1 = 1 SELECT c2 FROM join_d1 WHERE c3 > '1.2';""",
    "profile": """\
PROFILE query
    runs the query, and shows the rows in and out of each operator, its time,
    and the heaviest keys of each shuffle

A profiled INSERT writes nothing. Example:
  PROFILE SELECT c2, count(*) FROM join_d1 GROUP BY c2;""",
    "compare": """\
COMPARE (query) WITH (query) [ON (column, …)]
    runs both, and says which rows only one of them gives. With ON, rows that
    have the same key are paired, to show which columns changed.

A difference ends a script with the exit status 1. Example:
  COMPARE (SELECT c2 FROM join_d1) WITH (SELECT DISTINCT c2 FROM join_d1);""",
    "lineage": """\
EXPLAIN LINEAGE query
    gives each result column's source columns and expression, and the columns
    that only join, filter, group or sort. It runs nothing.

To follow a column back through a folder of scripts, start hiveplay with
--lineage TABLE.COLUMN FOLDER. Example:
  EXPLAIN LINEAGE SELECT c2, sum(c1) FROM join_d1 WHERE c3 > '1.2' GROUP BY c2;""",
    "lateral": """\
FROM table LATERAL VIEW [OUTER] function(…) alias AS column, …
    joins each row to the rows that a table function, such as explode, makes
    of it. Without OUTER, a row of which it makes none is dropped.

Example:
  SELECT name, skill FROM people LATERAL VIEW explode(skills) s AS skill;""",
}
