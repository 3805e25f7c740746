-- row_number
SELECT sum(v), max(v) FROM (SELECT
  row_number() OVER (PARTITION BY g ORDER BY x, id) v FROM t) w;
-- rank
SELECT sum(v), max(v) FROM (SELECT
  rank() OVER (PARTITION BY k ORDER BY day) + dense_rank() OVER (PARTITION BY k ORDER BY day) v FROM t) w;
-- distributions
SELECT sum(v), max(v) FROM (SELECT
  percent_rank() OVER (PARTITION BY k ORDER BY x) + cume_dist() OVER (PARTITION BY k ORDER BY x) v FROM t) w;
-- ntile
SELECT sum(v), max(v) FROM (SELECT
  ntile(4) OVER (PARTITION BY city ORDER BY x, id) v FROM t) w;
-- lag_lead
SELECT sum(v), max(v) FROM (SELECT
  lag(x) OVER (PARTITION BY g ORDER BY id) - lead(x, 2, 0.0) OVER (PARTITION BY g ORDER BY id) v FROM t) w;
-- first_last
SELECT sum(v), max(v) FROM (SELECT
  first_value(x) OVER (PARTITION BY g ORDER BY id) + last_value(y) OVER (PARTITION BY g ORDER BY id) v FROM t) w;
-- whole_partition
SELECT sum(v), max(v) FROM (SELECT
  x / sum(x) OVER (PARTITION BY k) + count(*) OVER (PARTITION BY k) v FROM t) w;
-- running_sum
SELECT sum(v), max(v) FROM (SELECT
  sum(x) OVER (PARTITION BY k ORDER BY id) v FROM t) w;
-- running_decimals
SELECT sum(v), max(v) FROM (SELECT
  sum(amount) OVER (PARTITION BY k ORDER BY id) v FROM t) w;
-- one_partition
SELECT sum(v), max(v) FROM (SELECT
  sum(k) OVER (ORDER BY id ROWS BETWEEN 9 PRECEDING AND CURRENT ROW) v FROM t) w;
-- moving_average
SELECT sum(v), max(v) FROM (SELECT
  avg(x) OVER (PARTITION BY k ORDER BY id ROWS BETWEEN 6 PRECEDING AND CURRENT ROW) v FROM t) w;
-- moving_max
SELECT sum(v), max(v) FROM (SELECT
  max(x) OVER (PARTITION BY k ORDER BY id ROWS BETWEEN 20 PRECEDING AND 20 FOLLOWING) v FROM t) w;
-- moving_stddev
SELECT sum(v), max(v) FROM (SELECT
  stddev_pop(x) OVER (PARTITION BY k ORDER BY id ROWS BETWEEN 9 PRECEDING AND CURRENT ROW) v FROM t) w;
-- range_frame
SELECT sum(v), max(v) FROM (SELECT
  count(*) OVER (PARTITION BY k ORDER BY g RANGE BETWEEN 500 PRECEDING AND CURRENT ROW) v FROM t) w;
-- count_distinct
SELECT sum(v), max(v) FROM (SELECT
  count(DISTINCT city) OVER (PARTITION BY g) v FROM t) w;
-- latest_row
SELECT count(*), max(word) FROM (
  SELECT word, row_number() OVER (PARTITION BY g ORDER BY ts DESC, id) r FROM t) w WHERE r = 1;
-- range_before
SELECT sum(v), max(v) FROM (SELECT
  coalesce(sum(n) OVER (PARTITION BY g ORDER BY day RANGE BETWEEN 300 PRECEDING AND CURRENT ROW), 0) v FROM t) w;
-- duckdb
SELECT sum(v), max(v) FROM (SELECT
  coalesce(sum(n) OVER (PARTITION BY g ORDER BY day RANGE BETWEEN INTERVAL 300 DAYS PRECEDING AND CURRENT ROW), 0) v FROM t) w;
-- range_of_doubles
SELECT sum(v), max(v) FROM (SELECT
  avg(y) OVER (PARTITION BY k ORDER BY sqrt(x + y + 1) RANGE BETWEEN 1 PRECEDING AND CURRENT ROW) v FROM t) w;
-- running_stddev
SELECT sum(v), max(v) FROM (SELECT
  stddev_pop(x) OVER (PARTITION BY k ORDER BY id) v FROM t) w;
-- running_distinct
SELECT sum(v), max(v) FROM (SELECT
  size(collect_set(city) OVER (PARTITION BY g ORDER BY id)) v FROM t) w;
-- duckdb
SELECT sum(v), max(v) FROM (SELECT
  count(DISTINCT city) OVER (PARTITION BY g ORDER BY id) v FROM t) w;
-- running_long_decimals
SELECT max(v) FROM (SELECT
  sum(CAST(amount AS DECIMAL(38,18))) OVER (PARTITION BY k ORDER BY id) v FROM t) w;
-- moving_covariance
SELECT count(v), sum(v) FROM (SELECT
  covar_pop(x, y) OVER (PARTITION BY k ORDER BY id ROWS BETWEEN 29 PRECEDING AND CURRENT ROW) v FROM t) w;
-- top_of_each
SELECT city, id FROM (SELECT
  city, id, row_number() OVER (PARTITION BY city ORDER BY x DESC, id) v FROM t) w WHERE v <= 3;
-- latest_of_each
SELECT count(*), sum(x) FROM (SELECT
  x, row_number() OVER (PARTITION BY g ORDER BY ts_text DESC, id) v FROM t) w WHERE v = 1;
