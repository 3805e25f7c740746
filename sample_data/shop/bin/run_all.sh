#!/bin/sh
# 建表，逐日跑完三层，最后输出报表
set -e
cd "$(dirname "$0")"

hive -S -f ../sql/tables.sql
for do_date in 2024-06-14 2024-06-15; do
    sh load_ods.sh $do_date
    sh ods_to_dwd.sh $do_date
    hive --hivevar dt=$do_date -f ../sql/dws_city_day.sql
done

beeline -u jdbc:hive2://localhost:10000/shop -n etl --silent=true --showHeader=false --outputformat=tsv2 \
    -e "SELECT dt, city, users, orders, revenue, skus FROM dws_city_day ORDER BY dt, revenue DESC"
