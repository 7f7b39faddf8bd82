"""The links in an email that lead to `studio.recipient_pages`, and the web version's content.

A token is its fields and their signature, joined by dots. It holds hashes, and never an address.
"""

import hmac
import json
import os
import re
import time
from base64 import b64encode
from dataclasses import replace
from html import escape
from typing import Any

from studio.mail import Address, Message
from studio.mail.message import one_click_headers
from studio.worker.errors import AttemptError, Code, QueueConfigError
from studio.worker.features.notes import Notes
from studio.worker.features.suppression import Suppressions
from studio.worker.jobs.job import Job, check_queue_name
from studio.worker.jobs.record import Record
from studio.worker.jobs.sealing import Keyring

KIND = "page"
PAGE_VERSION = 1

_PAGES_URL = re.compile(r"(https://[\w.-]+|http://(localhost|127\.0\.0\.1))(:\d+)?(/[\w./~%-]*)?")


class RecipientLinks:
    """Makes and reads a queue's links. `url` is where its recipient pages are served."""

    def __init__(
        self, url: str | None, notes: Notes, keyring: Keyring, suppressions: Suppressions
    ) -> None:
        self._url = (os.environ.get("MAILSTUDIO_PAGES_URL", "") if url is None else url).strip()
        self._notes = notes
        self._keyring = keyring
        self._suppressions = suppressions
        if self._url:
            self.check_secret()
            if not (self._url.isascii() and _PAGES_URL.fullmatch(self._url)):
                raise QueueConfigError(
                    "The recipient pages' URL must look like https://example.com/mail."
                )

    def check_secret(self) -> None:
        if not self._keyring.has_id_secret:
            raise QueueConfigError(
                "Recipient pages sign their links with MAILSTUDIO_ID_SECRET. Set it to the same"
                " long random text for the application, the workers and the pages."
            )

    def unsubscribe_url(self, address: str | Address, queue: str) -> str:
        """The link with which this address leaves a named queue. It never expires."""
        return self._link("unsubscribe", self._suppressions.hash(address), check_queue_name(queue))

    def added_to(self, job: Job, record: Record) -> Job:
        """The job with the links that it asks for, in its context and its headers."""
        if not (job.view_in_browser or job.unsubscribe is True):
            return job
        if not self._url:
            raise AttemptError(Code.NO_PAGES, "this worker has no --pages-url")
        links, headers = {}, {}
        if job.view_in_browser:
            expires = int(time.time() + job.view_in_browser.total_seconds())
            links["view_in_browser_url"] = self._link("view", self._page_id(record), f"{expires:x}")
        if job.unsubscribe is True:
            links["unsubscribe_url"] = self.unsubscribe_url(job.recipients()[0], record.queue)
            headers = one_click_headers(links["unsubscribe_url"])
        return replace(job.with_links(links), headers={**(job.headers or {}), **headers})

    def keep_page(self, job: Job, record: Record, message: Message) -> None:
        if job.view_in_browser:
            page_id = self._page_id(record)
            page = json.dumps({"version": PAGE_VERSION, "html": _as_page(message)})
            keep = job.view_in_browser.total_seconds()
            self._notes.put(KIND, page_id, self._keyring.seal(page_id, page), keep)

    def page(self, page_id: str) -> str | None:
        """The HTML of a web version, while it is kept."""
        if (sealed := self._notes.get(KIND, page_id)) is None:
            return None
        page: dict[str, Any] = self._keyring.open(page_id, sealed)
        return str(page["html"])

    def read(self, purpose: str, token: str) -> tuple[str, str] | None:
        """The two fields of a token, or None if it is forged."""
        fields, _, signature = token.rpartition(".")
        if not (token.isascii() and hmac.compare_digest(signature, self._sign(purpose, fields))):
            return None
        first, _, second = fields.partition(".")
        return first, second

    def _link(self, purpose: str, first: str, second: str) -> str:
        if not self._url:
            raise QueueConfigError("Give the queue `pages_url`, or set MAILSTUDIO_PAGES_URL.")
        fields = f"{first}.{second}"
        return f"{self._url.rstrip('/')}/{purpose}/{fields}.{self._sign(purpose, fields)}"

    def _sign(self, purpose: str, fields: str) -> str:
        return self._keyring.hashes(f"link-{purpose}", fields)[0]

    def _page_id(self, record: Record) -> str:
        # With the time, since an id is used again for another message once its key is free.
        return self._keyring.hashes(KIND, f"{record.id} {record.created!r}")[0]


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
