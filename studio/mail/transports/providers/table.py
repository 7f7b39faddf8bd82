"""The providers, by the scheme of their URL. Anymail has a backend for each."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True, slots=True)
class Provider:
    """How to call one of Anymail's backends."""

    backend: str
    #: What follows `scheme://`, in the names of the backend's arguments.
    form: str
    #: More arguments that the URL may give as options.
    options: tuple[str, ...] = ()
    #: It takes a Message-ID among the custom headers.
    takes_message_id: bool = False
    #: Anymail's `envelope_sender` sets its whole return path, and not only a domain.
    takes_return_path: bool = False
    #: The HTTP header with which it drops a repeated request.
    idempotency_header: str | None = None
    #: The most recipients of one request. More are split over several.
    max_recipients: int = 500
    #: Its events repeat a message's metadata.
    returns_metadata: bool = True
    #: Added to each request, so that the provider sends the email as it is.
    esp_extra: Mapping[str, Any] = field(default_factory=dict)


PROVIDERS = {
    "ses": Provider(
        "amazon_ses",
        "region",
        ("configuration_set_name",),
        takes_return_path=True,
        max_recipients=50,
    ),
    "postmark": Provider(
        "postmark", "server_token", ("message_stream",), takes_message_id=True, max_recipients=50
    ),
    "sendgrid": Provider("sendgrid", "api_key", takes_message_id=True),
    "mailgun": Provider("mailgun", "api_key@sender_domain", takes_message_id=True),
    "resend": Provider(
        "resend",
        "api_key",
        takes_message_id=True,
        idempotency_header="Idempotency-Key",
        max_recipients=50,
    ),
    "brevo": Provider("brevo", "api_key", max_recipients=50),
    "mailersend": Provider("mailersend", "api_token", max_recipients=10, returns_metadata=False),
    "mailjet": Provider("mailjet", "api_key:secret_key", max_recipients=50),
    "mailtrap": Provider("mailtrap", "api_token", ("sandbox_id",)),
    "mandrill": Provider("mandrill", "api_key", esp_extra={"message": {"merge": False}}),
    "postal": Provider("postal", "api_key", max_recipients=50, returns_metadata=False),
    "scaleway": Provider(
        "scaleway", "secret_key@project_id", ("region",), max_recipients=10, returns_metadata=False
    ),
    "sparkpost": Provider(
        "sparkpost",
        "api_key",
        takes_return_path=True,
        # Mail that is not transactional gets SparkPost's own List-Unsubscribe in place of ours.
        esp_extra={"options": {"transactional": True, "perform_substitutions": False}},
    ),
    "unisender-go": Provider("unisender_go", "api_key", esp_extra={"template_engine": "none"}),
}
