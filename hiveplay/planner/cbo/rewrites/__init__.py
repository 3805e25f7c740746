"""The optimiser's rewrites, one to a file. Each names the rule of Hive's or Calcite's that it follows."""
