"""The ways of Java that Hive exposes: regexes, date patterns, number printing, hashes."""
