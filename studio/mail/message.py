"""An email with everything that it needs to be sent."""

import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Self

from renderers import Image, RenderedEmail
from studio.mail.addresses import (
    CONTROL,
    Address,
    Addresses,
    parse_address,
    parse_addresses,
    split_addresses,
)
from studio.mail.errors import AddressError, InvalidMessageError
from studio.mail.headers import check_headers

_MEDIA_TYPE = re.compile(r'[\w.+-]+/[\w.+-]+(?:; ?[\w-]+=(?:[\w.+-]+|"[\w .+/-]*"))*', re.ASCII)
_MESSAGE_ID = re.compile(r"<[!-;=?A-~]{1,600}@[!-;=?A-~]{1,255}>")


@dataclass(frozen=True, slots=True)
class Attachment:
    filename: str
    data: bytes = field(repr=False)
    #: Guessed from the file name when empty. May have parameters: `text/calendar; method=REQUEST`.
    media_type: str = ""

    def __post_init__(self) -> None:
        if not isinstance(self.data, bytes):
            raise InvalidMessageError(
                f"An attachment's data must be bytes, not {type(self.data).__name__}."
            )
        if not 0 < len(self.filename.strip()) <= 255 or CONTROL.search(self.filename):
            rule = "An attachment's name must be one line of 1 to 255 characters"
            raise InvalidMessageError(f"{rule}.", f"{rule}, and {self.filename[:300]!r} is not.")
        object.__setattr__(self, "filename", self.filename.strip())
        if not self.media_type:
            object.__setattr__(self, "media_type", _guess_media_type(self.filename))
        if len(self.media_type) > 255 or not _MEDIA_TYPE.fullmatch(self.media_type):
            rule = "An attachment's media type must look like application/pdf"
            raise InvalidMessageError(f"{rule}.", f"{rule}, and {self.media_type!r} does not.")

    @classmethod
    def from_file(cls, path: str | os.PathLike[str]) -> Self:
        return cls(Path(path).name, Path(path).read_bytes())


@dataclass(frozen=True, slots=True, kw_only=True)
class Message:
    """Make one with `Message.compose`."""

    sender: Address
    to: tuple[Address, ...] = ()
    cc: tuple[Address, ...] = ()
    bcc: tuple[Address, ...] = ()
    reply_to: tuple[Address, ...] = ()
    subject: str
    text: str = field(repr=False)
    html: str | None = field(default=None, repr=False)
    images: tuple[Image, ...] = ()
    attachments: tuple[Attachment, ...] = ()
    headers: Mapping[str, str] = field(default_factory=dict)
    #: With its angle brackets.
    message_id: str

    def __post_init__(self) -> None:
        if not (self.to or self.cc or self.bcc):
            raise AddressError("The message has no recipient. Give at least one address.")
        if not _MESSAGE_ID.fullmatch(self.message_id):
            raise InvalidMessageError("A Message-ID must look like <unique@example.com>.")
        check_headers(self.headers)

    @classmethod
    def compose(
        cls,
        email: RenderedEmail,
        *,
        to: Addresses | None = None,
        cc: Addresses | None = None,
        bcc: Addresses | None = None,
        sender: str | Address | None = None,
        reply_to: Addresses | None = None,
        attachments: Iterable[Attachment] = (),
        headers: Mapping[str, str] | None = None,
        unsubscribe: str | None = None,
        message_id: str | None = None,
    ) -> Self:
        """Address a rendered email, or raise `InvalidMessageError`.

        `sender`, `reply_to` and `headers` win over the email's own. `unsubscribe` is an HTTPS URL
        for one-click unsubscribe. `message_id` is `<unique@domain>`, or only the unique part, to
        which the sender's domain is added; by default it is random.
        """
        if sender:
            author = parse_address(sender)
        elif email.sender:
            (author,) = _configured("from", email.sender)
        else:
            raise AddressError(
                "The message has no sender. Set `from` in the front matter or in mailstudio.toml."
            )
        one_click = unsubscribe_headers(unsubscribe) if unsubscribe else {}
        return cls(
            sender=author,
            to=parse_addresses(to),
            cc=parse_addresses(cc),
            bcc=parse_addresses(bcc),
            reply_to=parse_addresses(reply_to)
            or _configured("reply_to", *split_addresses(email.reply_to or "")),
            subject=" ".join(email.subject.strip().splitlines()),
            text=email.text,
            html=email.html,
            images=email.images,
            attachments=tuple(attachments),
            headers=_merged(email.headers, headers or {}, one_click),
            message_id=_full_message_id(message_id or os.urandom(16).hex(), author),
        )

    @property
    def recipients(self) -> tuple[str, ...]:
        """The bare addresses of To, Cc and Bcc, each once."""
        return tuple(dict.fromkeys(address.email for address in self.to + self.cc + self.bcc))


def unsubscribe_headers(url: str) -> dict[str, str]:
    """The two headers of RFC 8058, or `InvalidMessageError` if the URL will not do."""
    if not re.fullmatch(r"(?i:https)://[^\s<>/][^\s<>]*", url):
        raise InvalidMessageError(
            "One-click unsubscribe needs one URL that starts with https:// and has no spaces."
        )
    headers = {
        "List-Unsubscribe": f"<{url}>",
        "List-Unsubscribe-Post": "List-Unsubscribe=One-Click",
    }
    check_headers(headers)
    return headers


@lru_cache(maxsize=256)
def _configured(key: str, *addresses: str) -> tuple[Address, ...]:
    try:
        return parse_addresses(addresses)
    except AddressError as error:
        advice = f" Correct `{key}` in the front matter or in mailstudio.toml."
        raise AddressError(error.summary + advice, f"{error}{advice}") from None


def _merged(*layers: Mapping[str, str]) -> dict[str, str]:
    """Later layers win, whatever the letter case of a name."""
    by_name = {str(name).lower(): (name, layer[name]) for layer in layers for name in layer}
    return dict(by_name.values())


def _full_message_id(given: str, sender: Address) -> str:
    unique = given.strip("<>")
    return f"<{unique}>" if "@" in unique else f"<{unique}@{sender.email.rpartition('@')[2]}>"


def _guess_media_type(filename: str) -> str:
    import mimetypes

    # Only the suffix: a whole name is parsed as a URL, and `a.csv.gz` would be called text.
    media_type, _ = mimetypes.guess_type("file" + Path(filename).suffix)
    return media_type or "application/octet-stream"
