"""The parts that transports' URLs share. No error quotes a URL, which may hold a secret."""

import re
from collections.abc import Sequence
from urllib.parse import unquote

from studio.mail.errors import TransportUrlError

_NUMBER = re.compile(r"[0-9]{1,7}(\.[0-9]+)?")
# After the last @, so that it is not part of a password.
_RATE = re.compile(r"(?<=[?&])rate=([^&@]*)(?=[^@]*$)&?", re.IGNORECASE)


def parse_options(query: str, known: Sequence[str]) -> dict[str, str]:
    pairs = (pair.partition("=") for pair in query.split("&") if pair)
    options = {key.lower(): unquote(value) for key, _, value in pairs}
    if options.keys() - known:
        raise TransportUrlError(f"This transport's options can be {', '.join(known)} and rate.")
    return options


def parse_seconds(text: str) -> float:
    if not _NUMBER.fullmatch(text) or not float(text):
        raise TransportUrlError("The timeout in the URL must be a number of seconds above zero.")
    return float(text)


def split_rate(url: str) -> tuple[str, float | None]:
    """The URL without the option `rate`, which is the worker's business, and that rate."""
    url = url.strip()
    if not (found := _RATE.search(url)):
        return url, None
    if not _NUMBER.fullmatch(found[1]):
        raise TransportUrlError("The rate in the URL must be a number of sends a second.")
    return _RATE.sub("", url).rstrip("?&"), float(found[1])
