select id, nvl(city, 'unknown') as city, amount, cast(dt as string) as dt from {{ ref('orders') }}
