"""EXPLAIN in all its forms, PROFILE and TRACE."""
