"""Compiling the tags. `blocks` has the table of them."""
