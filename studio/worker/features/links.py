"""The links in an email that lead to `studio.recipient_pages`, and the web version's content.

A token is a JSON list in base64, a dot and a signature. In version 1 it was two fields and the
signature, joined by dots. It holds hashes, and never an address.
"""

import hmac
import json
import os
import re
import time
from base64 import b64encode, urlsafe_b64decode, urlsafe_b64encode
from dataclasses import dataclass, replace
from html import escape
from math import inf
from typing import Any

from renderers.cache import Cache
from studio.mail import Address, Message, parse_address
from studio.mail.message import one_click_headers
from studio.worker.core.interfaces import Compose
from studio.worker.drivers import Driver
from studio.worker.errors import (
    AttemptError,
    Code,
    NewerFormatError,
    QueueConfigError,
    QueueUnavailableError,
)
from studio.worker.features.identity import StoreIdentity
from studio.worker.features.notes import Notes
from studio.worker.features.suppression import (
    NO_TENANT,
    UNSUBSCRIBED,
    Suppression,
    Suppressions,
    tenant_label,
)
from studio.worker.jobs.job import Job, check_queue_name
from studio.worker.jobs.record import Record
from studio.worker.jobs.sealing import Keyring, folded

KIND = "page"
PAGE_VERSION = 1
LINK_VERSION = 2
#: A link must fit on one line of a header.
MAX_SENDER = 60
#: For how long `unsubscribe_url` leaves a store alone that was out of reach.
OUTAGE_SECONDS = 60.0

_PAGES_URL = re.compile(r"(https://[\w.-]+|http://(localhost|127\.0\.0\.1))(:\d+)?(/[\w./~%-]*)?")
#: Mail clients may take the punctuation after a link for part of it.
_TOKEN = re.compile(r"([A-Za-z0-9_.-]+)\.([0-9a-f]{32})[\W_]*")


class ForeignLinkError(QueueConfigError):
    """The link is genuine, but another store issued it."""


@dataclass(frozen=True)
class Link:
    """What a token says."""

    #: The hash of the address that unsubscribes, or the id of the web version.
    target: str
    queue: str = ""
    #: None stands for every tenant.
    tenant: str | None = None
    #: When the web version expires, in seconds since the epoch.
    expires: int = 0
    #: The email's language, and its sender's name or domain. Each is empty if it is not known.
    locale: str = ""
    sender: str = ""


class RecipientLinks:
    """Makes and reads a queue's links. `url` is where its recipient pages are served."""

    def __init__(
        self,
        url: str | None,
        driver: Driver,
        keyring: Keyring,
        identity: StoreIdentity,
        suppressions: Suppressions,
    ) -> None:
        self.url = (os.environ.get("MAILSTUDIO_PAGES_URL", "") if url is None else url).strip()
        self._driver = driver
        self._notes = Notes(driver)
        self._keyring = keyring
        self._identity = identity
        self._suppressions = suppressions
        self._failed_at = -inf
        self._last_seen = Cache[tuple[str, str]](10_000)
        if self.url:
            self.check_secret()
            if not (self.url.isascii() and _PAGES_URL.fullmatch(self.url)):
                raise QueueConfigError(
                    "The recipient pages' URL must look like https://example.com/mail."
                )

    def check_secret(self) -> None:
        if not self._keyring.has_id_secret:
            raise QueueConfigError(
                "Recipient pages sign their links with MAILSTUDIO_ID_SECRET. Set it to the same"
                " long random text for the application, the workers and the pages."
            )

    def unsubscribe_url(
        self,
        address: str | Address,
        queue: str,
        *,
        tenant: str | None = None,
        locale: str = "",
        sender: str | Address | None = None,
    ) -> str:
        """The link with which this address leaves a named queue. It never expires."""
        if not self.url:
            raise QueueConfigError("Give the queue `pages_url`, or set MAILSTUDIO_PAGES_URL.")
        if time.monotonic() - self._failed_at > OUTAGE_SECONDS:
            try:
                self._identity.register()
            except QueueUnavailableError:
                # The email may still be spooled. A link that names no store works on any.
                self._failed_at = time.monotonic()
        link = Link(
            self._suppressions.hash(address),
            check_queue_name(queue),
            tenant and tenant_label(tenant),
            locale=locale,
            sender=_sender_name(parse_address(sender)) if sender else "",
        )
        return self._url_of("unsubscribe", link)

    def compose(self, job: Job, record: Record, compose: Compose) -> Message:
        """The job's message with the links that it asks for."""
        if not (job.view_in_browser or job.unsubscribe is True):
            return compose(job)
        if not self.url:
            raise AttemptError(Code.NO_PAGES, "this worker has no --pages-url")
        # The links name the language and the sender, which only a render tells. So they are
        # guessed from the last such email, and after a wrong guess it is rendered again.
        kind = job.name, job.locale, job.tenant, job.sender
        guess = self._last_seen.get(kind) or ("", "")
        message = compose(self._with_links(job, record, *guess))
        locale = message.locale if job.template else job.locale or ""
        if (seen := (locale, _sender_name(message.sender))) != guess:
            self._last_seen.put(kind, seen)
            message = compose(self._with_links(job, record, *seen))
        return message

    def keep_page(self, job: Job, record: Record, message: Message) -> None:
        if job.view_in_browser:
            page_id = self._page_id(record)
            page = json.dumps({"version": PAGE_VERSION, "html": _as_page(message)})
            keep = job.view_in_browser.total_seconds()
            self._notes.put(KIND, page_id, self._keyring.seal(page_id, page), keep)

    def read(self, purpose: str, token: str) -> Link | None:
        """What a token says, or None if it is forged or damaged."""
        if not (match := _TOKEN.fullmatch(token)):
            return None
        fields, signature = match.groups()
        self._identity.verify()
        # The last hash is under no secret, so anybody could make it.
        genuine = self._keyring.hashes(f"link-{purpose}", fields)[:-1]
        if not any(hmac.compare_digest(signature, each) for each in genuine):
            return None
        target, is_first_version, rest = fields.partition(".")
        if is_first_version:
            return Link(target, expires=int(rest, 16)) if purpose == "view" else Link(target, rest)
        version, store_id, *values = json.loads(urlsafe_b64decode(fields + "=="))
        if version > LINK_VERSION:
            raise NewerFormatError("A link", version, LINK_VERSION)
        if store_id and store_id not in self._identity.store_ids:
            raise ForeignLinkError(
                "Another queue issued this link. Give the recipient pages the same"
                " MAILSTUDIO_QUEUE as the workers."
            )
        return Link(*values)

    def page(self, link: Link) -> str | None:
        """The HTML of a web version, until it expires."""
        if link.expires < time.time() or (sealed := self._notes.get(KIND, link.target)) is None:
            return None
        page: dict[str, Any] = self._keyring.open(link.target, sealed)
        return str(page["html"])

    def unsubscribe(self, link: Link) -> None:
        # Raises if the SQLite file is missing. A new one would be read by no worker.
        self._driver.queues()
        self._suppressions.add([link.target], link.queue, link.tenant, UNSUBSCRIBED)

    def resubscribe(self, link: Link) -> bool:
        """Undo `unsubscribe`, and never a suppression that has another reason."""
        return self._suppressions.remove([link.target], link.queue, link.tenant, UNSUBSCRIBED)

    def suppressions(self, link: Link) -> list[Suppression]:
        """The entries that keep the link's mail from its recipient."""
        return self._suppressions.covering([link.target], link.queue, link.tenant)

    def _with_links(self, job: Job, record: Record, locale: str, sender: str) -> Job:
        links, headers = {}, {}
        if job.view_in_browser:
            expires = int(time.time() + job.view_in_browser.total_seconds())
            link = Link(self._page_id(record), expires=expires, locale=locale, sender=sender)
            links["view_in_browser_url"] = self._url_of("view", link)
        if job.unsubscribe is True:
            address = self._keyring.hash("address", folded(job.recipients()[0]))
            tenant = tenant_label(job.tenant or NO_TENANT)
            link = Link(address, record.queue, tenant, locale=locale, sender=sender)
            links["unsubscribe_url"] = self._url_of("unsubscribe", link)
            headers = one_click_headers(links["unsubscribe_url"])
        return replace(job.with_links(links), headers={**(job.headers or {}), **headers})

    def _url_of(self, purpose: str, link: Link) -> str:
        store_id = next(iter(self._identity.store_ids), "")
        values = [LINK_VERSION, store_id, *vars(link).values()]
        text = json.dumps(values, ensure_ascii=False, separators=(",", ":"))
        fields = urlsafe_b64encode(text.encode()).decode().rstrip("=")
        signature = self._keyring.hash(f"link-{purpose}", fields)
        return f"{self.url.rstrip('/')}/{purpose}/{fields}.{signature}"

    def _page_id(self, record: Record) -> str:
        # With the time, since an id is used again for another message once its key is free.
        return self._keyring.hash(KIND, f"{record.id} {record.created!r}")


def _sender_name(sender: Address) -> str:
    return (sender.name or sender.email.rpartition("@")[2])[:MAX_SENDER]


def _as_page(message: Message) -> str:
    if message.html is None:
        title, text = escape(message.subject), escape(message.text)
        return (
            f'<!doctype html><title>{title}</title><pre style="white-space:pre-wrap">{text}</pre>'
        )
    html = message.html
    # The longest first, since one Content-ID may be the start of another.
    for image in sorted(message.images, key=lambda image: -len(image.content_id)):
        data = f"data:{image.media_type};base64,{b64encode(image.data).decode()}"
        html = html.replace(f"cid:{image.content_id}", data)
    return html
