"""What a transport does, and what it reports about a message."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Protocol

from studio.mail.errors import MailError
from studio.mail.message import Message


class Failure(StrEnum):
    #: A 4xx reply or a lost connection. The message was not taken: try again later.
    TEMPORARY = "temporary"
    #: A 4xx reply that asks for a slower pace. The message was not taken.
    THROTTLED = "throttled"
    #: A 5xx reply. Trying again will not help.
    PERMANENT = "permanent"
    #: Credentials, TLS or a ban. Every message would fail alike until someone mends it.
    NEEDS_OPERATOR = "needs_operator"
    #: No answer came after the final dot. The server may hold the message: do not resend blindly.
    UNKNOWN = "unknown"


@dataclass(frozen=True, slots=True)
class Refusal:
    """A recipient whom the server would not take."""

    recipient: str
    failure: Failure
    #: The server's words, which may quote an address.
    reason: str = field(default="", repr=False)

    @property
    def in_full(self) -> str:
        return f"{self.recipient} ({self.reason})"


@dataclass(frozen=True, slots=True)
class Delivery:
    """The server took the message for `accepted`, which is never empty."""

    accepted: tuple[str, ...]
    refused: tuple[Refusal, ...] = ()
    #: The id under which the server's own log has the message.
    provider_id: str | None = None


class DeliveryError(MailError):
    """Nobody got the message, unless `failure` is `UNKNOWN`.

    `refused` has the recipients who were refused one by one, each with a failure of its own.
    `failure` holds for the rest; if there are none, it is the most hopeful of the refusals.
    """

    def __init__(
        self,
        failure: Failure,
        summary: str,
        detail: str | None = None,
        *,
        reason: str = "",
        refused: tuple[Refusal, ...] = (),
    ) -> None:
        super().__init__(summary, detail)
        self.failure = failure
        #: The server's words, which may quote an address. Empty when it did not answer.
        self.reason = reason
        self.refused = refused


class UnreachableError(DeliveryError):
    """No connection could be made. Its failure is `TEMPORARY`."""


class Transport(Protocol):
    """A way to send. It serves one thread, and connects on first use."""

    #: Its URL without secrets. It is logged, and workers that have the same one share a rate.
    name: str

    def send(
        self,
        message: Message,
        *,
        recipients: Iterable[str] | None = None,
        before_handover: Callable[[], object] | None = None,
    ) -> Delivery:
        """Hand the message over for at least one recipient, or raise `DeliveryError`.

        With `recipients`, it goes only to those: use it to retry the ones who were refused.

        `before_handover` is called at the last moment when the message can be taken back. If it
        raises, nothing is delivered and its exception passes through. After it, only a failure
        of `UNKNOWN` leaves doubt: any other means that the message was not taken.
        """

    def close(self) -> None: ...
