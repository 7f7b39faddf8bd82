"""What the drivers for stores across a network share."""

import os
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Generic, Protocol, TypeVar

from studio.worker.errors import QueueConfigError, QueueUnavailableError

#: The longest wait for a connection, or for an answer.
TIMEOUT_SECONDS = 5.0
#: The same for counting, listing and purging, which take longer the more jobs there are.
SCAN_SECONDS = 600.0
#: How often an idle worker looks for jobs where the store cannot announce them.
POLL_SECONDS = 0.05

_HOSTS = re.compile(r"(?:(?:\[[^]]*\]|[^:,[]*)(?::\d+)?(?:,|$))+")
_OPTION = re.compile(r"[\w.]+=")


@dataclass(frozen=True, slots=True)
class StoreAddress:
    """Names a store in errors, without its credentials."""

    product: str
    url: str = field(repr=False)

    def __post_init__(self) -> None:
        start, mark, options = self.url.partition("?")
        authority, _, path = start.partition("://")[2].partition("/")
        login, _, hosts = authority.rpartition("@")
        # A client would take part of such a password for the host, and quote it in its errors.
        cut_short = "@" in options and not (_HOSTS.fullmatch(hosts) and _OPTION.match(options))
        if cut_short or "@" in login + path or "#" in login:
            raise self.bad_url()
        object.__setattr__(self, "url", start + mark + options.replace("@", "%40"))

    def __str__(self) -> str:
        hosts = re.split(r"[/?#]", self.url.partition("://")[2].rpartition("@")[2])[0]
        return f"{self.product} at {hosts or 'its default address'}"

    def bad_url(self) -> QueueConfigError:
        return QueueConfigError(
            f"The queue's {self.product} URL cannot be read. Write it as"
            f" {self.url.partition('://')[0]}://user:password@host:port/database,"
            " with the password percent-encoded, and check any options."
        )

    def unavailable(self, cause: Exception) -> QueueUnavailableError:
        return QueueUnavailableError(f"The queue in {self} is unavailable: {_summary(cause)}")

    def unusable(self, cause: Exception | str) -> QueueConfigError:
        return QueueConfigError(f"The queue in {self} cannot be used: {_summary(cause)}")


def _summary(cause: Exception | str) -> str:
    # What follows may quote the data that was being written.
    start = re.split(r"\n|, full error| \(configured timeouts|, Timeout: ", str(cause))[0]
    return start or type(cause).__name__


class Closable(Protocol):
    def close(self) -> object: ...


C = TypeVar("C", bound=Closable)


class PerProcess(Generic[C]):
    """A client that is made on first use. After `fork`, the child leaves its parent's alone."""

    def __init__(self, connect: Callable[[], C]) -> None:
        self._connect = connect
        self._clients: dict[int, C] = {}

    def __call__(self) -> C:
        if (client := self._clients.get(os.getpid())) is None:
            # No lock: while a store is down, callers must not wait out each other's timeouts.
            made = self._connect()
            if (client := self._clients.setdefault(os.getpid(), made)) is not made:
                made.close()
        return client

    @property
    def connected(self) -> bool:
        return os.getpid() in self._clients

    def close(self) -> None:
        if (client := self._clients.pop(os.getpid(), None)) is not None:
            client.close()
