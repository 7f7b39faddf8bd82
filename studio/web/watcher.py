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

from studio.web.workspace import Workspace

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
        with os.scandir(folder) as entries:
            children = [Path(e.path) for e in entries if e.is_dir(follow_symlinks=False)]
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
        settings, root = self._workspace.settings_version(), self._root_identity()
        while not self._stopped:
            if changed := self._changed.wait(_POLL_SECONDS):
                time.sleep(_SETTLE_SECONDS)
                self._changed.clear()
            # No event tells of helpers and a config outside the folder, or of a new folder in
            # the old one's place.
            previous = settings, root
            settings, root = self._workspace.settings_version(), self._root_identity()
            if self._folders_changed or root != previous[1]:
                self._folders_changed = False
                self._observe()
                changed = True
            if changed or settings != previous[0]:
                self._report()
                time.sleep(_PAUSE_SECONDS)

    def _root_identity(self) -> Hashable:
        with suppress(OSError):
            return self._workspace.root.stat().st_ino
        return None

    def _observe(self) -> None:
        previous, root = self._observer, self._workspace.root.resolve()
        plan = plan_watches(root)
        native = self._started(Observer(), plan) if len(plan) <= _MAX_WATCHES else None
        self._observer = native or self._started(
            PollingObserverVFS(os.stat, _visible, polling_interval=_POLL_SECONDS), {root: True}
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


def _is_ignored(name: str) -> bool:
    return name.startswith(".") or name == "node_modules"


def _visible(folder: str | None) -> Iterator[os.DirEntry[str]]:
    with os.scandir(folder) as entries:
        for entry in entries:
            if not _is_ignored(entry.name) and not (entry.is_symlink() and entry.is_dir()):
                yield entry
