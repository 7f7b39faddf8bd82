"""The providers, by the scheme of their URL. Anymail has a backend for each."""

from dataclasses import dataclass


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


PROVIDERS = {
    "ses": Provider("amazon_ses", "region", ("configuration_set_name",), takes_return_path=True),
    "postmark": Provider("postmark", "server_token", ("message_stream",), takes_message_id=True),
    "sendgrid": Provider("sendgrid", "api_key", takes_message_id=True),
    "mailgun": Provider("mailgun", "api_key@sender_domain", takes_message_id=True),
    "resend": Provider(
        "resend", "api_key", takes_message_id=True, idempotency_header="Idempotency-Key"
    ),
    "brevo": Provider("brevo", "api_key"),
    "mailersend": Provider("mailersend", "api_token"),
    "mailjet": Provider("mailjet", "api_key:secret_key"),
    "mailtrap": Provider("mailtrap", "api_token", ("sandbox_id",)),
    "mandrill": Provider("mandrill", "api_key"),
    "postal": Provider("postal", "api_key"),
    "scaleway": Provider("scaleway", "secret_key@project_id", ("region",)),
    "sparkpost": Provider("sparkpost", "api_key", takes_return_path=True),
    "unisender-go": Provider("unisender_go", "api_key"),
}
