-- totals
SELECT count(*), count(n), sum(x), min(y), max(word), avg(k) FROM t;
-- few_groups
SELECT city, count(*), sum(x), avg(y), min(word), max(day) FROM t GROUP BY city;
-- many_groups
SELECT count(*), max(c), max(s) FROM (SELECT g, count(*) c, sum(x) s FROM t GROUP BY g) a;
-- text_keys
SELECT count(*), max(c) FROM (SELECT word, city, count(*) c FROM t GROUP BY word, city) a;
-- nested_keys
SELECT count(*), max(c) FROM (SELECT scores, count(*) c FROM t GROUP BY scores) a;
-- decimals
SELECT k, sum(amount), avg(amount), max(rate) FROM t GROUP BY k;
-- conditional
SELECT k, sum(CASE WHEN flag THEN x ELSE 0 END), count(CASE WHEN y > 0 THEN 1 END) FROM t GROUP BY k;
-- select_distinct
SELECT count(*) FROM (SELECT DISTINCT g, city FROM t) a;
-- count_distinct
SELECT city, count(DISTINCT g) FROM t GROUP BY city;
-- several_distincts
SELECT count(DISTINCT g), count(DISTINCT word), sum(DISTINCT k), count(*) FROM t;
-- rollup
SELECT concat(coalesce(city, ''), coalesce(k, -1)), sum(x) FROM t GROUP BY ROLLUP (city, k);
-- cube
SELECT count(*), sum(c) FROM (SELECT count(*) c FROM t GROUP BY CUBE (city, k, flag)) a;
-- variances
SELECT k, stddev_pop(x), stddev_samp(y), var_pop(x), var_samp(y) FROM t GROUP BY k;
-- covariances
SELECT k, corr(x, y), covar_pop(x, y), covar_samp(x, y) FROM t GROUP BY k;
-- regressions
SELECT k, regr_slope(x, y), regr_intercept(x, y), regr_r2(x, y), regr_count(x, y), regr_avgx(x, y),
  regr_avgy(x, y), regr_sxx(x, y), regr_sxy(x, y), regr_syy(x, y) FROM t GROUP BY k;
-- percentile
SELECT city, percentile(g, 0.5), percentile(n, array(0.1, 0.9)) FROM t GROUP BY city;
-- duckdb
SELECT city, quantile_cont(g, 0.5), quantile_cont(n, [0.1, 0.9]) FROM t GROUP BY city;
-- percentile_approx
SELECT city, round(percentile_approx(x, 0.5), -4) FROM t GROUP BY city;
-- duckdb
SELECT city, round(approx_quantile(x, 0.5), -4) FROM t GROUP BY city;
-- histogram_numeric
SELECT size(histogram_numeric(x, 10)) FROM t;
-- duckdb
SELECT cardinality(histogram(x, equi_width_bins(0, 100001, 10, false))) FROM t;
-- collect_list
SELECT max(size(items)) FROM (SELECT g, collect_list(word) items FROM t GROUP BY g) a;
-- duckdb
SELECT max(len(items)) FROM (SELECT g, list(word) items FROM t GROUP BY g) a;
-- collect_set
SELECT k, concat_ws(',', sort_array(collect_set(city))) FROM t GROUP BY k;
-- duckdb
SELECT k, array_to_string(list_sort(list(DISTINCT city)), ',') FROM t GROUP BY k;
-- max_struct
SELECT k, max(struct(x, id)).col2 FROM t GROUP BY k;
-- duckdb
SELECT k, max({'x': x, 'id': id}).id FROM t GROUP BY k;
-- text_extremes
SELECT count(*), max(a), min(b) FROM (SELECT max(word) a, min(ts_text) b FROM t GROUP BY g) s;
