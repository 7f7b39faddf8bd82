"""Anymail's options, on a message or in its `SEND_DEFAULTS` setting, as a job's fields."""

from collections.abc import Mapping
from datetime import UTC, date, datetime, time
from typing import Any

from django.core.mail import EmailMessage
from django.utils import timezone

from studio.contrib.django.conf import KEPT, send_defaults
from studio.contrib.fields import resolved
from studio.worker import InvalidJobError

#: Anymail's ways of having one provider make the email, or send one to each recipient.
_LEFT_TO_PROVIDER = (
    *("template_id", "merge_data", "merge_global_data", "merge_metadata", "merge_headers"),
    "esp_extra",
)


def fields_of_message(message: EmailMessage) -> dict[str, Any]:
    # Anymail marks what is not set with a class.
    given = {
        name: value
        for name in (*_LEFT_TO_PROVIDER, *KEPT)
        if not isinstance(value := getattr(message, name, type), type)
    }
    for name in given.keys() - KEPT:
        if given[name] is not None and (given[name] or name != "esp_extra"):
            raise InvalidJobError(f"A message with {name} needs Anymail's backend, not the queue.")
    fields = with_send_defaults(_as_fields(given))
    return {name: value for name, value in fields.items() if value is not None}


def with_send_defaults(fields: Mapping[str, Any]) -> dict[str, Any]:
    """As in Anymail, tags and metadata add to the defaults, and None turns a default off."""
    defaults = _as_fields(send_defaults())
    merged = {**defaults, **fields}
    if defaults.get("tags") and isinstance(tags := fields.get("tags"), list | tuple):
        merged["tags"] = [*defaults["tags"], *tags]
    if defaults.get("metadata") and isinstance(metadata := fields.get("metadata"), Mapping):
        merged["metadata"] = {**defaults["metadata"], **metadata}
    return merged


def _as_fields(options: Mapping[str, Any]) -> dict[str, Any]:
    fields = {name: resolved(options[name]) for name in options.keys() & KEPT}
    if "envelope_sender" in fields:
        fields["return_path"] = fields.pop("envelope_sender")
    if "send_at" in fields:
        fields["send_at"] = _moment(fields["send_at"])
    return fields


def _moment(when: Any) -> Any:
    """As Anymail reads it: a timestamp, a date, or a time that may be in the current zone."""
    if isinstance(when, int | float):
        return datetime.fromtimestamp(when, UTC)
    if isinstance(when, date) and not isinstance(when, datetime):
        when = datetime.combine(when, time())
    is_naive = isinstance(when, datetime) and timezone.is_naive(when)
    return timezone.make_aware(when) if is_naive else when
