"""What one of Anymail's tracking events says about a message, and about its address."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

from studio.mail.delivery import REFERENCE_KEY, masked, one_line, reference

Kind = Literal["delivered", "bounced", "complained"]

#: By Anymail's event type. A message that the provider itself dropped did not arrive either.
_KINDS: dict[str, Kind] = {
    "delivered": "delivered",
    "complained": "complained",
    **dict.fromkeys(("bounced", "rejected", "failed"), "bounced"),
}
#: Anymail calls a full mailbox or a blocked sender "bounced" too, so each provider's own event has
#: to say that the address is at fault.
_IS_HARD: dict[str, Callable[[Any], object]] = {
    "Amazon SES": lambda event: event["bounce"]["bounceType"] == "Permanent",
    "Brevo": lambda event: event["event"] in ("hard_bounce", "invalid_email"),
    "MailerSend": lambda event: event["data"]["type"] == "hard_bounced",
    "Mailgun": lambda event: event["event-data"]["reason"] in ("bounce", "suppress-bounce"),
    "Mailjet": lambda event: event["hard_bounce"],
    "Mailtrap": lambda event: event["event"] == "bounce",
    "Mandrill": lambda event: event["event"] == "hard_bounce",
    "Postmark": lambda event: event["Type"] == "HardBounce",
    "Resend": lambda event: event["data"]["bounce"]["type"] == "Permanent",
    "SendGrid": lambda event: event.get("type", "bounce") == "bounce",
    "SparkPost": lambda event: str(event["msys"]["message_event"]["bounce_class"]) in ("10", "30"),
    "Unisender Go": lambda event: re.search(
        "^$|user_unknown|inactive|discarded|unreachable",
        event.get("delivery_info", {}).get("delivery_status", ""),
    ),
}
#: Whether a server's words blame the address. The first that matches decides. The codes are those
#: of RFC 3463, and must not be part of an IP address.
_BLAMES_ADDRESS = [
    (False, r"sender (address )?(rejected|unknown|verif)|receiving mail"),
    (True, r"(?<![\d.])5\.(1\.([1236]|10)|2\.1)\b|(no such|unknown) user|user unknown"),
    (False, r"(?<![\d.])5\.(1\.[78]|2\.[23]|3\.4|[67]\.\d+)\b"),
    (False, r"\bspam\b|(block|black) ?list|over quota|quota exceeded|box (is )?full"),
]


@dataclass(frozen=True, slots=True)
class ProviderEvent:
    """What a provider learnt after it had taken a message."""

    kind: Kind
    #: None if the provider does not say which of the message's recipients it is about.
    recipient: str | None
    #: The `reference` of each id by which the event names its message.
    references: tuple[str, ...] = ()
    #: For a bounce: the address is at fault.
    is_hard: bool = False
    #: With addresses masked.
    words: str = ""
    #: Seconds since the epoch, by the provider's clock.
    at: float | None = None
    #: The provider names the message's first recipient, whoever the event is about.
    names_first_recipient: bool = False


def from_anymail(event: Any, provider: str) -> ProviderEvent | None:
    """None for the events that say nothing of delivery, such as opens."""
    kind, raw = _KINDS.get(event.event_type), event.esp_event
    if provider == "Amazon SES" and event.description in ("not-spam", "auth-failure"):
        return None
    if provider == "Postmark" and raw.get("Type") == "SpamNotification":
        # A filter blocked the message. The recipient has not complained.
        kind = "bounced"
    # Postmark reports a hard bounce again, without its words, once it has suppressed the address.
    if kind is None or (kind == "bounced" and raw.get("RecordType") == "SubscriptionChange"):
        return None
    words = one_line(str(event.mta_response or event.description or ""))
    words = masked(words, str(event.recipient or ""))
    return ProviderEvent(
        kind,
        None if _names_several(raw, provider) else event.recipient,
        _references(event, provider),
        is_hard=event.event_type in ("bounced", "failed") and _is_hard(raw, provider, words),
        words=words,
        at=event.timestamp and event.timestamp.timestamp(),
        names_first_recipient=provider == "Resend",
    )


def _references(event: Any, provider: str) -> tuple[str, ...]:
    raw, ids = event.esp_event, [event.message_id]
    if provider == "SendGrid":
        # Its id in an event starts with the one in its answer.
        ids = [raw.get("smtp-id"), raw.get("sg_message_id", "").partition(".")[0]]
    elif provider == "Amazon SES":
        headers = raw.get("mail", {}).get("headers", ())
        ids += (each["value"] for each in headers if each["name"].lower() == "message-id")
    ours = isinstance(event.metadata, dict) and event.metadata.get(REFERENCE_KEY)
    own = [str(ours)] if re.fullmatch(r"[0-9a-f]{24}", str(ours)) else []
    return tuple(dict.fromkeys([*own, *(reference(str(each)) for each in ids if each)]))


def _names_several(raw: Any, provider: str) -> bool:
    if provider == "Resend":
        return sum(len(raw.get("data", {}).get(field) or ()) for field in ("to", "cc", "bcc")) > 1
    # If the mailbox's provider hides who complained, Amazon lists all the recipients there.
    return provider == "Amazon SES" and bool(
        raw.get("complaint", {}).get("complainedRecipients", ())[1:]
    )


def _is_hard(raw: Any, provider: str, words: str) -> bool:
    blamed = next(
        (blames for blames, text in _BLAMES_ADDRESS if re.search(text, words, re.I)), None
    )
    try:
        # Several providers call any permanent refusal hard, even that of a spam filter.
        return bool(_IS_HARD[provider](raw)) and blamed is not False
    except (KeyError, TypeError):
        return bool(blamed)
