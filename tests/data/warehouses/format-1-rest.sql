CREATE TABLE rules (id INT NOT NULL COMMENT '编号', size INT DEFAULT 5, code STRING,
  CONSTRAINT one_code UNIQUE (code) DISABLE NOVALIDATE RELY);
ALTER TABLE rules SET OWNER ROLE keepers;
CREATE TABLE scalars STORED AS PARQUET AS
  SELECT 1Y y, 2S s, 3L l, CAST(0.5 AS FLOAT) f, 1.5D d, DATE '2024-01-31' day, CAST('ab' AS BINARY) b;
ANALYZE TABLE scalars COMPUTE STATISTICS FOR COLUMNS l;
CREATE TABLE zoned (t TIMESTAMP WITH LOCAL TIME ZONE) STORED AS SEQUENCEFILE;
CREATE DATABASE lake LOCATION 's3a://bucket/lake';
CREATE TABLE lake.events (n INT) PARTITIONED BY (day DATE, city STRING) CLUSTERED BY (n) INTO 2 BUCKETS
  ROW FORMAT SERDE 'org.apache.hadoop.hive.serde2.JsonSerDe';
SET hive.exec.dynamic.partition.mode=nonstrict;
SET hive.exec.compress.output=true;
SET mapred.output.compression.codec=org.apache.hadoop.io.compress.GzipCodec;
INSERT INTO lake.events PARTITION (day='2024-01-31', city) VALUES (1, '北京'), (2, NULL);
SET hive.exec.compress.output=false;
ALTER TABLE lake.events SET FILEFORMAT ORC;
ALTER TABLE lake.events ADD PARTITION (day='2024-02-01', city='Oslo') LOCATION 'hdfs://namenode/elsewhere';
INSERT INTO lake.events PARTITION (day='2024-02-01', city='Oslo') VALUES (3);
CREATE VIEW by_city PARTITIONED ON (city) AS SELECT n, city FROM lake.events;
ALTER VIEW by_city ADD PARTITION (city='Oslo');
CREATE EXTERNAL TABLE mine (n INT) LOCATION 'mine';
INSERT OVERWRITE LOCAL DIRECTORY 'mine/export' SELECT 8;
CREATE TABLE interrupted AS SELECT 'old' AS state;
INSERT OVERWRITE TABLE interrupted SELECT 'new';
