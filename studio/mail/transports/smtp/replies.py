"""What each of an SMTP server's replies means."""

import re
from dataclasses import dataclass, field
from typing import Literal

from studio.mail.delivery import About, DeliveryError, Failure, Refusal, masked, one_line
from studio.mail.transports.wording import interpret

Step = Literal["connection", "login", "sender", "recipient", "message"]

CLOSING = 421
WANTS_LOGIN_OR_TLS = {530, 534, 535, 538}

_STATUS = re.compile(r"[245]\.[0-9]{1,3}\.[0-9]{1,3}(?!\S)")
# Postfix and its like, Exim, Microsoft 365, Gmail, and Amazon SES.
_QUEUE_ID = re.compile(
    r"queued as <?([^\s>]+)|\bid=(\S+)|InternalId=(\d+)|(\S+) - gsmtp|^Ok ([\w-]{16,})$", re.I
)


@dataclass(frozen=True, slots=True)
class Reply:
    """`str(reply)` is only its codes, such as `550 5.1.1`, and is safe to log."""

    code: int
    #: The server's words, which often quote an address.
    text: str = field(repr=False)

    @property
    def status(self) -> str | None:
        """The enhanced status code, such as `5.1.1`."""
        found = _STATUS.match(self.text)
        return found[0] if found else None

    @property
    def is_positive(self) -> bool:
        return 200 <= self.code < 300

    @property
    def in_full(self) -> str:
        return one_line(f"{self.code} {self.text}")

    @property
    def queue_id(self) -> str | None:
        """The server's id for a message that it took, or else its words, which may hold one."""
        found = _QUEUE_ID.search(self.text)
        words = masked(one_line(found[found.lastindex or 0] if found else self.text))
        return words if found or re.search(r"\w*\d[\w-]{5}", words) else None

    def __str__(self) -> str:
        return f"{self.code} {self.status}" if self.status else str(self.code)


def classify(reply: Reply, step: Step) -> tuple[Failure, About]:
    """What it means that the server refused this step with this reply."""
    temporary = reply.code < 500
    failure, about = interpret(reply.in_full, temporary)
    if about is About.CONNECTIONS:
        return failure, about
    if step in ("connection", "login"):
        return failure if temporary else Failure.NEEDS_OPERATOR, About.SERVER
    if reply.code in WANTS_LOGIN_OR_TLS:
        # A relay may say this of one recipient, and take the others.
        return Failure.NEEDS_OPERATOR, About.UNCLEAR if step == "recipient" else About.ACCOUNT
    if step == "recipient" and _is_one_too_many(reply, about):
        return Failure.TEMPORARY, About.BATCH
    if about is About.UNCLEAR and reply.code == CLOSING:
        return failure, About.ACCOUNT
    if step == "sender" and reply.code == 552 and about is About.UNCLEAR:
        return failure, About.MESSAGE
    if step == "sender" and not temporary and about in (About.UNCLEAR, About.RECIPIENT):
        return Failure.NEEDS_OPERATOR, About.SENDER
    # A policy may be against the account, and a mailbox that is full after DATA may be our own.
    status = reply.status or ""
    is_policy = status.startswith("5.7.") and about in (About.RECIPIENT, About.MESSAGE)
    is_late = step == "message" and about is About.RECIPIENT and not status.startswith("5.1.")
    return failure, About.UNCLEAR if is_policy or is_late else about


def refusal(recipient: str, reply: Reply) -> Refusal:
    failure, about = classify(reply, "recipient")
    # Whatever its words, an answer to RCPT may hold for this address only.
    is_wider = about in (About.SENDER, About.ACCOUNT, About.CONNECTIONS)
    return Refusal(recipient, failure, reply.in_full, About.UNCLEAR if is_wider else about)


def refused_at(step: Step, reply: Reply, refused: tuple[Refusal, ...] = ()) -> DeliveryError:
    failure, about = classify(reply, step)
    text = f"The SMTP server refused the {step} ({reply.in_full})."
    if reply.code in WANTS_LOGIN_OR_TLS:
        text += " Check the user name, password and TLS settings in the SMTP URL."
    return DeliveryError(failure, text, about=about, reason=reply.in_full, refused=refused)


def _is_one_too_many(reply: Reply, about: About) -> bool:
    # RFC 5321, 4.5.3.1.10: older servers say 552 where they mean 452.
    if reply.code not in (452, 552):
        return False
    said = "too many recipients" in reply.text.lower() or reply.status in ("4.5.3", "5.5.3")
    return said or (about is About.UNCLEAR and reply.status is None)
