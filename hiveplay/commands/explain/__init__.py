"""EXPLAIN in all its forms, PROFILE, TRACE and COMPARE."""
