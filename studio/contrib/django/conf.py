"""The `MAILSTUDIO` setting, and its system check."""

import os
from collections.abc import Mapping
from functools import cache
from typing import Any
from urllib.parse import quote, urlencode

from django.conf import settings
from django.core import checks
from django.core.exceptions import ImproperlyConfigured
from django.core.signals import setting_changed
from django.dispatch import receiver

from studio.contrib.settings import ApplicationSettings, read_one

#: Anymail's options that a job can hold.
KEPT = ("envelope_sender", "send_at", "tags", "metadata", "track_opens", "track_clicks")


@cache
def mail_settings() -> ApplicationSettings:
    if problems := _problems():
        raise ImproperlyConfigured(problems[0])
    return ApplicationSettings.read(getattr(settings, "MAILSTUDIO", {}))


@receiver(setting_changed)
def _forget(**_: Any) -> None:
    mail_settings.cache_clear()


def django_transports() -> list[str]:
    """The server that the project's `EMAIL_HOST` and its kin name, if it sets them."""
    if not settings.is_overridden("EMAIL_HOST") and not settings.is_overridden("EMAIL_PORT"):
        return []
    host, user, password = (
        settings.EMAIL_HOST,
        settings.EMAIL_HOST_USER,
        settings.EMAIL_HOST_PASSWORD,
    )
    login = f"{quote(user, '')}:{quote(password, '')}@" if user and password else ""
    scheme = "smtps" if settings.EMAIL_USE_SSL else "smtp"
    # Unless it is told to, Django does not use STARTTLS, so a relay's certificate may be its own.
    tls = "required" if settings.EMAIL_USE_TLS else "off"
    options = {
        "tls": None if settings.EMAIL_USE_SSL else tls,
        "timeout": settings.EMAIL_TIMEOUT,
        "cert_file": settings.EMAIL_SSL_CERTFILE,
        "key_file": settings.EMAIL_SSL_KEYFILE,
    }
    query = urlencode({name: value for name, value in options.items() if value}, quote_via=quote)
    host = f"[{host}]" if ":" in host else host
    return [f"{scheme}://{login}{host}:{settings.EMAIL_PORT}?{query}".removesuffix("?")]


def send_defaults() -> dict[str, Any]:
    """The general ones, and over them those of the first transport's provider."""
    from studio.mail.transports.providers.table import PROVIDERS

    urls = os.environ.get("MAILSTUDIO_TRANSPORT", "").split() or mail_settings().transports
    provider = PROVIDERS.get(urls[0].partition("://")[0]) if urls else None
    anymail = getattr(settings, "ANYMAIL", {})
    defaults: dict[str, Any] = {}
    for prefix in ["", f"{provider.backend.upper()}_"] if provider else [""]:
        name = f"{prefix}SEND_DEFAULTS"
        defaults.update(anymail.get(name, getattr(settings, f"ANYMAIL_{name}", None)) or {})
    return defaults


def check_settings(**_: Any) -> list[checks.CheckMessage]:
    if problems := _problems():
        return [checks.Error(problem, id="mailstudio.E001") for problem in problems]
    from renderers import MissingExtraError
    from studio.mail import MailError, open_transport
    from studio.worker import QueueError

    try:
        mail_settings().queue  # noqa: B018 (opening reads the URL, and does not connect)
        for url in mail_settings().transports:
            open_transport(url)
    except (QueueError, MailError, MissingExtraError) as error:
        return [checks.Error(f"In MAILSTUDIO: {error}", id="mailstudio.E002")]
    return [
        checks.Warning(
            f"The queue cannot keep {name} of Anymail's SEND_DEFAULTS.", id="mailstudio.W001"
        )
        for name in sorted(send_defaults().keys() - KEPT)
    ]


def _problems() -> list[str]:
    given = getattr(settings, "MAILSTUDIO", {})
    if not isinstance(given, Mapping):
        return ['MAILSTUDIO must be a dict, such as {"QUEUE": "sqlite:///mail.db"}']
    problems = []
    for key, value in given.items():
        try:
            if value is not None:
                read_one(key, value)
        except ValueError as error:
            problems.append(f"In MAILSTUDIO, {error}")
    return problems
