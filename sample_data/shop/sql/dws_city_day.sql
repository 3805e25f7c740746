-- 明细层 → 汇总层。参数：dt，例如 2024-06-14
SET mapreduce.job.queuename=etl;
SET hive.exec.dynamic.partition.mode=nonstrict;

INSERT OVERWRITE TABLE shop.dws_city_day PARTITION (dt)
SELECT
  nvl(city, '未知'),
  count(DISTINCT user_id),
  sum(if(event_type = 'buy', 1, 0)),
  sum(nvl(amount, 0)),
  sort_array(collect_set(if(event_type = 'buy', sku, NULL))),
  dt
FROM shop.dwd_event
WHERE dt = '${hivevar:dt}'
GROUP BY nvl(city, '未知'), dt;
