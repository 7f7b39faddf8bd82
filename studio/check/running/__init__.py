"""Running the rules: over one email, and across the findings of many."""
