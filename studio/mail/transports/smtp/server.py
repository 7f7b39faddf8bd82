"""Where an SMTP server is, and how to talk to it."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, Self
from urllib.parse import unquote

from studio.mail.errors import TransportUrlError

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
    #: Seconds to wait for a connection or for any one reply.
    timeout: float = 60.0
    #: Certificates to trust instead of the system's.
    ca_file: str | None = None
    #: The name to greet the server with, instead of this machine's.
    helo: str | None = None

    @classmethod
    def from_url(cls, url: str) -> Self:
        """Read `smtp[s]://[user:password@]host[:port][?timeout=S&tls=M&ca_file=F&helo=NAME]`.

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
            timeout=_seconds(options.get("timeout", "60")),
            ca_file=options.get("ca_file"),
            helo=options.get("helo"),
        )

    def __str__(self) -> str:
        host = f"[{self.host}]" if ":" in self.host else self.host
        return f"{'smtps' if self.tls == 'implicit' else 'smtp'}://{host}:{self.port}"


def _options(query: str) -> dict[str, str]:
    pairs = (pair.partition("=") for pair in query.split("&") if pair)
    options = {key.lower(): unquote(value) for key, _, value in pairs}
    if options.keys() - {"timeout", "tls", "ca_file", "helo"}:
        raise TransportUrlError("The SMTP URL's options can be timeout, tls, ca_file and helo.")
    if "ca_file" in options and not Path(options["ca_file"]).is_file():
        raise TransportUrlError("The ca_file in the SMTP URL does not exist.")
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


def _seconds(text: str) -> float:
    if not re.fullmatch(r"[0-9]{1,5}(\.[0-9]+)?", text) or not float(text):
        raise TransportUrlError(
            "The timeout in the SMTP URL must be a number of seconds above zero."
        )
    return float(text)
