"""From Django's message to a job.

The parts are read from the MIME that the message builds, since subclasses add to that.
"""

import mimetypes
from collections.abc import Iterator
from email.message import Message
from email.utils import collapse_rfc2231_value
from typing import Any

from django.core.mail import EmailMessage

from renderers import Image, RenderedEmail
from studio.mail import Attachment, split_addresses
from studio.worker import InvalidJobError, Job

#: Anymail's ways of having the provider make the email, or send one to each recipient.
_LEFT_TO_PROVIDER = (
    "template_id",
    "merge_data",
    "merge_global_data",
    "merge_metadata",
    "merge_headers",
)


def job_of(message: EmailMessage, **fields: Any) -> Job:
    for name in _LEFT_TO_PROVIDER:
        if isinstance(getattr(message, name, None), str | int | dict):
            raise InvalidJobError(f"A message with {name} needs Anymail's backend, not the queue.")
    bodies: dict[str, str] = {}
    images: list[Image] = []
    alternatives: list[Attachment] = []
    attachments: list[Attachment] = []
    for part, is_alternative in _leaves(message.message()):
        kind, content_id = part.get_content_type(), part["Content-ID"]
        is_file = (
            content_id or part.get_filename() or part.get_content_disposition() == "attachment"
        )
        if (
            kind in ("text/plain", "text/html")
            and kind not in bodies
            and not is_file
            and (is_alternative or not bodies)
        ):
            bodies[kind] = _data(part).decode(part.get_content_charset("utf-8"))
            continue
        name = part.get_filename() or f"attachment{mimetypes.guess_extension(kind) or ''}"
        file = Attachment(name, _data(part), _media_type(part))
        if content_id:
            images.append(Image(str(content_id).strip("<> "), name, file.media_type, file.data))
        else:
            (alternatives if is_alternative else attachments).append(file)

    headers = {name: str(value) for name, value in message.extra_headers.items()}
    sender, reply_to = _pop(headers, "from"), _pop(headers, "reply-to")
    shown = {name: value for name in ("To", "Cc") if (value := _pop(headers, name.lower()))}
    return Job(
        content=RenderedEmail(
            "", bodies.get("text/html"), bodies.get("text/plain", ""), images=tuple(images)
        ),
        subject=str(message.subject),
        sender=sender or str(message.from_email),
        return_path=str(message.from_email) if sender else None,
        to=_addresses(message.to),
        cc=_addresses(message.cc),
        bcc=_addresses(message.bcc),
        reply_to=split_addresses(reply_to) if reply_to else _addresses(message.reply_to),
        shown=shown,
        headers=headers,
        alternatives=alternatives,
        attachments=attachments,
        **fields,
    )


def _leaves(part: Any, is_alternative: bool = False) -> Iterator[tuple[Message, bool]]:
    if part.get_content_maintype() != "multipart":
        yield part, is_alternative
        return
    kind = part.get_content_subtype()
    if kind in ("signed", "encrypted"):
        raise InvalidJobError(f"A {kind} message cannot be queued: the worker writes its own MIME.")
    for child in part.get_payload():
        yield from _leaves(child, is_alternative or kind == "alternative")


def _data(part: Any) -> bytes:
    data: bytes = (
        part.get_payload(0).as_bytes() if part.is_multipart() else part.get_payload(decode=True)
    )
    return data


def _media_type(part: Message) -> str:
    parameters = [(key, value) for key, value in part.get_params([])[1:] if key != "name"]
    written = (f'{key}="{collapse_rfc2231_value(value)}"' for key, value in parameters)
    return "; ".join([part.get_content_type(), *written])


def _addresses(given: list[str]) -> list[str]:
    return [str(address) for address in given if address]


def _pop(headers: dict[str, str], name: str) -> str | None:
    return next((headers.pop(key) for key in list(headers) if key.lower() == name), None)
