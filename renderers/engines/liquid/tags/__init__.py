"""Compiling the tags. Each module has a table, by the type of node."""
