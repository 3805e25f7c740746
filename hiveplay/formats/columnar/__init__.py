"""ORC and Parquet."""
