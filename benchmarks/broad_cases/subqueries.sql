-- in
SELECT count(*) FROM t WHERE g IN (SELECT g FROM u);
-- not_in
SELECT count(*) FROM t WHERE g NOT IN (SELECT g FROM u);
-- exists
SELECT count(*) FROM t WHERE EXISTS (SELECT 1 FROM u WHERE u.g = t.g AND u.z > 50000);
-- not_exists
SELECT count(*) FROM t WHERE NOT EXISTS (SELECT 1 FROM u WHERE u.id = t.id);
-- scalar
SELECT count(*) FROM t WHERE x > (SELECT avg(z) FROM u);
-- correlated_scalar
SELECT count(*) FROM t WHERE x > (SELECT avg(z) FROM u WHERE u.g = t.g);
-- common_table
WITH s AS (SELECT g, sum(x) total FROM t GROUP BY g)
SELECT count(*) FROM s a JOIN s b ON a.g = b.g + 1 WHERE a.total > b.total;
-- union_all
SELECT count(*), sum(v) FROM (SELECT x v FROM t UNION ALL SELECT z v FROM u) s;
-- union
SELECT count(*) FROM (SELECT word FROM t UNION SELECT word FROM u) s;
-- intersect
SELECT count(*) FROM (SELECT word FROM t INTERSECT SELECT word FROM u) s;
-- except
SELECT count(*) FROM (SELECT g FROM t EXCEPT SELECT g FROM u) s;
