"""From Django's message to a job.

It is read from the MIME that the message builds, since subclasses add to that.
"""

import mimetypes
import re
from collections.abc import Iterable, Iterator
from email.headerregistry import BaseHeader
from email.message import Message
from email.utils import collapse_rfc2231_value, parseaddr
from typing import Any

from django.conf import settings
from django.core.mail import DNS_NAME, EmailMessage

from renderers import RenderedEmail
from studio.contrib.django.anymail_options import fields_of_message
from studio.contrib.fields import address_text
from studio.mail import Address, Attachment, InvalidMessageError, parse_address, split_addresses
from studio.mail.addresses import decoded_words
from studio.mail.headers import ADDRESS_HEADERS
from studio.worker import InvalidJobError, Job

#: The worker writes these anew.
_OF_ENCODING = {"mime-version", "content-type", "content-transfer-encoding"}
_OF_A_PART = {"content-disposition", "content-id"}
#: Readers decode a name even in quotes, and Django leaves that to them.
_QUOTED_WORDS = re.compile(r'"(=\?[^"]*\?=)"(?=\s*<)')
#: A local part with a dot at an end, or two together, as Japanese carriers once gave out.
_STRAY_DOTS = re.compile(r"(?<![^<\s])(?=\.|[\w.+-]*\.[.@])[\w.+-]+(?=@[^@]*$)")


def job_of(message: EmailMessage, **fields: Any) -> Job:
    """Raises `InvalidJobError` for a message that the queue could not send whole."""
    mime = message.message()
    try:
        headers = _headers(mime)
        fields |= _addressing(message, headers) | _content(mime) | fields_of_message(message)
    except InvalidMessageError as error:
        raise InvalidJobError(str(error)) from error
    # Unless the message chose them, these two are the worker's to write when it sends.
    chosen = {name.lower() for name in message.extra_headers}
    if "date" not in chosen:
        headers.pop("Date", None)
    if "message-id" not in chosen and headers.get("Message-ID", "").endswith(f"@{DNS_NAME}>"):
        del headers["Message-ID"]
    return Job(subject=headers.pop("Subject", ""), headers=headers, **fields)


def _headers(part: Message) -> dict[str, str]:
    """As a reader sees them."""
    names = [name.lower() for name in part.keys() if name.lower() != "mime-version"]  # noqa: SIM118
    for name in names:
        if names.count(name) > 1:
            raise InvalidJobError(f"A message with two {name} headers cannot be queued.")
    return {
        name: _header_text(name, value)
        for name, value in part.items()
        if name.lower() not in _OF_ENCODING | _OF_A_PART
    }


def _header_text(name: str, value: object) -> str:
    if isinstance(value, BaseHeader):  # Since Django 6.0, and decoded already.
        return str(value)
    text = re.sub(r"\r?\n", "", str(value))
    # Addresses are split before their names are decoded.
    return (
        _QUOTED_WORDS.sub(r"\1", text) if name.lower() in ADDRESS_HEADERS else decoded_words(text)
    )


def _addressing(message: EmailMessage, headers: dict[str, str]) -> dict[str, Any]:
    """Takes the address headers out of `headers`."""
    is_subclassed = type(message).message is not EmailMessage.message
    written = {name: headers.pop(name, "") for name in ("From", "To", "Cc", "Reply-To")}
    replaced = {k: v for k, v in written.items() if is_subclassed or k in message.extra_headers}

    [sender] = [return_path] = _addresses([message.from_email])
    if "From" in replaced:
        [sender] = _addresses([replaced["From"]])
    reply_to = split_addresses(replaced.get("Reply-To") or ", ".join(map(str, message.reply_to)))
    lists = {name: _addresses(getattr(message, name)) for name in ("to", "cc", "bcc")}
    shown = {
        name: replaced[name]
        for name in replaced.keys() & {"To", "Cc"}
        if replaced[name] != ", ".join(map(str, getattr(message, name.lower())))
    }
    if message.recipients() != list(filter(None, [*message.to, *message.cc, *message.bcc])):
        # A subclass sends it elsewhere, such as to a developer.
        lists = {"bcc": _addresses(message.recipients())}
        shown = {name: written[name] for name in ("To", "Cc")}
    elif not (written["To"] or written["Cc"]):
        shown["To"] = ""
    return lists | {
        "shown": shown,
        "sender": sender,
        "reply_to": _addresses(reply_to),
        "return_path": return_path if return_path.email != sender.email else None,
    }


def _addresses(given: Iterable[Any]) -> list[Address]:
    texts = (_STRAY_DOTS.sub(r'"\g<0>"', str(address_text(each))) for each in given if each)
    return [parse_address(_with_domain(_QUOTED_WORDS.sub(r"\1", text))) for text in texts]


def _with_domain(text: str) -> str:
    """Only for the server's own accounts. Any other bare name is a user's, given by mistake."""
    if "@" in text:
        return text
    people = [
        each if isinstance(each, str) else each[1]
        for each in (*settings.ADMINS, *settings.MANAGERS)
    ]
    is_own = text in (*people, settings.SERVER_EMAIL, settings.DEFAULT_FROM_EMAIL)
    if is_own or parseaddr(text)[1].lower() in ("root", "postmaster"):
        return re.sub(r">?\s*$", r"@localhost\g<0>", text, count=1)
    return text


def _content(mime: Message) -> dict[str, Any]:
    bodies: dict[str, str] = {}
    files: dict[str, list[Attachment]] = {"alternatives": [], "attachments": []}
    for part, is_alternative in _leaves(mime):
        kind, name = part.get_content_type(), decoded_words(part.get_filename(""))
        content_id = str(part.get("Content-ID", "")).strip("<> ")
        is_attached = part.get_content_disposition() == "attachment"
        headers = {} if part is mime else _headers(part)
        is_version = not (name or content_id or is_attached) and (is_alternative or not bodies)
        is_plain = not headers and _parameters(part).keys() <= {"charset"}
        if is_version and is_plain and kind in {"text/plain", "text/html"} - bodies.keys():
            bodies[kind] = _data(part).decode(part.get_content_charset("utf-8"), "replace")
            continue
        if is_attached and not name:
            name = f"attachment{mimetypes.guess_extension(kind) or ''}"
        media_type = "; ".join([kind, *(f'{k}="{v}"' for k, v in _parameters(part).items())])
        files["alternatives" if is_version and is_alternative else "attachments"].append(
            Attachment(
                name,
                _data(part),
                media_type,
                inline=not is_attached,
                content_id=content_id,
                headers=headers,
            )
        )
    email = RenderedEmail("", bodies.get("text/html"), bodies.get("text/plain", ""))
    return {"content": email, **files}


def _leaves(part: Any, is_alternative: bool = False) -> Iterator[tuple[Message, bool]]:
    if part.get_content_maintype() != "multipart":
        yield part, is_alternative
        return
    kind = part.get_content_subtype()
    if kind not in ("mixed", "alternative", "related"):
        raise InvalidJobError(
            f"A multipart/{kind} message cannot be queued, since the worker writes its own MIME."
        )
    for child in part.get_payload():
        yield from _leaves(child, is_alternative or kind == "alternative")


def _data(part: Any) -> bytes:
    if part.is_multipart():  # An attached message.
        return b"".join(each.as_bytes() for each in part.get_payload())
    return part.get_payload(decode=True) or b""


def _parameters(part: Message) -> dict[str, str]:
    parameters = part.get_params([])[1:]
    return {key: collapse_rfc2231_value(value) for key, value in parameters if key != "name"}
