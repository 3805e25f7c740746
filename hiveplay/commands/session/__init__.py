"""The statements that change only the session: SET, RESET and ADD FILE."""
