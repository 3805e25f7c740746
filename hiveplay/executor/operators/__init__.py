"""One running operator for each operator of a plan."""
