"""Builds Hive's naive operator graph, one clause to a module. `blocks` puts them in order."""
