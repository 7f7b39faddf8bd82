"""The stores that a queue can live in, by the scheme of its URL."""

from pkgutil import resolve_name

from renderers.plugins import PluginTable
from studio.worker.drivers.protocol import Driver
from studio.worker.errors import QueueConfigError

__all__ = ["DRIVERS", "Driver", "open_driver"]

_BUILT_IN = {
    "sqlite": "studio.worker.drivers.sqlite:SqliteDriver",
    "memory": "studio.worker.drivers.sqlite:MemoryDriver",
    "redis": "studio.worker.drivers.bullmq.redis:RedisDriver",
    "rediss": "studio.worker.drivers.bullmq.redis:RedisDriver",
    "postgresql": "studio.worker.drivers.bullmq.postgresql:PostgresqlDriver",
    "postgres": "studio.worker.drivers.bullmq.postgresql:PostgresqlDriver",
    "mongodb": "studio.worker.drivers.mongodb.driver:MongodbDriver",
    "mongodb+srv": "studio.worker.drivers.mongodb.driver:MongodbDriver",
}
DRIVERS = PluginTable("mailstudio.drivers", _BUILT_IN, lambda entry_point: entry_point.value)


def open_driver(url: str) -> Driver:
    scheme, separator, rest = url.strip().partition("://")
    scheme = scheme.lower()
    if not separator or scheme not in DRIVERS:
        # The URL is not quoted, since it may hold a password.
        schemes = ", ".join(f"{name}://" for name in sorted(DRIVERS))
        raise QueueConfigError(
            f"A queue URL starts with one of {schemes}. For a file, write sqlite:///mail.db"
        )
    driver: Driver = resolve_name(DRIVERS[scheme])(f"{scheme}://{rest}")
    return driver
