"""`untrusted=True`: the pipeline runs in child processes that can be killed."""
