CREATE TABLE every_type (i INT, d DECIMAL(2,1), c CHAR(3), v VARCHAR(5), t TIMESTAMP,
  a ARRAY<INT>, m MAP<STRING,BOOLEAN>, s STRUCT<`Inner`:STRING>);
INSERT INTO every_type
  SELECT 1, 2.5, 'ab', 'cd', '2024-01-31 08:00:00', array(1, 2), map('k', true), named_struct('inner', '中');
CREATE TABLE unions (u UNIONTYPE<INT,STRING>);
CREATE TABLE keys (id INT PRIMARY KEY DISABLE, size INT CHECK (size > 0));
CREATE DATABASE shop COMMENT 'a shop' WITH DBPROPERTIES ('kind'='test');
CREATE TABLE shop.orders (id INT REFERENCES default.keys (id) DISABLE, item STRING) COMMENT 'what was sold'
  PARTITIONED BY (day STRING) ROW FORMAT DELIMITED FIELDS TERMINATED BY ',';
INSERT INTO shop.orders PARTITION (day='a/b') VALUES (1, 'tea');
ALTER TABLE shop.orders ADD COLUMNS (amount INT);
INSERT INTO shop.orders PARTITION (day='tue') VALUES (2, 'jam', 3);
CREATE VIEW shop.teas (number) AS SELECT id FROM shop.orders WHERE item = 'tea';
CREATE EXTERNAL TABLE logs (n INT) LOCATION 'hdfs://namenode/logs';
INSERT INTO logs VALUES (7);
CREATE TABLE columnar (n INT) CLUSTERED BY (n) SORTED BY (n) INTO 2 BUCKETS SKEWED BY (n) ON (1) STORED AS ORC;
INSERT INTO columnar VALUES (1), (2);
CREATE FUNCTION shop.mask_id AS 'com.example.MaskId';
