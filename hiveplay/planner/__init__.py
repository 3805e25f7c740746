"""From a query's syntax tree to Hive's staged operator graph."""
