"""BullMQ on Redis."""

import time
from contextlib import suppress
from functools import cache
from importlib.resources import files

from renderers.plugins import import_extra
from studio.worker.drivers.bullmq.driver import NAMESPACE, SCHEMA_VERSION, BullDriver
from studio.worker.drivers.remote import TIMEOUT_SECONDS, PerProcess, StoreAddress
from studio.worker.errors import NewerFormatError

import_extra("bullmq", "redis")

import redis  # noqa: E402
from redis.backoff import NoBackoff  # noqa: E402
from redis.retry import Retry  # noqa: E402

#: Each name ends in the number of keys that the script takes.
BULLMQ_SCRIPTS = (
    "addDelayedJob-6",
    "addPrioritizedJob-9",
    "cleanJobsInSet-3",
    "extendLock-2",
    "moveStalledJobsToWait-9",
    "moveToActive-11",
    "moveToDelayed-11",
    "moveToFinished-14",
    "removeJob-2",
)
#: How often to look through some of the keys for a queue that another program has made.
DISCOVERY_SECONDS = 5.0


class RedisDriver(BullDriver):
    def __init__(self, url: str) -> None:
        self._address = StoreAddress("Redis", url)
        self._client = PerProcess(self._connect)
        self._discovered = -DISCOVERY_SECONDS
        try:
            client = self._unconnected()
            # Unknown options come to light only here.
            client.connection_pool.make_connection()
        except (ValueError, TypeError, redis.RedisError):
            raise self._address.bad_url() from None
        self._script = client.register_script(_source())

    def queues(self) -> list[str]:
        if time.monotonic() - self._discovered >= DISCOVERY_SECONDS:
            self._ask("discover")
            self._discovered = time.monotonic()
        return super().queues()

    def close(self) -> None:
        self._client.close()

    def _call(self, procedure: str, arguments: str) -> str:
        try:
            answer = self._script(
                args=[NAMESPACE, SCHEMA_VERSION, procedure, arguments], client=self._client()
            )
        except (redis.AuthenticationError, redis.exceptions.NoPermissionError) as error:
            raise self._address.unusable(error) from error
        except (redis.RedisError, OSError) as error:
            raise self._address.unavailable(error) from error
        if isinstance(answer, int):
            raise NewerFormatError(f"The queue in {self._address}", answer, SCHEMA_VERSION)
        return str(answer)

    def _unconnected(self) -> redis.Redis:
        return redis.Redis.from_url(
            self._address.url,
            socket_timeout=TIMEOUT_SECONDS,
            socket_connect_timeout=TIMEOUT_SECONDS,
            # A call whose answer was lost may have run, so the client must not repeat it.
            retry=Retry(NoBackoff(), 0),
            decode_responses=True,
            encoding_errors="replace",
        )

    def _connect(self) -> redis.Redis:
        client = self._unconnected()
        # Some hosted servers do not answer INFO.
        with suppress(redis.ResponseError):
            memory = client.info("memory")
            if memory.get("maxmemory") and memory.get("maxmemory_policy", "").startswith("allkeys"):
                client.close()
                raise self._address.unusable(
                    "when full, it would delete jobs. Set its maxmemory-policy to noeviction."
                )
        return client


@cache
def _source() -> str:
    """redis.lua, with each of BullMQ's scripts as a function of its keys and arguments."""
    functions = [
        f"function bull.{name.partition('-')[0]}(KEYS, ARGV)\n"
        f"{files('bullmq').joinpath(f'commands/{name}.lua').read_text('utf-8')}\nend"
        for name in BULLMQ_SCRIPTS
    ]
    ours = files(__package__).joinpath("redis.lua").read_text("utf-8")
    return "\n".join(["local bull = {}", *functions, ours])
