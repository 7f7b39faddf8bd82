"""Holds `fork` back while another thread is importing.

Engines and stages are imported on first use. A child that was forked in the middle of that inherits
the module's lock without the thread that would release it, and hangs on its own first render.
"""

import _imp
import os
from importlib import _bootstrap
from threading import get_ident
from time import monotonic, sleep

#: In seconds. An import may itself be waiting for the thread that forks.
_PATIENCE = 5


def _others_are_importing() -> bool:
    locks = [lock() for lock in tuple(_bootstrap._module_locks.values())]  # type: ignore[attr-defined]
    return any(lock and lock.owner not in (None, get_ident()) for lock in locks)


def _finish_imports() -> None:
    """Returns with the interpreter's import lock held, so that no other import can start."""
    deadline = monotonic() + _PATIENCE
    _imp.acquire_lock()
    while _others_are_importing() and monotonic() < deadline:
        _imp.release_lock()
        sleep(0.002)
        _imp.acquire_lock()


def guard_forks() -> None:
    if hasattr(os, "register_at_fork"):
        release = _imp.release_lock
        os.register_at_fork(before=_finish_imports, after_in_parent=release, after_in_child=release)
