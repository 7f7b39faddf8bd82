"""An email with everything that it needs to be sent."""

import os
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import KW_ONLY, dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any, Self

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
_CALENDAR_METHOD = re.compile(rb"^METHOD:([A-Za-z-]{1,40})[ \t\r]*$", re.MULTILINE | re.IGNORECASE)
#: Where the system's table is silent or differs by platform. An `.eml` keeps its bytes this way.
_MEDIA_TYPES = {".ics": "text/calendar", ".csv": "text/csv", ".eml": "application/octet-stream"}
_MESSAGE_ID = re.compile(r"<[!-;=?A-~]{1,600}@[!-;=?A-~]{1,255}>")


@dataclass(frozen=True, slots=True)
class Attachment:
    """A file that goes with a message."""

    #: Only an inline part can do without one.
    filename: str
    data: bytes = field(repr=False)
    #: Guessed from the file name when empty. May have parameters: `text/calendar; method=REQUEST`.
    media_type: str = ""
    _: KW_ONLY
    #: Shown in the body, and not offered as a download.
    inline: bool = False
    #: What the HTML calls it after `cid:`.
    content_id: str = ""
    #: The part's other headers, such as Content-Description.
    headers: Mapping[str, str] = field(default_factory=dict, hash=False)

    def __post_init__(self) -> None:
        if not isinstance(self.data, bytes):
            raise InvalidMessageError(
                f"An attachment's data must be bytes, not {type(self.data).__name__}."
            )
        name = self.filename.strip()
        if not (name or self.inline) or len(name) > 255 or CONTROL.search(str(self.filename)):
            rule = "An attachment's name must be one line of 1 to 255 characters"
            raise InvalidMessageError(f"{rule}.", f"{rule}, and {self.filename[:300]!r} is not.")
        # A lazy name stays lazy, so that it can be translated when its email is.
        if isinstance(self.filename, str):
            object.__setattr__(self, "filename", name)
        if not self.media_type:
            object.__setattr__(self, "media_type", _guess_media_type(name))
        if len(self.media_type) > 255 or not _MEDIA_TYPE.fullmatch(self.media_type):
            rule = "An attachment's media type must look like application/pdf"
            raise InvalidMessageError(f"{rule}.", f"{rule}, and {self.media_type!r} does not.")
        check_headers({**self.headers, "Content-ID": self.content_id})

    @classmethod
    def from_file(cls, path: str | os.PathLike[str]) -> Self:
        return cls(Path(path).name, Path(path).read_bytes())

    @property
    def content_type(self) -> str:
        """The media type, with the parameters that clients need to read text and invitations."""
        full, given = self.media_type, self.media_type.lower()
        if given.startswith("text/") and "charset=" not in given:
            with suppress(UnicodeDecodeError):
                self.data.decode()
                full += "; charset=utf-8"
        is_bare_calendar = given.startswith("text/calendar") and "method=" not in given
        if is_bare_calendar and (method := _CALENDAR_METHOD.search(self.data)):
            full += f"; method={method[1].decode().upper()}"
        return full


@dataclass(frozen=True, slots=True, kw_only=True)
class Message:
    """An addressed email. Make one with `Message.compose`."""

    sender: Address
    to: tuple[Address, ...] = ()
    cc: tuple[Address, ...] = ()
    bcc: tuple[Address, ...] = ()
    reply_to: tuple[Address, ...] = ()
    subject: str
    text: str = field(repr=False)
    html: str | None = field(default=None, repr=False)
    #: The language that it was rendered in.
    locale: str = "en"
    images: tuple[Image, ...] = ()
    attachments: tuple[Attachment, ...] = ()
    #: More versions of the body, such as AMP or an invitation. Their names are not used.
    alternatives: tuple[Attachment, ...] = ()
    headers: Mapping[str, str] = field(default_factory=dict)
    #: What the To and Cc headers say, where that is not who gets the message. Empty: no header.
    shown: Mapping[str, str] = field(default_factory=dict)
    #: Where bounces go, if not to the sender.
    return_path: Address | None = None
    #: For a provider's reports and webhooks. The recipient sees neither.
    tags: tuple[str, ...] = ()
    metadata: Mapping[str, Any] = field(default_factory=dict)
    #: None leaves it to the provider's own settings.
    track_opens: bool | None = None
    track_clicks: bool | None = None
    #: The same for each try at this message, so that a provider can drop a repeat.
    idempotency_key: str | None = None
    #: With its angle brackets.
    message_id: str

    def __post_init__(self) -> None:
        if not (self.to or self.cc or self.bcc):
            raise AddressError("The message has no recipient. Give at least one address.")
        check_message_id(self.message_id)
        check_headers(self.headers)
        if self.shown.keys() - {"To", "Cc"}:
            raise InvalidMessageError("`shown` can replace only the headers To and Cc.")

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
        subject: str | None = None,
        return_path: str | Address | None = None,
        alternatives: Iterable[Attachment] = (),
        shown: Mapping[str, str] | None = None,
        idempotency_key: str | None = None,
        tags: Iterable[str] = (),
        metadata: Mapping[str, Any] | None = None,
        track_opens: bool | None = None,
        track_clicks: bool | None = None,
    ) -> Self:
        """Address a rendered email, or raise `InvalidMessageError`.

        `sender`, `reply_to`, `subject` and `headers` win over the email's own. `unsubscribe` is an
        HTTPS URL for one-click unsubscribe. `message_id` is `<unique@domain>`, or only the unique
        part, to which the sender's domain is added; by default it is random.
        """
        if sender:
            author = parse_address(sender)
        elif email.sender:
            (author,) = _configured("from", email.sender)
        else:
            raise AddressError(
                "The message has no sender. Set `from` in the front matter or in mailstudio.toml,"
                " MAILSTUDIO_FROM in a Flask application, or the worker's --from."
            )
        if subject is None and not email.subject.strip():
            raise InvalidMessageError(
                "The message has no subject. Set `subject` in the front matter or on the job."
            )
        one_click = unsubscribe_headers(unsubscribe) if unsubscribe else {}
        by_name = _by_name(email.headers, headers or {}, one_click)
        _, message_id = by_name.pop("message-id", (None, message_id))
        return cls(
            sender=author,
            to=parse_addresses(to),
            cc=parse_addresses(cc),
            bcc=parse_addresses(bcc),
            reply_to=parse_addresses(reply_to)
            or _configured("reply_to", *split_addresses(email.reply_to or "")),
            subject=" ".join((email.subject if subject is None else subject).strip().splitlines()),
            text=email.text,
            html=email.html,
            locale=email.locale,
            images=email.images,
            attachments=tuple(attachments),
            alternatives=tuple(alternatives),
            headers=dict(by_name.values()),
            shown=shown or {},
            return_path=parse_address(return_path) if return_path else None,
            tags=tuple(tags),
            metadata=metadata or {},
            track_opens=track_opens,
            track_clicks=track_clicks,
            idempotency_key=idempotency_key,
            message_id=full_message_id(message_id or os.urandom(16).hex(), author.email),
        )

    @property
    def recipients(self) -> tuple[str, ...]:
        """The bare addresses of To, Cc and Bcc, each once."""
        return tuple(dict.fromkeys(address.email for address in self.to + self.cc + self.bcc))


def check_message_id(message_id: str) -> None:
    if not _MESSAGE_ID.fullmatch(message_id):
        raise InvalidMessageError("A Message-ID must look like <unique@example.com>.")


def image_file(image: Image) -> Attachment:
    name = image.file.rpartition("/")[2]
    return Attachment(name, image.data, image.media_type, inline=True, content_id=image.content_id)


def unsubscribe_headers(url: str) -> dict[str, str]:
    """The two headers of RFC 8058, or `InvalidMessageError` if the URL will not do."""
    if not re.fullmatch(r"(?i:https)://[^\s<>/][^\s<>]*", url):
        raise InvalidMessageError(
            "One-click unsubscribe needs one URL that starts with https:// and has no spaces."
        )
    check_headers(headers := one_click_headers(url))
    return headers


def one_click_headers(url: str) -> dict[str, str]:
    return {"List-Unsubscribe": f"<{url}>", "List-Unsubscribe-Post": "List-Unsubscribe=One-Click"}


@lru_cache(maxsize=256)
def _configured(key: str, *addresses: str) -> tuple[Address, ...]:
    try:
        return parse_addresses(addresses)
    except AddressError as error:
        advice = f" Correct `{key}` in the front matter or in mailstudio.toml."
        raise AddressError(error.summary + advice, f"{error}{advice}") from None


def _by_name(*layers: Mapping[str, str]) -> dict[str, tuple[str, str]]:
    """Later layers win, whatever the letter case of a name."""
    return {str(name).lower(): (name, layer[name]) for layer in layers for name in layer}


def full_message_id(given: str, sender: str) -> str:
    unique = given.strip("<> ")
    return f"<{unique}>" if "@" in unique else f"<{unique}@{sender.rpartition('@')[2]}>"


def _guess_media_type(filename: str) -> str:
    import mimetypes

    # Only the suffix: a whole name is parsed as a URL, and `a.csv.gz` would be called text.
    suffix = Path(filename).suffix.lower()
    media_type = _MEDIA_TYPES.get(suffix) or mimetypes.guess_type("file" + suffix)[0]
    return media_type or "application/octet-stream"
