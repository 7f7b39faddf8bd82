"""From a provider's URL to Anymail's backend for it, with or without a Django project."""

import re
from base64 import b64encode
from dataclasses import dataclass, field
from importlib import import_module
from typing import Any, Self
from urllib.parse import unquote

from django.core.exceptions import ImproperlyConfigured

from renderers.plugins import configure_django
from studio.mail.errors import TransportUrlError
from studio.mail.transports.providers.table import PROVIDERS, Provider
from studio.mail.transports.urls import parse_options, parse_seconds

_PUBLIC_ARGUMENTS = ("region", "sender_domain", "project_id")
_SAFE_API_URL = re.compile(
    r"(https://[\w.\[\]:-]+|http://(localhost|127(\.\d+){3}|\[::1\])(:\d+)?)(/\S*)?"
)


@dataclass(frozen=True, slots=True)
class Account:
    """What a provider's URL says."""

    provider: Provider
    name: str
    arguments: dict[str, Any] = field(repr=False)
    secrets: tuple[str, ...] = field(repr=False)

    @classmethod
    def from_url(cls, url: str) -> Self:
        scheme, _, rest = url.partition("://")
        provider = PROVIDERS[scheme]
        place, _, query = rest.partition("?")
        form = re.sub(r"\w+", r"(?P<\g<0>>[!-9;-?A-~]+)", provider.form)
        parts = re.fullmatch(form, unquote(place.removesuffix("/")))
        if not parts:
            raise TransportUrlError(f"The URL should look like {scheme}://{provider.form.upper()}.")
        options = parse_options(query, ["api_url", "timeout", *provider.options])
        if "api_url" in options and not _SAFE_API_URL.fullmatch(options["api_url"]):
            raise TransportUrlError("api_url must start with https://, unless it is this machine.")
        given = parts.groupdict()
        public = "".join(given[name] for name in given if name in _PUBLIC_ARGUMENTS)
        keys = [given[name] for name in given if name not in _PUBLIC_ARGUMENTS]
        basic = [b64encode(pair.encode()).decode() for pair in (":".join(["api", *keys]), place)]
        timeout = parse_seconds(options.get("timeout", "60"))
        arguments = given | options | {"timeout": timeout}
        return cls(provider, f"{scheme}://{public}", arguments, (*keys, *basic))

    def backend(self) -> Any:
        configure_django()
        arguments = self.arguments
        if self.provider.backend == "amazon_ses":
            arguments = _for_boto(**arguments)
        try:
            module = import_module(f"anymail.backends.{self.provider.backend}")
            # Whatever a Django project's settings say, nothing is dropped in silence.
            return module.EmailBackend(ignore_unsupported_features=False, **arguments)
        except (ImproperlyConfigured, ImportError) as error:
            raise TransportUrlError(f"{self.name} cannot be used: {error}") from error


def _for_boto(
    region: str, timeout: float, api_url: str | None = None, **others: str
) -> dict[str, Any]:
    # Left to itself, boto would repeat a request whose answer was lost.
    config = {"retries": {"total_max_attempts": 1}}
    timeouts = {"connect_timeout": timeout, "read_timeout": timeout}
    client = {"region_name": region, "endpoint_url": api_url, "config": config | timeouts}
    return {"client_params": client, **others}
