"""A job, and the record in which a store keeps it."""
