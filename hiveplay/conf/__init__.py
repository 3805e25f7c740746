"""A session's settings, and hiveplay's fixed limits."""
