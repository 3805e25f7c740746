-- explode
SELECT word, count(*) AS n FROM (SELECT unnest(string_split(o_comment, ' ')) AS word FROM orders)
GROUP BY word ORDER BY n DESC, word LIMIT 10;

-- script
SELECT substr(order_date, 1, 4) AS order_year, band, count(*), sum(price * 1.08),
  max(DATE '1999-01-01' - (cast(order_date AS DATE) + 30)), len(list(DISTINCT priority)),
  sum(cast(json_extract_string(payload, '$.clerk') AS INT))
FROM (
  SELECT o_orderdate AS order_date, cast(o_totalprice AS DECIMAL(12, 2)) AS price,
    CASE WHEN o_totalprice > 200000 THEN 'large' WHEN o_comment LIKE '%special%' THEN 'special'
      ELSE concat('small-', lower(o_orderstatus)) END AS band,
    upper(trim(o_orderpriority)) AS priority,
    concat('{"order":', cast(o_orderkey AS STRING), ',"clerk":"', regexp_replace(o_clerk, '[^0-9]', '', 'g'), '"}') AS payload
  FROM orders) cleaned
GROUP BY substr(order_date, 1, 4), band ORDER BY order_year, band;
