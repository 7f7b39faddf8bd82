"""The ways to send a message, by the scheme of their URL."""

from collections.abc import Callable

from renderers import MissingExtraError
from renderers.plugins import PluginTable, import_extra
from studio.mail.delivery import Transport
from studio.mail.errors import TransportUrlError
from studio.mail.transports.providers.table import PROVIDERS
from studio.mail.transports.smtp.connection import SmtpConnection
from studio.mail.transports.urls import split_rate


def _provider(url: str) -> Transport:
    try:
        import_extra("anymail", "providers")
    except MissingExtraError as error:
        raise TransportUrlError(str(error)) from error
    from studio.mail.transports.providers.adapter import ProviderTransport

    return ProviderTransport(url)


TRANSPORTS = PluginTable[Callable[[str], Transport]](
    "mailstudio.transports",
    {"smtp": SmtpConnection, "smtps": SmtpConnection} | dict.fromkeys(PROVIDERS, _provider),
)


def open_transport(url: str) -> Transport:
    """Read a URL, or raise `TransportUrlError`. Nothing is connected to until the first send."""
    scheme, separator, rest = split_rate(url)[0].partition("://")
    if not separator or scheme.lower() not in TRANSPORTS:
        # The URL is not quoted, since it may hold a password.
        schemes = ", ".join(f"{name}://" for name in sorted(TRANSPORTS))
        raise TransportUrlError(
            f"A transport URL starts with one of {schemes}, as in smtp://localhost:1025."
        )
    return TRANSPORTS[scheme.lower()](f"{scheme.lower()}://{rest}")
