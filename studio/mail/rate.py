"""How fast a server may be sent to, and whose turn it is."""

import re
from dataclasses import dataclass

_SES = r"ses://.*|smtps?://email-smtp(-fips)?\.[a-z0-9-]+\.(amazonaws\.com(\.cn)?|api\.aws)\.?:\d+"
_RESEND = r"resend://.*|smtps?://smtp\.resend\.com\.?:\d+"


@dataclass(frozen=True, slots=True)
class Rate:
    """Sends a second. Zero is no limit."""

    per_second: float = 0.0
    #: Each recipient counts as a send.
    counts_recipients: bool = False

    def interval(self, recipients: int) -> float:
        """Seconds from one message to the next."""
        return (recipients if self.counts_recipients else 1) / self.per_second


def default_rate(transport: str) -> Rate:
    """What a new account may send, by the transport's name."""
    if re.fullmatch(_SES, transport):
        return Rate(14, counts_recipients=True)
    return Rate(10) if re.fullmatch(_RESEND, transport) else Rate()


def take_turn(turn: float, now: float, interval: float, patience: float) -> tuple[float, float]:
    """The wait for the turn at `turn`, and when the next free turn is afterwards.

    A wait over `patience` leaves the turn free. Idle time earns no burst. A turn that is further
    off than this rate could have put it was left by another rate or clock, and is ignored.
    """
    wait = max(turn - now, 0.0)
    return wait, (turn if wait > patience else now + wait + interval)
