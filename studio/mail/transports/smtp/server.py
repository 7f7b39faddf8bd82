"""Where an SMTP server is, and how to talk to it."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from pkgutil import resolve_name
from typing import Literal, Self
from urllib.parse import unquote

from renderers.helpers import search_last
from studio.mail.errors import TransportUrlError
from studio.mail.transports.urls import parse_options, parse_seconds

Tls = Literal["offered", "required", "implicit", "off"]

# The credentials run to the last @, so a password with / # ? or @ in it can be pasted as it is.
_URL = re.compile(
    r"(?P<scheme>smtps?)://(?:(?P<credentials>.*)@)?"
    r"(?:(?P<host>[\w-]{1,63}(?:\.[\w-]{1,63})*\.?)|\[(?P<ipv6>[0-9a-f:.]+)\])"
    r"(?::(?P<port>[0-9]{1,5}))?/?(?:\?(?P<options>.*))?",
    re.IGNORECASE,
)
_STARTTLS_MODES: dict[str, Tls] = {"offered": "offered", "required": "required", "off": "off"}


@dataclass(frozen=True, slots=True)
class SmtpServer:
    """`str(server)` is its URL without credentials or options: safe to log, and a key for it."""

    host: str
    port: int
    #: "implicit" is TLS from the first byte. The others say when STARTTLS is used.
    tls: Tls = "offered"
    # Some providers use the API token as the user name too.
    username: str | None = field(default=None, repr=False)
    password: str = field(default="", repr=False)
    #: Seconds to wait for a connection or for a reply.
    timeout: float = 60.0
    #: Seconds to wait for the reply to the final dot, when giving up would leave a doubt.
    verdict_timeout: float = 600.0
    #: Gives a token for XOAUTH2, in place of the password.
    oauth: Callable[..., str] | None = None
    #: Certificates to trust instead of the system's.
    ca_file: str | None = None
    #: A client certificate, and its key if that is in another file.
    cert_file: str | None = None
    key_file: str | None = None
    #: The name to greet the server with, instead of this machine's.
    helo: str | None = None

    @classmethod
    def from_url(cls, url: str) -> Self:
        """Read `smtp[s]://[user:password@]host[:port][?option=value&...]`.

        Raises `TransportUrlError`, which quotes no part of the URL: any might be the password.
        """
        parts = _URL.fullmatch(url.strip())
        if not parts or not 0 < int(parts["port"] or 25) < 65536:
            raise TransportUrlError(
                "The SMTP URL should look like smtp://localhost:1025, "
                "smtp://user:password@host:587 or smtps://user:password@host:465."
            )
        implicit = parts["scheme"].lower() == "smtps"
        username, _, password = (parts["credentials"] or "").partition(":")
        if password and not username:
            raise TransportUrlError("The SMTP URL has a password but no user name before it.")
        options = _options(parts["options"] or "")
        return cls(
            host=(parts["host"] or parts["ipv6"]).lower(),
            port=int(parts["port"] or (465 if implicit else 587 if username else 25)),
            tls=_tls(options.get("tls"), implicit),
            username=unquote(username) or None,
            password=unquote(password),
            timeout=parse_seconds(options.get("timeout", "60")),
            verdict_timeout=parse_seconds(options.get("timeout", "600")),
            oauth=_token_function(options["oauth"], username) if "oauth" in options else None,
            ca_file=options.get("ca_file"),
            cert_file=options.get("cert_file"),
            key_file=options.get("key_file"),
            helo=options.get("helo"),
        )

    def __str__(self) -> str:
        host = f"[{self.host}]" if ":" in self.host else self.host
        return f"{'smtps' if self.tls == 'implicit' else 'smtp'}://{host}:{self.port}"


def _options(query: str) -> dict[str, str]:
    files = ["ca_file", "cert_file", "key_file"]
    options = parse_options(query, ["timeout", "tls", *files, "helo", "oauth"])
    for name in files:
        if name in options and not Path(options[name]).is_file():
            raise TransportUrlError(f"The {name} in the SMTP URL does not exist.")
    if "key_file" in options and "cert_file" not in options:
        raise TransportUrlError("The SMTP URL has a key_file, so it needs a cert_file too.")
    if "helo" in options and not re.fullmatch(r"[!-~]{1,255}", options["helo"]):
        raise TransportUrlError("The helo in the SMTP URL must be a host name.")
    return options


def _tls(mode: str | None, implicit: bool) -> Tls:
    if mode is None:
        return "implicit" if implicit else "offered"
    if implicit:
        raise TransportUrlError("smtps:// always uses TLS. Remove the tls option from the URL.")
    if mode.lower() not in _STARTTLS_MODES:
        raise TransportUrlError("The tls in the SMTP URL can be offered, required or off.")
    return _STARTTLS_MODES[mode.lower()]


def _token_function(name: str, username: str) -> Callable[..., str]:
    if not username:
        raise TransportUrlError("oauth needs a user name, as in smtp://me@example.com@host?oauth=…")
    if not re.fullmatch(r"[\w.]+:[\w.]+", name):
        raise TransportUrlError("The oauth in the SMTP URL must look like module:function.")
    search_last(Path.cwd())
    try:
        function: Callable[..., str] = resolve_name(name)
    except (ImportError, AttributeError, ValueError) as error:
        raise TransportUrlError(f"The oauth function cannot be imported: {error}.") from error
    return function
