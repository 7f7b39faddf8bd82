"""What a test needs from the machine: skipped without it, except in CI, where that fails."""

import os
import shutil
from pathlib import Path

import pytest

REPOSITORY = Path(__file__).parents[2]
#: Set by `--quick`.
QUICK = False


def missing(reason):
    if os.environ.get("CI"):
        pytest.fail(reason)
    pytest.skip(reason, allow_module_level=True)


def shared(name):
    """A folder of public test data, kept beside the repository."""
    folder = REPOSITORY.parent / "shared" / name
    if not folder.is_dir():
        missing(f"needs the test data in ../shared/{name}")
    return folder


def program(*names):
    """The first of these programs that is on PATH."""
    found = not QUICK and next(filter(None, map(shutil.which, names)), None)
    return found or missing(f"needs {names[0]} on PATH")
