"""The parts of a running studio, as its routes find them."""

import json
import threading
from dataclasses import dataclass
from typing import TYPE_CHECKING

from flask import abort, current_app, request

from studio.project.folder import Project
from studio.web.contexts import Edit
from studio.web.feed import Feed
from studio.web.files import EDITORS
from studio.web.origins import Origins
from studio.web.preview import Preview, Previews
from studio.web.survey import Survey
from studio.web.view import View
from studio.web.workspace import Workspace

if TYPE_CHECKING:
    from studio.web.watcher import Watcher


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
        self.feed = Feed()
        self.previews = Previews(self.workspace)
        self.origins = Origins(self.previews, self.feed)
        self.survey = Survey(self.workspace, self.feed)
        self._starting = threading.Lock()
        self._watcher: Watcher | None = None

    def watch(self) -> None:
        """Start the work in the background, which the first preview does not wait for."""
        from studio.web.watcher import Watcher

        with self._starting:
            if self._watcher is None:
                self._watcher = Watcher(self.workspace, self.survey.files_changed)
                self._watcher.start()
                self.survey.start()
                self.survey.files_changed()  # Files may have changed before the watcher began.

    def close(self) -> None:
        if self._watcher:
            self._watcher.stop()
            self.survey.stop()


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
    studio.survey.give_way()
    return studio.previews.preview(View.from_query(name, request.args), unsaved_edits())
