"""Running the rules: over one email, over many in parallel, and across their findings."""
