select id, upper(city) as city, amount, cast(dt as string) as dt from {{ ref('orders') }}
