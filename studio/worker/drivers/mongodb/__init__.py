"""A queue in MongoDB, where a job can be written in the application's own transaction."""
