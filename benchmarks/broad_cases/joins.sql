-- small_side
SELECT d.region, sum(t.x) FROM t JOIN d ON t.k = d.k GROUP BY d.region;
-- filtered_small_side
SELECT count(*), sum(t.x) FROM t JOIN d ON t.k = d.k WHERE d.region = 3;
-- large_sides
SELECT count(*), sum(t.x + u.z) FROM t JOIN u ON t.id = u.id;
-- many_to_many
SELECT count(*), sum(t.x + u.z) FROM t JOIN u ON t.g = u.g;
-- text_keys
SELECT count(*), sum(u.z) FROM t JOIN u ON t.word = u.word;
-- self
SELECT count(*), sum(a.x - b.y) FROM t a JOIN t b ON a.id = b.id + 1 AND a.flag = b.flag;
-- three_tables
SELECT d.region, sum(u.z) FROM t JOIN u ON t.id = u.id JOIN d ON t.k = d.k GROUP BY d.region;
-- left
SELECT count(*), count(u.z) FROM t LEFT JOIN u ON t.id = u.id;
-- right
SELECT count(*), count(t.x) FROM t RIGHT JOIN u ON t.g = u.g;
-- full
SELECT count(*), count(t.x), count(u.z) FROM t FULL JOIN u ON t.g = u.g;
-- residual
SELECT count(*), count(u.z) FROM t LEFT JOIN u ON t.g = u.g AND t.x > u.z;
-- semi
SELECT count(*) FROM t LEFT SEMI JOIN u ON t.g = u.g;
-- duckdb
SELECT count(*) FROM t SEMI JOIN u ON t.g = u.g;
-- anti
SELECT count(*) FROM t LEFT JOIN u ON t.g = u.g WHERE u.g IS NULL;
-- null_safe
SELECT count(*) FROM t JOIN u ON t.n <=> u.id;
-- duckdb
SELECT count(*) FROM t JOIN u ON t.n IS NOT DISTINCT FROM u.id;
-- cross
SELECT count(*), sum(t.x * d.low) FROM t CROSS JOIN d WHERE d.k < 5;
-- range
SELECT count(*), sum(d.region) FROM t JOIN d ON t.x >= d.low AND t.x < d.low + 100 WHERE d.k < 20;
-- band
SELECT count(*), count(d.region) FROM t LEFT JOIN d ON t.x BETWEEN d.low AND d.low + 50;
