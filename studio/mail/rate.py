"""How fast a server may be sent to."""

import re
from dataclasses import dataclass, replace

from studio.mail.transports.urls import split_rate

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


def rate_of(transport: str, url: str, general: float | None) -> Rate:
    """The rate in the transport's URL, or else the one for all transports, or else the default."""
    default, own = default_rate(transport.partition("#")[0]), split_rate(url)[1]
    given = general if own is None else own
    return default if given is None else replace(default, per_second=given)
