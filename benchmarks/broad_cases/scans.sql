-- count
SELECT count(*) FROM t;
-- extremes
SELECT min(day), max(word), max(point.b) FROM t;
-- one_row
SELECT id, word, sentence, url, doc, x FROM t WHERE id = 7777;
-- selective
SELECT id, sentence, url FROM t WHERE k = 5 AND flag;
-- limit
SELECT id, word, sentence FROM t LIMIT 10;
-- top
SELECT id, word, x FROM t ORDER BY x DESC, id LIMIT 100;
-- top_by_text
SELECT id, sentence FROM t ORDER BY sentence, id LIMIT 100;
-- top_wide
SELECT id, word, sentence, url, doc, x FROM t ORDER BY x DESC, id LIMIT 10;
-- null_counts
SELECT count(*), count(n), count(word), count(ts) FROM t;
-- struct_field
SELECT sum(point.a) FROM t;
-- small_partitions
SELECT month, count(*), sum(x) FROM monthly GROUP BY month;
