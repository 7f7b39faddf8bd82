"""BullMQ on Redis."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from importlib.resources import files
from urllib.parse import parse_qsl, urlencode

from renderers.plugins import import_extra
from studio.worker.drivers.bullmq.driver import NAMESPACE, BullDriver
from studio.worker.drivers.protocol import LAYOUT
from studio.worker.drivers.remote import POLL_SECONDS, TIMEOUT_SECONDS, PerProcess, StoreAddress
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
    "moveStalledJobsToWait-9",
    "moveToActive-11",
    "moveToDelayed-11",
    "moveToFinished-14",
    "promote-9",
    "removeJob-2",
)
#: How often to look through some of the keys for a queue that another program has made.
DISCOVERY_SECONDS = 5.0


class RedisDriver(BullDriver):
    """Runs the procedures of redis.lua."""

    def __init__(self, url: str) -> None:
        self._address = StoreAddress("Redis", url)
        start, _, query = self._address.url.partition("?")
        options = dict(parse_qsl(query))
        self._may_forget = options.get("durability") == "none"
        if self._may_forget:
            del options["durability"]
        self._url = f"{start}?{urlencode(options)}"
        self._client = PerProcess(self._connect)
        self._discovered = -DISCOVERY_SECONDS
        try:
            client = self._unconnected()
            # Unknown options come to light only here.
            client.connection_pool.make_connection()
            self._timeout = client.get_connection_kwargs()["socket_timeout"]
        except (ValueError, TypeError, redis.RedisError):
            raise self._address.bad_url() from None
        self._script = client.register_script(_source())

    def wait(self, queues: Sequence[str], seconds: float) -> None:
        # Redis ends a blocking command only at its next tick, of which it has ten a second.
        if seconds <= POLL_SECONDS:
            time.sleep(seconds)
            return
        markers = [f"{NAMESPACE}:{name}:marker" for name in queues or self._names("queues")]
        with self._explaining():
            self._client().bzpopmin(
                markers if queues else [*markers, f"{NAMESPACE}:new-queue"],
                min(seconds, self._timeout / 2),
            )

    def close(self) -> None:
        self._client.close()

    def _names(self, procedure: str) -> list[str]:
        if time.monotonic() - self._discovered >= DISCOVERY_SECONDS:
            self._ask("discover")
            self._discovered = time.monotonic()
        return super()._names(procedure)

    def _call(self, procedure: str, arguments: str) -> str:
        with self._explaining():
            answer = self._script([], [NAMESPACE, LAYOUT, procedure, arguments], self._client())
        if isinstance(answer, int):
            raise NewerFormatError(f"The queue in {self._address}", answer, LAYOUT)
        return str(answer)

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        try:
            yield
        except (redis.AuthenticationError, redis.exceptions.NoPermissionError) as error:
            raise self._address.unusable(error) from error
        except (redis.RedisError, OSError) as error:
            raise self._address.unavailable(error) from error

    def _unconnected(self) -> redis.Redis:
        return redis.Redis.from_url(
            self._url,
            socket_timeout=TIMEOUT_SECONDS,
            socket_connect_timeout=TIMEOUT_SECONDS,
            # A call whose answer was lost may have run, so the client must not repeat it.
            retry=Retry(NoBackoff(), 0),
            decode_responses=True,
            encoding_errors="replace",
        )

    def _connect(self) -> redis.Redis:
        client = self._unconnected()
        if problem := self._unfitness(client):
            client.close()
            raise self._address.unusable(problem)
        return client

    def _unfitness(self, client: redis.Redis) -> str | None:
        """Why this server would lose or repeat emails, if it would."""
        try:
            settings = client.info()
        except redis.ResponseError as error:
            # A cluster has only database 0, and says so before INFO is asked.
            if "cluster mode" in str(error):
                settings = {"cluster_enabled": True}
            elif isinstance(error, redis.exceptions.NoPermissionError) or "'INFO'" in str(error):
                settings = {}
            else:
                raise
        if settings.get("cluster_enabled"):
            return "it is a Redis Cluster. Use a single server, with cluster-enabled no."
        if settings.get("maxmemory") and settings.get("maxmemory_policy", "").startswith("allkeys"):
            return "when full, it would delete jobs. Set its maxmemory-policy to noeviction."
        if self._may_forget or settings.get("aof_enabled"):
            return None
        if "aof_enabled" in settings:
            return (
                "it has no append-only file, so a crash would lose emails and repeat others."
                " Set appendonly yes, or accept that by adding ?durability=none to the URL."
            )
        return (
            "its settings are hidden, as by an ACL, so whether it has appendonly yes cannot be"
            " checked. Allow this user the INFO command (+info), or skip the check by adding"
            " ?durability=none to the URL."
        )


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
