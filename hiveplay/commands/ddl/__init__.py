"""CREATE, ALTER, DROP and ANALYZE of databases, tables, views and functions."""
