{{ config(materialized='incremental') }}

select count(*) as orders, dt from {{ ref('clean_orders') }}
where dt {{ '>' if is_incremental() else '<=' }} '2024-06-13'
group by dt
