-- 建库建表：原始层 ods → 明细层 dwd → 汇总层 dws
CREATE DATABASE IF NOT EXISTS shop;
USE shop;

-- 原始日志，一行一个 JSON
CREATE EXTERNAL TABLE IF NOT EXISTS ods_log (line STRING COMMENT '原始日志')
PARTITIONED BY (dt STRING)
STORED AS
  INPUTFORMAT 'com.hadoop.mapred.DeprecatedLzoTextInputFormat'
  OUTPUTFORMAT 'org.apache.hadoop.hive.ql.io.HiveIgnoreKeyTextOutputFormat'
LOCATION '/warehouse/shop/ods/ods_log';

-- 事件明细，一行一个事件
CREATE EXTERNAL TABLE IF NOT EXISTS dwd_event (
  user_id    STRING        COMMENT '用户',
  city       STRING        COMMENT '城市',
  channel    STRING        COMMENT '渠道',
  event_type STRING        COMMENT '事件类型：view 或 buy',
  sku        STRING        COMMENT '商品',
  amount     DECIMAL(10,2) COMMENT '金额',
  event_time STRING        COMMENT '发生时间（UTC）'
)
PARTITIONED BY (dt STRING)
STORED AS PARQUET
LOCATION '/warehouse/shop/dwd/dwd_event'
TBLPROPERTIES ('parquet.compression' = 'snappy');

-- 每天每个城市一行
CREATE EXTERNAL TABLE IF NOT EXISTS dws_city_day (
  city    STRING        COMMENT '城市',
  users   BIGINT        COMMENT '访客数',
  orders  BIGINT        COMMENT '订单数',
  revenue DECIMAL(16,2) COMMENT '销售额',
  skus    ARRAY<STRING> COMMENT '售出的商品'
)
PARTITIONED BY (dt STRING)
STORED AS ORC
LOCATION '/warehouse/shop/dws/dws_city_day';
