"""Suppressing the addresses that a provider reports through Anymail's webhooks."""

import re
from collections.abc import Callable
from typing import Any

from studio.contrib.django.conf import mail_settings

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
    "Unisender Go": lambda event: True,
}
#: RFC 3463: there is no such mailbox or domain, or it has moved or is disabled.
_NO_SUCH_ADDRESS = re.compile(r"\b5\.(?:1\.(?:[1236]|10)|2\.1)\b")


def suppress_recipient(event: Any, esp_name: str, **_: Any) -> None:
    """An error here fails the webhook, which the provider then sends again."""
    if not event.recipient:
        return
    if event.event_type == "complained":
        mail_settings().queue.suppress(event.recipient, reason="complaint")
    elif event.event_type == "bounced" and _is_hard(event, esp_name):
        mail_settings().queue.suppress(event.recipient, reason="bounce")


def _is_hard(event: Any, provider: str) -> bool:
    try:
        return bool(_IS_HARD[provider](event.esp_event))
    except (KeyError, TypeError):
        return bool(_NO_SUCH_ADDRESS.search(event.mta_response or ""))
