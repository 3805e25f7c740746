SET hive.txn.manager=org.apache.hadoop.hive.ql.lockmgr.DbTxnManager;
CREATE TABLE stock (item STRING, amount INT) PARTITIONED BY (shop STRING) CLUSTERED BY (item) INTO 2 BUCKETS
  STORED AS ORC TBLPROPERTIES ('TRANSACTIONAL'='TRUE');
INSERT INTO stock PARTITION (shop='a') VALUES ('tea', 5), ('jam', 2);
INSERT INTO stock PARTITION (shop='b') VALUES ('rice', 9);
