"""The statements that read and write rows: queries, inserts, LOAD and `.import`."""
