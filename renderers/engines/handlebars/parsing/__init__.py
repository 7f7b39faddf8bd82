"""The two parsers, which build the tree in `syntax`."""
