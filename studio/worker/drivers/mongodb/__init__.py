"""A queue in MongoDB, where a job can be written in the application's own transaction."""

from renderers.plugins import import_extra

import_extra("pymongo", "mongodb")
