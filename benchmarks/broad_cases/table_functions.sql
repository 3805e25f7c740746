-- explode
SELECT count(*), max(tag), sum(k) FROM t LATERAL VIEW explode(tags) v AS tag;
-- duckdb
SELECT count(*), max(tag), sum(k) FROM (SELECT k, unnest(tags) tag FROM t);
-- explode_split
SELECT count(*), max(item), sum(k) FROM t LATERAL VIEW explode(split(list_text, ',')) v AS item;
-- duckdb
SELECT count(*), max(item), sum(k) FROM (SELECT k, unnest(string_split(list_text, ',')) item FROM t);
-- explode_outer
SELECT count(*), max(tag) FROM t LATERAL VIEW OUTER explode(if(flag, tags, NULL)) v AS tag;
-- duckdb
SELECT count(*), max(tag) FROM (SELECT unnest(if(flag, tags, [NULL])) tag FROM t);
-- explode_map
SELECT name, sum(score) FROM t LATERAL VIEW explode(props) v AS name, score GROUP BY name;
-- duckdb
SELECT key, sum(value) FROM (SELECT unnest(map_entries(props), recursive := true) FROM t) GROUP BY key;
-- posexplode
SELECT sum(place * score) FROM t LATERAL VIEW posexplode(scores) v AS place, score;
-- duckdb
SELECT sum((place - 1) * score) FROM (SELECT generate_subscripts(scores, 1) place, unnest(scores) score FROM t);
-- inline
SELECT sum(a), max(b) FROM t LATERAL VIEW inline(array(point, named_struct('a', k, 'b', word))) v AS a, b;
-- duckdb
SELECT sum(a), max(b) FROM (SELECT unnest([point, {'a': k, 'b': word}], recursive := true) FROM t);
-- stack
SELECT name, sum(v) FROM t LATERAL VIEW stack(2, 'x', x, 'y', y) s AS name, v GROUP BY name;
-- duckdb
SELECT name, sum(v) FROM (UNPIVOT (SELECT x, y FROM t) ON x, y INTO NAME name VALUE v) GROUP BY name;
-- json_tuple
SELECT max(a), max(b), max(c) FROM t LATERAL VIEW json_tuple(doc, 'id', 'name', 'place') v AS a, b, c;
-- duckdb
SELECT max(v[1]), max(v[2]), max(v[3]) FROM (SELECT json_extract_string(doc, ['id', 'name', 'place']) v FROM t);
-- parse_url_tuple
SELECT max(a), max(b) FROM t LATERAL VIEW parse_url_tuple(url, 'HOST', 'QUERY:q') v AS a, b;
-- duckdb
SELECT max(regexp_extract(url, '://([^/?#:]*)', 1)), max(regexp_extract(url, '[?&]q=([^&#]*)', 1)) FROM t;
