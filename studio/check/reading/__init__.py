"""What the rules read: source files, markup, CSS, catalogues and merge tags."""
