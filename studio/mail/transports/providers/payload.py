"""A message as the request that a provider takes."""

from collections.abc import Iterable, Sequence
from typing import Any

from anymail.exceptions import AnymailUnsupportedFeature
from anymail.message import AnymailMessage
from anymail.utils import Attachment as AnymailAttachment

from studio.mail.addresses import Address
from studio.mail.message import Attachment, Message, image_file
from studio.mail.mime import build_mime
from studio.mail.transports.providers.table import Provider


def build_payload(
    backend: Any, provider: Provider, message: Message, recipients: Sequence[str]
) -> tuple[Any, Sequence[str]]:
    """Anymail's payload, and those of the recipients whom it goes to.

    Raises an `AnymailError` for what the provider cannot do.
    """
    email = AnymailMessage(from_email=str(message.sender))
    if message.return_path and message.return_path.email != message.sender.email:
        if not provider.takes_return_path:
            raise AnymailUnsupportedFeature(f"{backend.esp_name} does not support a return path")
        email.envelope_sender = message.return_path.email
    if provider.backend == "amazon_ses":
        # It takes an envelope and MIME, so it gets the very bytes that SMTP would.
        email.to, data = list(recipients), build_mime(message)
        payload = backend.build_message_payload(email, {})
        payload.generate_raw_message = lambda: data
        return payload, recipients

    if message.shown:
        raise AnymailUnsupportedFeature(f"{backend.esp_name} does not support `shown`")
    to, cc, bcc = _address_lists(message, recipients)
    email.to, email.cc, email.bcc, email.reply_to = map(_texts, (to, cc, bcc, message.reply_to))
    email.subject, email.body = message.subject, message.text
    if message.html is not None:
        email.attach_alternative(message.html, "text/html")
    for version in message.alternatives:
        email.attach_alternative(version.data.decode(), version.media_type)
    email.extra_headers = dict(message.headers)
    if provider.takes_message_id:
        email.extra_headers["Message-ID"] = message.message_id
    payload = backend.build_message_payload(email, {})
    images = [_file(image_file(image), image.content_id) for image in message.images]
    payload.set_attachments([*images, *map(_file, message.attachments)])
    going = [address.email for address in (*to, *cc, *bcc)]
    if provider.idempotency_header and message.idempotency_key:
        payload.headers[provider.idempotency_header] = _idempotency_key(message, going)
    return payload, going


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


def _texts(addresses: Iterable[Address]) -> list[str]:
    return [str(address) for address in addresses]


def _file(file: Attachment, content_id: str = "") -> Any:
    # Given the real type, Anymail would decode text, and refuse or change what is not UTF-8.
    part = AnymailAttachment((file.filename, file.data, "application/octet-stream"))
    part.content_type, part.mimetype = file.content_type, file.media_type.partition(";")[0]
    if content_id:
        part.inline, part.cid, part.content_id = True, content_id, f"<{content_id}>"
    return part
