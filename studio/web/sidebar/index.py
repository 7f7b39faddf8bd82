"""The list of emails and their badges, kept up to date in the pauses between previews."""

import logging
import threading
import time
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING

from renderers import TemplateError
from renderers.cache import Cache
from renderers.inspection import EmailEntry
from studio.check import Finding
from studio.project.web_pages import pages_among
from studio.web.preview.rendering import detached
from studio.web.reloading.change_feed import ChangeFeed
from studio.web.reloading.workspace import Workspace

if TYPE_CHECKING:
    from studio.check import Checker

#: How long after a save or a preview the index keeps out of the way.
_QUIET_SECONDS = 0.25
#: The least time between two updates of the sidebar while badges are still coming.
_PROGRESS_SECONDS = 2.0
_KEPT_FINDINGS = 32

_log = logging.getLogger(__name__)


def count_severities(findings: Iterable[Finding]) -> Counter[str]:
    return Counter(finding.severity for finding in findings)


class EmailIndex:
    """Lists and checks every email in a background thread, for the tree."""

    def __init__(self, workspace: Workspace, feed: ChangeFeed) -> None:
        self._workspace = workspace
        self._feed = feed
        self._emails: list[EmailEntry] | None = None
        #: The locales that have a catalogue, and whether each email looks anything up in them.
        self._translated: list[str] = []
        self._has_messages: dict[str, bool] = {}
        self._listing = threading.Lock()
        self._checker: Checker | None = None
        self._checked_at: dict[str, float] = {}
        self._findings: Cache[list[Finding]] = Cache(_KEPT_FINDINGS)
        self._deferred_until = 0.0
        self._published: object = None
        self._has_work = threading.Event()
        self._stopped = False
        #: The listed templates that seem to be web pages.
        self.pages: set[str] = set()
        self.badges: dict[str, Counter[str]] = {}

    def start(self) -> None:
        threading.Thread(target=self._run, name="email-index", daemon=True).start()

    def stop(self) -> None:
        self._stopped = True
        self._has_work.set()

    def defer_checks(self) -> None:
        """Pause for a moment, so that a preview has the interpreter to itself."""
        self._deferred_until = time.monotonic() + _QUIET_SECONDS

    def files_changed(self) -> None:
        self.defer_checks()
        self._feed.publish("files")
        self._has_work.set()

    def read_emails(self) -> list[EmailEntry]:
        """List the emails afresh. Raises `TemplateError` if the project cannot be opened."""
        with self._listing:
            renderer = self._workspace.renderer()
            emails = renderer.emails()
            if emails and self._emails == []:  # An empty folder gave nothing to guess from.
                self._workspace.guess_again()
                emails = self._workspace.renderer().emails()
            if emails != self._emails:
                self.pages = pages_among(self._workspace.renderer(), emails)
            self._emails, self._translated = emails, list(renderer.catalogues())
            return emails

    def latest_emails(self) -> list[EmailEntry]:
        """The emails as last listed, each with the locales of its files and its catalogues."""
        if self._emails is None:
            with suppress(TemplateError):
                self.read_emails()
        return [
            replace(email, locales=tuple(sorted({*email.locales, *self._translated})))
            if self._has_messages.get(email.name, True)
            else email
            for email in self._emails or ()
        ]

    def checker(self) -> "Checker":
        from studio.check import Checker

        renderer, checker = self._workspace.renderer(), self._checker
        if checker is None or checker.renderer is not renderer:
            checker = self._checker = Checker(renderer)
        return checker

    @detached
    def check(self, name: str) -> list[Finding]:
        """An email's findings, which also become its badge."""
        # A page asks again with each tab or width, which changes nothing that is checked.
        key = (name, self._feed.revisions["files"])
        findings = self._findings.get(key)
        if findings is None:
            findings = self._findings.put(key, self.checker().check_email(name))
        self.badges[name], self._checked_at[name] = count_severities(findings), time.monotonic()
        return findings

    def publish(self) -> None:
        """Tell the pages, if what the sidebar shows has changed."""
        badges = {name: badge for name, badge in self.badges.copy().items() if badge}
        unused = {name for name, has in self._has_messages.copy().items() if not has}
        if (shown := (self._emails, self._translated, unused, badges)) != self._published:
            self._published = shown
            self._feed.publish("emails")

    def _run(self) -> None:
        while self._has_work.wait() and not self._stopped:
            self._wait_for_quiet()
            self._has_work.clear()
            try:
                self._check_all()
            except TemplateError:
                pass  # The open page shows it, and mending it is a change that brings us back.
            except Exception:
                _log.exception("The emails could not be checked")
            self.publish()

    def _check_all(self) -> None:
        names = [email.name for email in self.read_emails()]
        self.publish()
        published = time.monotonic()
        # The stalest first, so that steady saving cannot starve the end of a long list.
        for name in sorted(names, key=lambda name: self._checked_at.get(name, 0)):
            self._wait_for_quiet()
            if self._has_work.is_set():
                break
            self.check(name)
            if self._translated:
                self._look_for_messages(name)
            if time.monotonic() > published + _PROGRESS_SECONDS:
                self.publish()
                published = time.monotonic()

    def _look_for_messages(self, name: str) -> None:
        with suppress(TemplateError):
            outlines = self._workspace.renderer().describe(name).outlines.values()
            self._has_messages[name] = any(outline.messages for outline in outlines)

    def _wait_for_quiet(self) -> None:
        while (remaining := self._deferred_until - time.monotonic()) > 0:
            time.sleep(remaining)
