"""What each of an SMTP server's replies means."""

import re
from dataclasses import dataclass, field
from typing import Literal

from studio.mail.delivery import DeliveryError, Failure, Refusal

Step = Literal["connection", "login", "sender", "recipient", "message"]

_STATUS = re.compile(r"[245]\.[0-9]{1,3}\.[0-9]{1,3}(?!\S)")
_THROTTLING = re.compile(
    r"throttl|\brate\b|ratelimit|too (?:fast|quickly)|slow down|(?:daily|sending) (?:\w+ )?quota"
    r"|too many (?:\w+ )?(?:connections|messages|e?mails|requests)",
    re.IGNORECASE,
)
_WANTS_LOGIN_OR_TLS = {530, 534, 535, 538}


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
        return f"{self.code} {' '.join(self.text.split())}"

    def __str__(self) -> str:
        return f"{self.code} {self.status}" if self.status else str(self.code)


def classify(reply: Reply, step: Step) -> Failure:
    """What it means that the server gave this reply instead of the hoped-for one."""
    if reply.code < 500:
        throttled = reply.status == "4.7.28" or _THROTTLING.search(reply.text)
        return Failure.THROTTLED if throttled else Failure.TEMPORARY
    if step in ("connection", "login") or reply.code in _WANTS_LOGIN_OR_TLS:
        return Failure.NEEDS_OPERATOR
    # RFC 5321, 4.5.3.1.10: older servers say 552 where they mean 452, too many recipients.
    too_many = reply.status in (None, "5.5.3") or "too many" in reply.text.lower()
    if step == "recipient" and reply.code == 552 and too_many:
        return Failure.TEMPORARY
    return Failure.PERMANENT


def refused_at(step: Step, reply: Reply, refused: tuple[Refusal, ...] = ()) -> DeliveryError:
    failure = classify(reply, step)
    advice = ""
    if failure is Failure.NEEDS_OPERATOR and step != "connection":
        advice = " Check the user name, password and TLS settings in the SMTP URL."
    what = f"The SMTP server refused the {step}"
    return DeliveryError(
        failure,
        f"{what} ({reply}).{advice}",
        f"{what} ({reply.in_full}).{advice}",
        reason=reply.in_full,
        refused=refused,
    )


def all_refused(refused: tuple[Refusal, ...]) -> DeliveryError:
    by_hope = [Failure.NEEDS_OPERATOR, Failure.THROTTLED, Failure.TEMPORARY, Failure.PERMANENT]
    best = min(refused, key=lambda refusal: by_hope.index(refusal.failure))
    each = ", ".join(refusal.in_full for refusal in refused)
    return DeliveryError(
        best.failure,
        "The SMTP server refused every recipient.",
        f"The SMTP server refused {each}.",
        reason=best.reason,
        refused=refused,
    )
