{{ config(materialized='table', file_format='parquet') }}

select city, sum(amount) as revenue from {{ ref('clean_orders') }} group by city
