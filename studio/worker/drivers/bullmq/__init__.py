"""A queue in BullMQ, on Redis or PostgreSQL.

BullMQ's logic is a set of Lua scripts and SQL functions, which the `bullmq` package ships. The
driver's procedures build on those and keep to BullMQ's layout. Its Python classes are not used:
they need an event loop, and cannot check a lease and write a record in one step.

    driver, jobs                   the driver, and a record as a BullMQ job: the same on both stores
    redis, postgresql              connecting, and what an error means
    redis.lua, postgresql.sql      the driver's procedures, each of which is one atomic call
"""
