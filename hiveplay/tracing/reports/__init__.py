"""What a traced run found, as text and as a page."""
