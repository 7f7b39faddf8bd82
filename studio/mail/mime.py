"""A message as bytes: CRLF line ends, short lines, and ASCII unless an address is not."""

import re
import time
from binascii import b2a_base64, b2a_qp, crc32
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache

from renderers import RenderedEmail
from studio.mail.addresses import parse_addresses, split_addresses
from studio.mail.errors import AddressError, InvalidMessageError
from studio.mail.headers import (
    address_header,
    custom_header,
    filename_parameter,
    name_parameter,
    text_header,
)
from studio.mail.message import Attachment, Message, image_file

PLACEHOLDER_SENDER = "sender@example.com"
PLACEHOLDER_RECIPIENT = "recipient@example.com"

# `b2a_qp` encodes the blank at the end of a line without checking that it still fits in 76.
_OVERHANG = re.compile(rb"=(?:20|09)\n(?<=.{77}\n)")
_UNFIT_FOR_7BIT = re.compile(rb"[\0\x80-\xff]|^.{1000}", re.MULTILINE)


def build_mime(message: Message) -> bytes:
    """The message as it is sent, dated now. Bcc addresses are not in it."""
    try:
        return _head(message).encode() + _body(message)
    except UnicodeEncodeError:
        raise InvalidMessageError(
            "The message holds half of a surrogate pair, which is not text. "
            "Look for a value that was cut in the middle of an emoji."
        ) from None


def preview_eml(email: RenderedEmail) -> bytes:
    """The email as an `.eml` file, with placeholders for the addresses that are not known."""
    addressed = replace(email, sender=email.sender or PLACEHOLDER_SENDER)
    return build_mime(Message.compose(addressed, to=PLACEHOLDER_RECIPIENT, subject=email.subject))


def _head(message: Message) -> str:
    lines = [address_header("From", [message.sender])]
    for name, addresses in ("To", message.to), ("Cc", message.cc), ("Reply-To", message.reply_to):
        if shown := message.shown.get(name):
            lines.append(_shown_header(name, shown))
        elif addresses and shown is None:
            lines.append(address_header(name, addresses))
    if not (message.to or message.cc or message.shown):
        lines.append("To: undisclosed-recipients:;\r\n")
    lines.append(text_header("Subject", message.subject))
    if "date" not in map(str.lower, message.headers):
        lines.append(_date_header(int(time.time())))
    lines.append(f"Message-ID: {message.message_id}\r\n")
    lines += (custom_header(name, value) for name, value in message.headers.items())
    lines.append("MIME-Version: 1.0\r\n")
    return "".join(lines)


def _shown_header(name: str, value: str) -> str:
    try:
        return address_header(name, parse_addresses(split_addresses(value)))
    except AddressError:
        # Such as a group: `Our customers:;`.
        return text_header(name, value)


@lru_cache(maxsize=1)
def _date_header(second: int) -> str:
    from email.utils import formatdate

    return f"Date: {formatdate(second, usegmt=True).replace('GMT', '+0000')}\r\n"


def _body(message: Message) -> bytes:
    """mixed(alternative(text, related(html, images)), attachments), less the needless levels."""
    tag = f"{crc32(message.message_id.encode()):08x}"
    versions = []
    # A client that prefers text would show a blank text part instead of the HTML.
    has_other_parts = message.html is not None or message.alternatives or message.attachments
    if message.text.strip() or not has_other_parts:
        versions.append(_text_part("plain", message.text))
    # Clients show the last version that they can, and AMP must not be it.
    amp = [each for each in message.alternatives if each.media_type.startswith("text/x-amp-html")]
    versions += (_file_part(each, tag) for each in amp)
    files = [*map(image_file, message.images), *message.attachments]
    if message.html is not None:
        embedded = [file for file in files if is_embedded(file, message.html)]
        files = [file for file in files if not is_embedded(file, message.html)]
        related = [_text_part("html", message.html), *(_named_part(f, tag) for f in embedded)]
        versions.append(_multipart("related", tag, related, '; type="text/html"'))
    versions += (_file_part(each, tag) for each in message.alternatives if each not in amp)
    body = [_multipart("alternative", tag, versions)] if versions else []
    return _multipart("mixed", tag, [*body, *(_named_part(file, tag) for file in files)])


def is_embedded(file: Attachment, html: str) -> bool:
    return bool(file.content_id) and (file.inline or f"cid:{file.content_id}" in html)


def _multipart(subtype: str, tag: str, parts: list[bytes], parameters: str = "") -> bytes:
    if len(parts) == 1:
        return parts[0]
    # Neither base64 nor quoted-printable can hold "=_", so no content can forge a boundary.
    boundary = f"=_{subtype}_{tag}"
    head = f'Content-Type: multipart/{subtype}{parameters};\r\n boundary="{boundary}"\r\n'
    delimiter = f"\r\n--{boundary}\r\n".encode()
    return delimiter.join([head.encode(), *parts]) + f"\r\n--{boundary}--\r\n".encode()


def _text_part(subtype: str, text: str) -> bytes:
    head = f"Content-Type: text/{subtype}; charset=utf-8\r\n"
    head += "Content-Transfer-Encoding: quoted-printable\r\n\r\n"
    return head.encode() + _quoted_printable(text.encode())


def _quoted_printable(data: bytes) -> bytes:
    if b"\r" in data:
        data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    # SMTP needs a final line end, so text without one gets a soft break. Encoding a NUL in its
    # place, as "=00", makes room for that break's "=" on the last line.
    encoded = b2a_qp(data) if data.endswith(b"\n") else b2a_qp(data + b"\0")[:-2] + b"\n"
    return _OVERHANG.sub(rb"=\n\g<0>", encoded).replace(b"\n", b"\r\n")


def _named_part(file: Attachment, tag: str) -> bytes:
    if not file.filename:
        return _file_part(file, tag, "\r\nContent-Disposition: inline\r\n")
    disposition = ("inline" if file.inline else "attachment") + filename_parameter(file.filename)
    naming = f"{name_parameter(file.filename)}\r\nContent-Disposition: {disposition}\r\n"
    return _file_part(file, tag, naming)


def _file_part(file: Attachment, tag: str, naming: str = "\r\n") -> bytes:
    """`naming` is the end of the Content-Type header, and the Content-Disposition."""
    if file.content_id:
        naming += custom_header("Content-ID", f"<{file.content_id}>")
    naming += "".join(custom_header(name, value) for name, value in file.headers.items())
    content_type = file.content_type
    if content_type.lower() == "message/rfc822":
        data = _as_7bit(file.data)
        if not _UNFIT_FOR_7BIT.search(data) and tag.encode() not in data:
            return f"Content-Type: {content_type}{naming}\r\n".encode() + data
    # MIME forbids base64 for these.
    if re.match("message/|multipart/", content_type, re.IGNORECASE):
        content_type = "application/octet-stream"
    head = f"Content-Type: {content_type}{naming}Content-Transfer-Encoding: base64\r\n\r\n"
    encoded = b2a_base64(file.data, newline=False)
    lines = [encoded[start : start + 76] for start in range(0, len(encoded), 76)]
    return head.encode() + b"\r\n".join(lines) + b"\r\n"


def _as_7bit(message: bytes) -> bytes:
    """An attached message with CRLF line ends and, where it can be done, its text parts encoded."""
    if not message.isascii():
        from email import encoders, message_from_bytes, policy

        with suppress(ValueError, LookupError):
            parsed = message_from_bytes(message)
            # The generator would do this by a table of charsets, which Flask-Mail changes.
            for part in parsed.walk():
                body = part.get_payload(decode=True)
                if isinstance(body, bytes) and not part.as_bytes().isascii():
                    del part["Content-Transfer-Encoding"]
                    part.set_payload(body)
                    encoders.encode_base64(part)
            message = parsed.as_bytes(policy=policy.SMTP.clone(cte_type="7bit"))
    return b"\r\n".join(message.splitlines()) + b"\r\n"
