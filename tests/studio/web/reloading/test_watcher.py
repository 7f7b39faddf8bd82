import os
import shutil
import threading
from contextlib import contextmanager

import pytest

from studio.project.folder import Project
from studio.web.reloading.watcher import Watcher, plan_watches
from studio.web.reloading.workspace import Workspace


@contextmanager
def watching(folder):
    """Gives a function that writes a file, and tells whether a report came after that."""
    reported = threading.Condition()
    seen = set()

    def report():
        with reported:
            seen.update(name for _, _, names in os.walk(folder.path) for name in names)
            reported.notify_all()

    def notices(file):
        folder.write(file, "")
        with reported:
            return reported.wait_for(lambda: file.rpartition("/")[2] in seen, timeout=30)

    watcher = Watcher(Workspace(Project(folder.path)), report)
    watcher.start()
    try:
        yield notices
    finally:
        watcher.stop()


def test_a_plain_folder_takes_one_watch(folder):
    assert plan_watches(folder.path) == {folder.path: True}


def test_packages_and_hidden_folders_are_never_watched(folder):
    folder.write("orders/node_modules/left-pad/index.js", "")
    folder.write(".git/objects/a", "")
    assert plan_watches(folder.path) == {
        folder.path: False,
        folder / "orders": False,
        **{folder / name: True for name in ("layouts", "partials", "_locales")},
    }


@pytest.mark.parametrize("siblings", [0, 100], ids=["events", "polling"])
def test_new_folders_beside_packages_are_watched(folder, siblings):
    folder.write("node_modules/left-pad/index.js", "")
    for number in range(siblings):
        folder.write(f"email-{number}/body.html", "")
    with watching(folder) as notices:
        assert notices("new/deep/first")
        assert notices("new/deep/second")


def test_a_root_that_is_replaced_is_watched_again(folder):
    with watching(folder) as notices:
        shutil.rmtree(folder.path)
        assert notices("first")
        assert notices("second")


def test_a_new_folder_is_watched_though_no_event_tells_of_it(folder, monkeypatch):
    """As on macOS, where a watch that does not recurse drops the events of the folders in it."""
    folder.write("node_modules/left-pad/index.js", "")
    deliver = Watcher.on_any_event
    monkeypatch.setattr(Watcher, "on_any_event", lambda w, e: e.is_directory or deliver(w, e))
    with watching(folder) as notices:
        assert notices("new/first")
        assert notices("new/second")
