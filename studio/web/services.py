"""The parts of a running studio, as its routes find them."""

import json
import threading
from dataclasses import dataclass
from typing import TYPE_CHECKING

from flask import abort, current_app, request

from studio.project.folder import Project
from studio.web.preview.files import EDITORS
from studio.web.preview.fixtures import Edit
from studio.web.preview.rendering import Preview, Previews
from studio.web.preview.sends import SendResults
from studio.web.preview.source_maps import SourceMaps
from studio.web.reloading.change_feed import ChangeFeed
from studio.web.reloading.workspace import Workspace
from studio.web.sidebar.index import EmailIndex
from studio.web.view import View

if TYPE_CHECKING:
    from studio.web.reloading.watcher import Watcher


@dataclass(frozen=True, slots=True)
class StudioOptions:
    """The options of `mailstudio serve` that the pages need."""

    #: The URL that opens a file, with {path} and {line} in it.
    editor: str = EDITORS["vscode"]
    #: The URLs for test emails, by default Mailpit's. A page cannot choose one or see its secrets.
    transports: tuple[str, ...] = ()
    mailpit_url: str | None = None


class Studio:
    """One running studio: its project, previews, list of emails and file watcher."""

    def __init__(self, project: Project, options: StudioOptions | None = None) -> None:
        self.options = options or StudioOptions()
        self.workspace = Workspace(project)
        self.feed = ChangeFeed()
        self.previews = Previews(self.workspace)
        self.source_maps = SourceMaps(self.previews, self.feed)
        self.index = EmailIndex(self.workspace, self.feed)
        self.sends = SendResults()
        self._starting = threading.Lock()
        self._watcher: Watcher | None = None

    def watch(self) -> None:
        """Start the work in the background, which the first preview does not wait for."""
        from studio.web.reloading.watcher import Watcher

        with self._starting:
            if self._watcher is None:
                self._watcher = Watcher(self.workspace, self.index.files_changed)
                self._watcher.start()
                self.index.start()
                self.index.files_changed()  # Files may have changed before the watcher began.

    def close(self) -> None:
        if self._watcher:
            self._watcher.stop()
            self.index.stop()


def current_studio() -> Studio:
    studio: Studio = current_app.extensions["studio"]
    return studio


def unsaved_edits() -> list[Edit]:
    """The open email's unsaved edits, which a page sends with each request."""
    try:
        return [Edit(**edit) for edit in json.loads(request.form.get("edits", "[]"))]
    except (TypeError, ValueError):
        abort(400, "The edits cannot be read.")


def requested_preview(name: str) -> Preview:
    studio = current_studio()
    studio.index.defer_checks()
    return studio.previews.preview(View.from_query(name, request.args), unsaved_edits())
