"""Reading a provider's request with Anymail's own signature checks and parsers."""

import os
from collections.abc import Callable
from functools import partial
from importlib import import_module
from typing import Any

from flask import abort, request
from werkzeug.datastructures import WWWAuthenticate

from renderers.plugins import configure_django, import_extra
from studio.mail.transports.providers.events import ProviderEvent, from_anymail
from studio.mail.transports.providers.table import PROVIDERS

#: By scheme: Anymail's view, and its setting for the key that the provider signs with.
_VIEWS = {
    "brevo": ("BrevoTracking", None),
    "mailersend": ("MailerSendTracking", "signing_secret"),
    "mailgun": ("MailgunTracking", "webhook_signing_key"),
    "mailjet": ("MailjetTracking", None),
    "mailtrap": ("MailtrapTracking", "tracking_secret"),
    "mandrill": ("MandrillCombined", "webhook_key"),
    "postal": ("PostalTracking", "webhook_key"),
    "postmark": ("PostmarkTracking", None),
    "resend": ("ResendTracking", "signing_secret"),
    "sendgrid": ("SendGridTracking", "tracking_webhook_verification_key"),
    "ses": ("AmazonSESTracking", None),
    "sparkpost": ("SparkPostTracking", None),
    "unisender-go": ("UnisenderGoTracking", "api_key"),
}


def webhook_views() -> dict[str, Callable[[], Any]]:
    """What makes the view of each scheme that the environment gives a way to authenticate.

    Each request needs a new view, since some keep state. Nor does a team then need the packages of
    providers that it does not use.
    """
    secret = os.environ.get("MAILSTUDIO_WEBHOOK_SECRET", "").strip()
    if secret and not all(secret.partition(":")):
        raise ValueError("MAILSTUDIO_WEBHOOK_SECRET must look like user:password.")
    views: dict[str, Callable[[], Any]] = {}
    for scheme, (_, key_setting) in _VIEWS.items():
        settings = _settings(scheme)
        if secret or key_setting in settings:
            import_extra("anymail", "providers")
            configure_django()
            views[scheme] = partial(_view, scheme, secret, **settings)
        if key_setting in settings:
            views[scheme]()  # A key that cannot be used fails at the start.
    return views


def read_events(view: Any) -> list[ProviderEvent]:
    """The events of the current request. It is aborted unless it is authentic and well formed."""
    from anymail.exceptions import AnymailError
    from django.core.exceptions import RequestDataTooBig, SuspiciousOperation
    from django.core.handlers.wsgi import WSGIRequest

    malformed = AnymailError, LookupError, TypeError, ValueError, AttributeError, AssertionError
    posted, is_authentic = WSGIRequest(dict(request.environ)), False
    try:
        view.run_validators(posted)
        is_authentic = True
        events = (from_anymail(event, view.esp_name) for event in view.parse_events(posted))
        return list(filter(None, events))
    except RequestDataTooBig:
        abort(413)
    except (*malformed, SuspiciousOperation, OverflowError, RecursionError):
        if is_authentic:
            abort(400)
        # Amazon sends its credentials only after this challenge.
        abort(401, www_authenticate=WWWAuthenticate("basic", {"realm": "mailstudio"}))


def _settings(scheme: str) -> dict[str, str]:
    prefix = f"ANYMAIL_{PROVIDERS[scheme].backend.upper()}_"
    return {
        variable.removeprefix(prefix).lower(): value.strip()
        for variable, value in os.environ.items()
        if variable.startswith(prefix) and value.strip()
    }


def _view(scheme: str, secret: str, /, **settings: str | None) -> Any:
    from anymail.webhooks.base import AnymailBasicAuthMixin

    backend, (name, key_setting) = PROVIDERS[scheme].backend, _VIEWS[scheme]
    is_unsigned = key_setting and key_setting not in settings
    if key_setting and is_unsigned:
        # Several views cannot be made without a key, though they will not use this one.
        settings[key_setting] = None if scheme == "resend" else ""
    view_class = getattr(import_module(f"anymail.webhooks.{backend}"), f"{name}WebhookView")
    view = view_class(webhook_secret=secret, **settings)
    # The password first, so that nothing of a stranger's request is read.
    view.validators = [
        AnymailBasicAuthMixin.validate_request,
        *([] if is_unsigned else view.validators),
    ]
    return view
