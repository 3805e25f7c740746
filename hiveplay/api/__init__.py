"""The ways in from Python: the DB-API, scripts, user-defined functions and the pytest plugin."""
