#!/bin/sh
# 把一天的日志上传到集群，再装入原始层。用法：load_ods.sh 2024-06-14
set -e
do_date=$1
origin=/origin_data/shop/log/$do_date

if ! hdfs dfs -test -d "$origin"; then
    hdfs dfs -mkdir -p "$origin"
fi
hadoop fs -put -f "$(dirname "$0")/../logs/$do_date/app.log" "$origin"

hive -e "LOAD DATA INPATH '$origin' OVERWRITE INTO TABLE shop.ods_log PARTITION (dt='$do_date');"
