"""Passing the events of a project's Anymail webhooks to the queue."""

from typing import Any

from studio.contrib.django.conf import mail_settings


def record_event(event: Any, esp_name: str, **_: Any) -> None:
    """An error here fails the webhook, which the provider then sends again."""
    from studio.mail.transports.providers.events import from_anymail

    if reported := from_anymail(event, esp_name):
        mail_settings().queue.events.add([reported])
