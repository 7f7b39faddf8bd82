"""A message as bytes: CRLF line ends, short lines, and ASCII unless an address is not."""

import re
import time
from binascii import b2a_base64, b2a_qp, crc32
from dataclasses import replace
from functools import lru_cache

from renderers import Image, RenderedEmail
from studio.mail.errors import InvalidMessageError
from studio.mail.headers import address_header, custom_header, filename_parameter, text_header
from studio.mail.message import Attachment, Message

PLACEHOLDER_SENDER = "sender@example.com"
PLACEHOLDER_RECIPIENT = "recipient@example.com"

# `b2a_qp` encodes the blank at the end of a line without checking that it still fits in 76.
_OVERHANG = re.compile(rb"=(?:20|09)\n(?<=.{77}\n)")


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
    return build_mime(Message.compose(addressed, to=PLACEHOLDER_RECIPIENT))


def _head(message: Message) -> str:
    lines = [address_header("From", [message.sender])]
    for name, addresses in ("To", message.to), ("Cc", message.cc), ("Reply-To", message.reply_to):
        if addresses:
            lines.append(address_header(name, addresses))
    if not (message.to or message.cc):
        lines.append("To: undisclosed-recipients:;\r\n")
    lines.append(text_header("Subject", message.subject))
    lines.append(_date_header(int(time.time())))
    lines.append(f"Message-ID: {message.message_id}\r\n")
    lines += (custom_header(name, value) for name, value in message.headers.items())
    lines.append("MIME-Version: 1.0\r\n")
    return "".join(lines)


@lru_cache(maxsize=1)
def _date_header(second: int) -> str:
    from email.utils import formatdate

    return f"Date: {formatdate(second, usegmt=True).replace('GMT', '+0000')}\r\n"


def _body(message: Message) -> bytes:
    """mixed(alternative(text, related(html, images)), attachments), less the needless levels."""
    tag = f"{crc32(message.message_id.encode()):08x}"
    versions = []
    # A client that prefers text would show a blank text part instead of the HTML.
    if message.html is None or message.text.strip():
        versions.append(_text_part("plain", message.text))
    if message.html is not None:
        related = [_text_part("html", message.html), *map(_image_part, message.images)]
        versions.append(_multipart("related", tag, related, '; type="text/html"'))
    content = _multipart("alternative", tag, versions)
    return _multipart("mixed", tag, [content, *map(_attachment_part, message.attachments)])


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


def _image_part(image: Image) -> bytes:
    file = Attachment(image.file.rpartition("/")[2], image.data, image.media_type)
    return _file_part(file, "inline", custom_header("Content-ID", f"<{image.content_id}>"))


def _attachment_part(attachment: Attachment) -> bytes:
    return _file_part(attachment, "attachment")


def _file_part(file: Attachment, disposition: str, more_headers: str = "") -> bytes:
    media_type = file.media_type
    # MIME forbids base64 for these, and any other encoding would change their bytes.
    if re.match("message/|multipart/", media_type, re.IGNORECASE):
        media_type = "application/octet-stream"
    head = (
        f"Content-Type: {media_type}{filename_parameter('name', file.filename)}\r\n"
        f"Content-Disposition: {disposition}{filename_parameter('filename', file.filename)}\r\n"
        f"{more_headers}Content-Transfer-Encoding: base64\r\n\r\n"
    )
    encoded = b2a_base64(file.data, newline=False)
    lines = [encoded[start : start + 76] for start in range(0, len(encoded), 76)]
    return head.encode() + b"\r\n".join(lines) + b"\r\n"
