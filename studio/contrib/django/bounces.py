"""Passing the events of a project's Anymail webhooks to the queue."""

import logging
from typing import Any

from django.core.exceptions import ImproperlyConfigured

from studio.contrib.django.conf import mail_settings


def record_event(sender: type, event: Any, esp_name: str, **_: Any) -> None:
    """An error here fails the webhook, which the provider then sends again."""
    from studio.mail.transports.providers.events import from_anymail

    if not _checks_requests(sender):
        logging.getLogger("mailstudio").warning(
            "An event from %s is ignored, since anyone could have sent it. "
            "Set WEBHOOK_SECRET in the ANYMAIL setting.",
            esp_name,
        )
    elif reported := from_anymail(event, esp_name):
        mail_settings().queue.events.add([reported])


def _checks_requests(view_class: type) -> bool:
    """By a password or a signature. Without either, Anymail only warns."""
    try:
        view = view_class()
    except ImproperlyConfigured:  # It needs a signing key, so the URLs must have given it one.
        return True
    return bool(view.basic_auth or not view.warn_if_no_basic_auth)
