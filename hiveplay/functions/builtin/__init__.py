"""The built-in functions, one family to a module. A module here is found by itself."""
