"""What a transport does, and what it reports about a message."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from enum import StrEnum
from hashlib import sha256
from typing import TYPE_CHECKING, Protocol

from studio.mail.addresses import CONTROL, Address
from studio.mail.errors import AddressError, MailError
from studio.mail.message import Message

if TYPE_CHECKING:
    from studio.mail.transports.breaker import Streak

#: The @ may be escaped, as in a URL, HTML or JSON.
_ADDRESS = re.compile(
    r"""("[^"]{1,64}"|[^\s<>()\[\],;:"@]{1,256})(?:@|%40|&#64;|\\u0040)(?:[\w.-]*\w|\[[\w.:]+\])"""
)
MAX_REASON = 400
#: The metadata that lets a provider's event name its message, even if the provider's id was lost.
REFERENCE_KEY = "mailstudio_ref"


class Failure(StrEnum):
    """What to do about a message that was not delivered."""

    #: The message was not taken: try again later.
    TEMPORARY = "temporary"
    #: A rate or a quota was passed. The message was not taken.
    THROTTLED = "throttled"
    #: Trying again will not help.
    PERMANENT = "permanent"
    #: Credentials, TLS, a ban or a sender that is not verified. An operator has to act.
    NEEDS_OPERATOR = "needs_operator"
    #: No answer came after the handover. The server may hold the message: do not resend blindly.
    UNKNOWN = "unknown"


class About(StrEnum):
    """What a refusal is about, which is how much mail has to stop."""

    RECIPIENT = "recipient"
    MESSAGE = "message"
    SENDER = "sender"
    ACCOUNT = "account"
    #: The server is down, or turned us away before it heard of any message.
    SERVER = "server"
    #: Too many connections at once.
    CONNECTIONS = "connections"
    #: These recipients could not go with the others, and can follow at once.
    BATCH = "batch"
    #: The words do not say. Only what becomes of other messages can tell.
    UNCLEAR = "unclear"


@dataclass(frozen=True, slots=True)
class Refusal:
    """A recipient whom the server would not take."""

    recipient: str
    failure: Failure
    #: The server's words, which may quote an address.
    reason: str = field(default="", repr=False)
    about: About = About.RECIPIENT

    @property
    def in_full(self) -> str:
        return f"{self.recipient} ({self.reason})"

    @property
    def summary(self) -> str:
        """The server's words, fit to log and store."""
        return masked(self.reason, self.recipient)


@dataclass(frozen=True, slots=True)
class Delivery:
    """The server took the message for `accepted`, which is never empty."""

    accepted: tuple[str, ...]
    refused: tuple[Refusal, ...] = ()
    #: The id under which the server's own log has the message.
    provider_id: str | None = None
    #: A page that shows the message, if the server has one, as Mailpit does.
    link: str | None = None
    #: The name of the transport that took it. `Failover` fills this in.
    transport: str | None = None


class DeliveryError(MailError):
    """Nobody got the message, unless `failure` is `UNKNOWN`.

    `refused` has the recipients who were refused one by one, each with a failure of its own.
    `failure` holds for the rest; if there are none, it is the least final of the refusals.
    """

    def __init__(
        self,
        failure: Failure,
        text: str,
        *,
        about: About | None = None,
        reason: str = "",
        refused: tuple[Refusal, ...] = (),
        retry_after: float = 0.0,
    ) -> None:
        super().__init__(masked(text), text)
        self.failure = failure
        stops_all = failure in (Failure.THROTTLED, Failure.NEEDS_OPERATOR)
        self.about = about or (About.ACCOUNT if stops_all else About.UNCLEAR)
        #: The server's words, which may quote an address. Empty when it did not answer.
        self.reason = reason
        self.refused = refused
        #: The server's Retry-After, in seconds.
        self.retry_after = retry_after
        #: The failures in a row that it is one of. `Failover` fills this in.
        self.streak: Streak | None = None


class UnreachableError(DeliveryError):
    """No connection could be made. Its failure is `TEMPORARY`."""

    def __init__(self, text: str) -> None:
        super().__init__(Failure.TEMPORARY, text, about=About.SERVER)


def all_refused(server: str, refused: tuple[Refusal, ...]) -> DeliveryError:
    by_finality = [Failure.NEEDS_OPERATOR, Failure.THROTTLED, Failure.TEMPORARY, Failure.PERMANENT]
    best = min(refused, key=lambda each: by_finality.index(each.failure))
    others = f" and {len(refused) - 1} more" if refused[1:] else ""
    return DeliveryError(
        best.failure,
        f"{server} refused {best.in_full}{others}.",
        about=About.UNCLEAR if best.about is About.BATCH else best.about,
        reason=best.reason,
        refused=refused,
    )


def in_doubt(server: str, reason: str, refused: tuple[Refusal, ...] = ()) -> DeliveryError:
    text = (
        f"The message was handed over, but not acknowledged: {reason}. "
        f"It may have been delivered: look in {server}'s log before sending it again."
    )
    return DeliveryError(Failure.UNKNOWN, text, refused=refused)


def reference(message_id: str) -> str:
    """A short stand-in for a Message-ID or a provider's id, which fits any provider's metadata."""
    return sha256(message_id.strip("<> ").encode(errors="replace")).hexdigest()[:24]


def masked(text: str, recipient: str = "") -> str:
    """The text without email addresses, fit to log and store.

    Servers also quote the part before the @ by itself, often beside the domain's own host name.
    """
    if not (names := {name.lower() for name in _ADDRESS.findall(f"{recipient} {text}")}):
        return text
    text = _ADDRESS.sub("[address]", text)
    for name in sorted((name for name in names if name in text.lower()), key=len, reverse=True):
        # A name such as "user" is also one of the server's words, unless it is set apart.
        is_word = name.isalpha() or len(name) < 4
        edges = (r"(?<=[\"'</+=-])", r"(?=[\"'>/=])") if is_word else (r"\b", r"\b")
        text = re.sub(re.escape(name).join(edges), "[address]", text, flags=re.I)
    return text


def one_line(words: str, secrets: Iterable[str] = ()) -> str:
    """A server's words as one short, printable line, less any secret that it repeated."""
    for secret in filter(None, secrets):
        words = words.replace(secret, "[secret]")
    line = " ".join(CONTROL.sub(" ", words[: 10 * MAX_REASON]).split())
    # Cut between words, since half an address would not be masked.
    return line if len(line) <= MAX_REASON else line[:MAX_REASON].rpartition(" ")[0] + " …"


def envelope(message: Message, recipients: Iterable[str] | None) -> tuple[str, ...]:
    """Whom a transport's `send` is to deliver to, checked."""
    if recipients is None:
        return message.recipients
    if checked := tuple(dict.fromkeys(Address(recipient).email for recipient in recipients)):
        return checked
    raise AddressError("The envelope has no recipient. Give at least one address.")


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
