"""Sharing a large folder's emails out among processes."""

import os
import pickle
import sys
from collections.abc import Callable, Iterator, Sequence

from studio.check.checker import Checker
from studio.check.running.email_check import EmailResult

#: A process has to start and compile the layouts, which takes as long as checking about this many.
EMAILS_PER_PROCESS = 40
_BATCH = 8


def processes_for(emails: int) -> int:
    usable = getattr(os, "sched_getaffinity", None)
    cores = len(usable(0)) if usable else os.cpu_count() or 1
    return max(1, min(cores, 8, emails // EMAILS_PER_PROCESS))


def can_share(project: object) -> bool:
    """A project that holds a running application cannot be sent to another process."""
    try:
        pickle.dumps(project)
    except (pickle.PicklingError, TypeError, AttributeError):
        return False
    return True


def check_in_parallel(
    open_checker: Callable[[], Checker], names: Sequence[str], processes: int
) -> Iterator[EmailResult]:
    """In the order of `names`. Each process calls `open_checker`, which must be picklable."""
    from concurrent.futures import ProcessPoolExecutor
    from multiprocessing import get_context

    batches = [names[start : start + _BATCH] for start in range(0, len(names), _BATCH)]
    # Not forked: helpers may have started threads, and Windows cannot.
    pool = ProcessPoolExecutor(processes, get_context("spawn"), _start, (open_checker,))
    try:
        for results in pool.map(_check_all, batches):
            yield from results
    finally:
        pool.shutdown(cancel_futures=True)


_checker: Checker


def _start(open_checker: Callable[[], Checker]) -> None:
    global _checker
    sys.stdout = sys.stderr  # The report is the parent's to print, whatever helpers have to say.
    _checker = open_checker()


def _check_all(names: Sequence[str]) -> list[EmailResult]:
    return list(_checker.check_each(names))
