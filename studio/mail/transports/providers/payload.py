"""A message as the request that a provider takes."""

import json
import mimetypes
from collections.abc import Sequence
from typing import Any

from anymail.exceptions import AnymailUnsupportedFeature
from anymail.message import AnymailMessage
from anymail.utils import Attachment as AnymailAttachment

from studio.mail.addresses import Address
from studio.mail.delivery import REFERENCE_KEY, reference
from studio.mail.headers import custom_header
from studio.mail.message import Attachment, Message, image_file
from studio.mail.mime import build_mime, is_embedded
from studio.mail.transports.providers.table import Provider

#: Postmark takes no more.
MAX_METADATA_FIELDS = 10


def build_payload(
    backend: Any, provider: Provider, message: Message, recipients: Sequence[str]
) -> tuple[Any, Sequence[str]]:
    """Anymail's payload, and those of the recipients whom it goes to.

    Raises an `AnymailError` for what the provider cannot do.
    """
    email = AnymailMessage(from_email=str(message.sender), **_provider_fields(provider, message))
    if message.return_path and message.return_path.email != message.sender.email:
        if not provider.takes_return_path:
            raise AnymailUnsupportedFeature(f"{backend.esp_name} does not support a return path")
        email.envelope_sender = message.return_path.email
    if provider.backend == "amazon_ses":
        # It takes an envelope and MIME, so it gets the very bytes that SMTP would.
        email.to = list(recipients)
        payload = backend.build_message_payload(email, {})
        labels = [("X-Tag", tag) for tag in message.tags]
        labels.append(("X-Metadata", json.dumps(email.metadata)))
        data = "".join(custom_header(*label) for label in labels).encode() + build_mime(message)
        payload.generate_raw_message = lambda: data
        return payload, recipients

    if any(message.shown.values()):
        raise AnymailUnsupportedFeature(f"{backend.esp_name} does not support `shown`")
    to, cc, bcc = _address_lists(message, recipients)
    email.to, email.cc, email.bcc = (list(map(str, field)) for field in (to, cc, bcc))
    email.reply_to = list(map(str, message.reply_to))
    email.subject, email.body = message.subject, message.text
    if message.html is not None:
        email.attach_alternative(message.html, "text/html")
    for version in message.alternatives:
        email.attach_alternative(version.data.decode(), version.media_type)
    email.extra_headers = dict(message.headers)
    if provider.takes_message_id:
        email.extra_headers["Message-ID"] = message.message_id
    payload = backend.build_message_payload(email, {})
    files = [*map(image_file, message.images), *message.attachments]
    payload.set_attachments([_file(file, message.html or "", backend) for file in files])
    if provider.backend == "sparkpost" and _has_template_in_headers(message):
        # Turning substitutions off covers the headers only when they come as MIME.
        payload.data["content"] = {"email_rfc822": build_mime(message).decode()}
    going = [address.email for address in (*to, *cc, *bcc)]
    if provider.idempotency_header and message.idempotency_key:
        payload.headers[provider.idempotency_header] = _idempotency_key(message, going)
    return payload, going


def _provider_fields(provider: Provider, message: Message) -> dict[str, Any]:
    """Those that are set. Anymail refuses a field that the provider lacks, even an empty one."""
    metadata = json.loads(json.dumps(dict(message.metadata), default=str))
    if provider.returns_metadata and len(metadata) < MAX_METADATA_FIELDS:
        metadata[REFERENCE_KEY] = reference(message.message_id)
    fields = {
        "tags": list(message.tags) or None,
        "metadata": metadata or None,
        "track_opens": message.track_opens,
        "track_clicks": message.track_clicks,
        "esp_extra": provider.esp_extra or None,
    }
    return {name: value for name, value in fields.items() if value is not None}


def _has_template_in_headers(message: Message) -> bool:
    people = message.sender, *message.to, *message.cc, *message.reply_to
    return "{{" in " ".join([message.subject, *message.headers.values(), *map(str, people)])


def _address_lists(message: Message, recipients: Sequence[str]) -> list[list[Address]]:
    """To, Cc and Bcc. An API has no envelope: it wants a To, and each address only once."""
    left = dict.fromkeys(recipients, True)
    to, cc, bcc = (
        [address for address in field if left.pop(address.email, False)]
        for field in (message.to, message.cc, message.bcc)
    )
    bcc += map(Address, left)
    if to:
        return [to, cc, bcc]
    # Blind copies alone go one by one, so that none learns of another.
    return [cc, [], bcc] if cc else [bcc[:1], [], []]


def _idempotency_key(message: Message, going: Sequence[str]) -> str:
    """A request for only some of the recipients is another request, and needs another key."""
    if len(going) == len(message.recipients):
        return f"{message.idempotency_key}"
    places = sum(1 << place for place, each in enumerate(message.recipients) if each in going)
    return f"{message.idempotency_key}.{places % (2**127 - 1):x}"


def _file(file: Attachment, html: str, backend: Any) -> Any:
    if file.headers:
        raise AnymailUnsupportedFeature(f"{backend.esp_name} does not support a file's own headers")
    media_type = file.media_type.partition(";")[0]
    name = file.filename or f"attachment{mimetypes.guess_extension(media_type) or ''}"
    # Given the real type, Anymail would decode text, and refuse or change what is not UTF-8.
    part = AnymailAttachment((name, file.data, "application/octet-stream"))
    part.content_type, part.mimetype = file.content_type, media_type
    type_by_name = mimetypes.guess_type(name)[0] or media_type
    if backend.esp_name == "Resend" and type_by_name != media_type:
        # Resend drops a message in which a file's type does not fit its name.
        part.content_type = part.mimetype = type_by_name
    if is_embedded(file, html):
        part.inline, part.cid, part.content_id = True, file.content_id, f"<{file.content_id}>"
    return part
