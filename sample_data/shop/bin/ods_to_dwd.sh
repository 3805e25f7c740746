#!/bin/sh
# 原始层 → 明细层。用法：ods_to_dwd.sh 2024-06-14
set -e
APP=shop
do_date=$1

sql="
SET mapreduce.job.queuename=etl;
SET mapreduce.map.memory.mb=4096;
SET hive.exec.parallel=true;

ADD JAR hdfs:///user/hive/jars/shop-udf-1.0.jar;
CREATE TEMPORARY FUNCTION explode_json_array AS 'com.example.shop.ExplodeJsonArray';

-- 一行日志里有多个事件，残缺的行没有事件
INSERT OVERWRITE TABLE ${APP}.dwd_event PARTITION (dt='$do_date')
SELECT
  get_json_object(line, '\$.user.id'),
  get_json_object(line, '\$.user.city'),
  get_json_object(line, '\$.channel'),
  f.event_type,
  f.sku,
  CAST(f.amount AS DECIMAL(10,2)),
  from_unixtime(CAST(f.ts AS BIGINT) DIV 1000)
FROM ${APP}.ods_log
LATERAL VIEW explode_json_array(get_json_object(line, '\$.events')) e AS event
LATERAL VIEW json_tuple(e.event, 'type', 'sku', 'amount', 'ts') f AS event_type, sku, amount, ts
WHERE dt = '$do_date';
"

hive -hiveconf mapreduce.job.name="dwd_event $do_date" -e "$sql"
