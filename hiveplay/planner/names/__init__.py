"""From the names and expressions in a query to typed expressions."""
