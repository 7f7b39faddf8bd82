"""A worker for tests that are about something else, such as a store."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

from studio.worker.assembly import QueueWorker
from studio.worker.core.settings import WorkerSettings


def worker(queue, transport, renderer=None, **settings):
    """`transport` is a URL, a list of them, or an object such as an `Outbox`."""
    given = transport if isinstance(transport, list) else [transport]
    sources = [each if isinstance(each, str) else lambda each=each: each for each in given]
    return QueueWorker(queue, lambda: renderer, sources, WorkerSettings(**settings))


@contextmanager
def running(worker):
    with ThreadPoolExecutor(1) as pool:
        done = pool.submit(worker.run)
        try:
            yield worker
        finally:
            worker.stop()
            done.result()
