"""Noticing that files have changed.

Which ones hardly matters: the renderer knows what each email depends on, so a page just asks again.
"""

import os
import threading
import time
from collections.abc import Callable, Hashable, Iterator
from contextlib import suppress
from pathlib import Path

from watchdog import events
from watchdog.observers import Observer
from watchdog.observers.api import BaseObserver
from watchdog.observers.polling import PollingObserverVFS

from studio.web.reloading.workspace import Workspace

#: Long enough for an editor to fill the file that it has just emptied.
_SETTLE_SECONDS = 0.004
#: The least time between two reports, which turns a burst of saves into a few.
_PAUSE_SECONDS = 0.03
_POLL_SECONDS = 0.25
#: Each takes a thread and, on Linux, may take one of a user's 128 inotify instances.
_MAX_WATCHES = 48

_CHANGES: list[type[events.FileSystemEvent]] = [
    events.FileCreatedEvent,
    events.FileModifiedEvent,
    events.FileMovedEvent,
    events.FileDeletedEvent,
    events.DirCreatedEvent,
    events.DirMovedEvent,
    events.DirDeletedEvent,
]


def plan_watches(folder: Path) -> dict[Path, bool]:
    """Folders that together cover `folder` but nothing ignored in it, and whether each recurses."""
    try:
        children = _subfolders(folder)
    except OSError:
        return {}
    plans = [{} if _is_ignored(child.name) else plan_watches(child) for child in children]
    if all(plan.get(child) for child, plan in zip(children, plans, strict=True)):
        return {folder: True}
    return {folder: False} | {path: deep for plan in plans for path, deep in plan.items()}


class Watcher(events.FileSystemEventHandler):
    """Calls `report` soon after any of the project's files changes."""

    def __init__(self, workspace: Workspace, report: Callable[[], None]) -> None:
        self._workspace = workspace
        self._report = report
        self._observer: BaseObserver | None = None
        self._plan: dict[Path, bool] = {}
        self._watched_layout: set[Hashable] = set()
        self._changed = threading.Event()
        self._folders_changed = False
        self._stopped = False
        self._thread = threading.Thread(target=self._run, name="watcher", daemon=True)

    def start(self) -> None:
        self._observe()
        self._thread.start()

    def stop(self) -> None:
        self._stopped = True
        self._changed.set()
        self._thread.join()
        if self._observer:
            self._observer.stop()

    def on_any_event(self, event: events.FileSystemEvent) -> None:
        names = [Path(os.fsdecode(p)).name for p in (event.src_path, event.dest_path) if p]
        if event.is_directory:
            self._folders_changed = True
        elif all(name.startswith(".") or name.endswith(("~", ".pyc")) for name in names):
            return
        self._changed.set()

    def _run(self) -> None:
        settings = self._workspace.settings_version()
        while not self._stopped:
            if changed := self._changed.wait(_POLL_SECONDS):
                time.sleep(_SETTLE_SECONDS)
                self._changed.clear()
            elif self._layout() != self._watched_layout:
                self._folders_changed = True
            if self._folders_changed:
                self._folders_changed, changed = False, True
                self._observe()
            # No event tells of helpers, a config or packages outside the watched folders.
            previous, settings = settings, self._workspace.settings_version()
            if changed or settings != previous:
                self._report()
                time.sleep(_PAUSE_SECONDS)

    def _layout(self) -> set[Hashable]:
        """What changes with no event: a root that is replaced and, on macOS, a new folder inside
        one whose watch does not recurse.
        """
        folders: set[Hashable] = set()
        for folder, deep in (dict.fromkeys(self._roots(), True) | self._plan).items():
            with suppress(OSError):
                folders.add((folder, folder.stat().st_ino))
                folders.update(() if deep else _subfolders(folder))
        return folders

    def _roots(self) -> list[Path]:
        return [folder.resolve() for folder in self._workspace.project.folders]

    def _observe(self) -> None:
        previous, roots = self._observer, self._roots()
        plan = {path: deep for root in roots for path, deep in plan_watches(root).items()}
        native = self._started(Observer(), plan) if len(plan) <= _MAX_WATCHES else None
        self._plan = plan if native else {root: True for root in roots if root in plan}
        self._watched_layout = self._layout()
        self._observer = native or self._started(
            PollingObserverVFS(os.stat, _visible, polling_interval=_POLL_SECONDS), self._plan
        )
        if previous:
            previous.stop()

    def _started(self, observer: BaseObserver, plan: dict[Path, bool]) -> BaseObserver | None:
        try:
            for folder, deep in plan.items():
                observer.schedule(self, str(folder), recursive=deep, event_filter=_CHANGES)
            observer.start()
        except OSError:  # The system is out of watches, or a folder has just gone.
            observer.stop()
            return None
        return observer


def _subfolders(folder: Path) -> list[Path]:
    with os.scandir(folder) as entries:
        return [Path(entry.path) for entry in entries if entry.is_dir(follow_symlinks=False)]


def _is_ignored(name: str) -> bool:
    return name.startswith(".") or name == "node_modules"


def _visible(folder: str | None) -> Iterator[os.DirEntry[str]]:
    with os.scandir(folder) as entries:
        for entry in entries:
            if not _is_ignored(entry.name) and not (entry.is_symlink() and entry.is_dir()):
                yield entry
