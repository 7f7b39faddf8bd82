"""The nested parts of a job's JSON: attachments, and content that is rendered already."""

import base64
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from typing import Any
from urllib.parse import quote

from renderers import Image, RenderedEmail
from renderers.suggestions import did_you_mean
from studio.mail import Attachment, check_headers, parse_address
from studio.worker.errors import InvalidJobError

#: Room for the 25 MiB of attachments that mail servers take, in base64, and for a body.
MAX_JOB_BYTES = 36 * 1024 * 1024

_KINDS = {
    str: "a string",
    int: "a whole number",
    bool: "true or false",
    dict: "an object",
    Mapping: "a dict",
    list: "a list",
    Sequence: "a list",
    datetime: "a datetime or a timedelta",
    timedelta: "a timedelta",
    Attachment: "an Attachment",
    RenderedEmail: "a RenderedEmail",
}


def check_size(size: int) -> None:
    if size > MAX_JOB_BYTES:
        raise InvalidJobError(
            f"The job takes {size:,} bytes as JSON, and the limit is {MAX_JOB_BYTES:,}."
            " Send a link to a large file instead."
        )


def typed(name: str, value: Any, kind: Any) -> Any:
    if not isinstance(value, kind):
        raise InvalidJobError(f"{name} must be {_KINDS[kind]}, not {type(value).__name__}.")
    return value


def only_known(what: str, given: Iterable[str], known: Collection[str]) -> None:
    for name in given:
        if name not in known:
            hint = did_you_mean("sender" if name == "from" else str(name), known)
            hint = hint or f" It has: {', '.join(known)}."
            raise InvalidJobError(f"{what} has no field {name!r}.{hint}")


def _record(what: str, data: Any, /, **kinds: type) -> dict[str, Any]:
    """The fields of a JSON object that are not null, each checked against its type."""
    only_known(what, typed(what, data, dict), list(kinds))
    return {k: typed(f"{what}'s {k}", v, kinds[k]) for k, v in data.items() if v is not None}


def _to_base64(data: bytes) -> str:
    return base64.b64encode(data).decode()


def _from_base64(what: str, file: Mapping[str, Any]) -> bytes:
    try:
        return base64.b64decode("".join(file["data"].split()), validate=True)
    except (KeyError, ValueError):
        raise InvalidJobError(f"{what} needs its data, in base64.") from None


def attachments_to_json(attachments: Sequence[Attachment]) -> list[dict[str, Any]]:
    files = [typed("An attachment", file, Attachment) for file in attachments]
    check_size(sum(len(file.data) for file in files) * 4 // 3)
    return list(map(_attachment_to_json, files))


def _attachment_to_json(file: Attachment) -> dict[str, Any]:
    optional = {"inline": file.inline, "content_id": file.content_id, "headers": dict(file.headers)}
    return {
        "filename": str(file.filename),
        "media_type": file.media_type,
        "data": _to_base64(file.data),
        **{name: value for name, value in optional.items() if value},
    }


def attachment_from_json(data: Any) -> Attachment:
    texts = dict.fromkeys(("filename", "media_type", "data", "content_id"), str)
    file = _record("An attachment", data, **texts, inline=bool, headers=dict)
    return Attachment(**{"filename": "", **file, "data": _from_base64("An attachment", file)})


def content_to_json(email: RenderedEmail) -> dict[str, Any]:
    check_headers(email.headers)
    data = {
        "name": email.name,
        "subject": email.subject,
        "html": email.html,
        "text": email.text,
        "sender": email.sender and str(parse_address(email.sender)),
        "reply_to": email.reply_to,
        "headers": dict(email.headers),
        "images": [
            {"content_id": i.content_id, "file": i.file, "media_type": i.media_type}
            | {"data": _to_base64(i.data)}
            for i in email.images
        ],
    }
    content_from_json("content", data)
    return data


def content_from_json(name: str, data: Any) -> RenderedEmail:
    texts = dict.fromkeys(("name", "subject", "html", "text", "sender", "reply_to"), str)
    given = _record(name, data, **texts, headers=dict, images=list)
    given["images"] = tuple(map(_image_from_json, given.get("images", ())))
    return RenderedEmail(**{"subject": "", "html": None, "text": "", **given})


def with_urls(email: RenderedEmail, urls: Mapping[str, str]) -> RenderedEmail:
    """The email with each key replaced by its value, also where it is a part of another URL."""

    def filled(text: str) -> str:
        for old, new in urls.items():
            text = text.replace(old, new)
            for safe in ("/", ""):
                text = text.replace(quote(old, safe), quote(new, safe))
        return text

    return replace(email, html=email.html and filled(email.html), text=filled(email.text))


def _image_from_json(data: Any) -> Image:
    image = _record("An image", data, content_id=str, file=str, media_type=str, data=str)
    if not (content_id := image.get("content_id")):
        raise InvalidJobError("An image needs a content_id.")
    file, media_type = image.get("file", content_id), image.get("media_type", "")
    return Image(content_id, file, media_type, _from_base64("An image", image))
