"""The steps after the engine, which turn a skeleton into HTML and text."""
