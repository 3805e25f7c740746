-- A tour of hiveplay on its sample tables. Run all of it, with each statement shown before its answer:
--
--     hiveplay -v < sample_data/tour.sql
--
-- or paste one statement at a time at the prompt.

SHOW TABLES;
DESCRIBE join_d1;

-- 1. A query. c3 is a DOUBLE, so Hive turns the string into a number before it compares.
SELECT c1, upper(c2) FROM join_d1 WHERE c3 > '1.2';

-- 2. Its plan, as Hive prints it. Stage-1 is a MapReduce job with only a map side:
--    TableScan, Filter, Select, File Output. Stage-0 then fetches the file that the job wrote.
EXPLAIN SELECT c1, upper(c2) FROM join_d1 WHERE c3 > '1.2';

-- 3. The same plan, run and watched: the way of each row, and the values that decided it.
TRACE SELECT c1, upper(c2) FROM join_d1 WHERE c3 > '1.2';

-- 4. A query this simple needs no job. With this setting the Fetch reads the table itself.
SET hive.fetch.task.conversion=more;
TRACE SELECT c1, upper(c2) FROM join_d1 WHERE c3 > '1.2';
RESET hive.fetch.task.conversion;

-- 5. A table function makes several rows of one. LATERAL VIEW joins them to the row they came from.
SELECT id, sq, myCol FROM window_test_table LATERAL VIEW explode(split(sq, ',')) myTab AS myCol;

-- Lateral View Forward hands each row to two branches, and Lateral View Join puts them together.
-- Nothing is shuffled.
EXPLAIN SELECT id, sq, myCol FROM window_test_table LATERAL VIEW explode(split(sq, ',')) myTab AS myCol;

-- Row 3 is missing from the result. The trace says why, and OUTER keeps it.
TRACE SELECT id, sq, myCol FROM window_test_table LATERAL VIEW explode(split(sq, ',')) myTab AS myCol;
SELECT id, myCol FROM window_test_table LATERAL VIEW OUTER explode(split(sq, ',')) myTab AS myCol;

-- 6. Arrays, maps, structs and JSON.
SELECT name, skills[0] AS first_skill, scores['math'] AS math, home.city FROM people;
SELECT name, subject, score FROM people LATERAL VIEW explode(scores) s AS subject, score;
SELECT name, device FROM people LATERAL VIEW json_tuple(event, 'device') j AS device;

-- 7. GROUP BY needs a shuffle: Reduce Output sends the rows of one key to one reducer.
SELECT c1, count(*) AS n, collect_list(c2) AS letters FROM join_d1 GROUP BY c1;
TRACE SELECT c1, count(*) FROM join_d1 GROUP BY c1;

-- 8. So does a join.
SELECT w.id, w.sq, d.c2 FROM window_test_table w LEFT JOIN join_d1 d ON w.id = d.c1;

-- 9. A table of your own. It lasts until hiveplay ends, unless you start with --warehouse DIR.
CREATE TABLE letters AS
SELECT id, letter FROM window_test_table LATERAL VIEW explode(split(sq, ',')) l AS letter WHERE letter != '';
SELECT id, count(*) AS n FROM letters GROUP BY id ORDER BY n DESC, id;
