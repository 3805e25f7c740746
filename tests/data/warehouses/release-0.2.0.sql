SET hive.txn.manager=org.apache.hadoop.hive.ql.lockmgr.DbTxnManager;
SET hive.exec.dynamic.partition.mode=nonstrict;
CREATE DATABASE shop;
USE shop;

CREATE TABLE items (
  name STRING NOT NULL COMMENT '名称', price DECIMAL(6,2) CHECK (price > 0), unit STRING DEFAULT 'box',
  CONSTRAINT item_key PRIMARY KEY (name) DISABLE NOVALIDATE RELY
) STORED AS PARQUET;
INSERT INTO items (name, price) VALUES ('tea', 4.25), ('茶壶', 30);
ANALYZE TABLE items COMPUTE STATISTICS FOR COLUMNS;

CREATE TABLE stock (
  item STRING, amount INT,
  CONSTRAINT stock_item FOREIGN KEY (item) REFERENCES items (name) DISABLE NOVALIDATE
) PARTITIONED BY (city STRING) CLUSTERED BY (item) INTO 2 BUCKETS
  STORED AS ORC TBLPROPERTIES ('transactional'='true');
INSERT INTO stock PARTITION (city) VALUES ('tea', 5, 'Oslo'), ('jam', 2, 'Oslo'), ('tea', 1, '北京');
DELETE FROM stock WHERE item = 'jam';
MERGE INTO stock s USING items i ON s.item = i.name AND s.city = '北京'
WHEN MATCHED THEN UPDATE SET amount = s.amount + 10
WHEN NOT MATCHED THEN INSERT VALUES (i.name, 3, '北京');

CREATE MATERIALIZED VIEW totals AS SELECT item, sum(amount) AS amount FROM stock GROUP BY item;
CREATE VIEW worth AS SELECT item, amount * price AS worth FROM totals JOIN items ON item = name;

SET hive.stats.column.autogather=true;
CREATE TABLE visits (guest INT) PARTITIONED BY (day STRING) TBLPROPERTIES ('note'='text');
INSERT INTO visits PARTITION (day) VALUES (1, 'mon'), (2, 'mon'), (7, 'tue');

CREATE TABLE sized (n INT);
ALTER TABLE sized UPDATE STATISTICS SET ('numRows'='9000', 'rawDataSize'='90000');
ALTER TABLE sized UPDATE STATISTICS FOR COLUMN n SET ('numNulls'='0', 'numDVs'='40', 'lowValue'='1', 'highValue'='400');

CREATE TABLE log (line STRING) TBLPROPERTIES ('transactional'='true', 'transactional_properties'='insert_only');
INSERT INTO log VALUES ('opened');
CREATE TABLE in_avro STORED AS AVRO AS SELECT 1 AS n, array('a') AS tags;
CREATE TABLE in_sequencefile STORED AS SEQUENCEFILE AS SELECT 2 AS n, create_union(1, 5, 'b') AS either;
CREATE TABLE in_rcfile STORED AS RCFILE AS SELECT 3 AS n, map('c', true) AS flags;
