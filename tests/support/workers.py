"""A worker for tests that are about something else, such as a store."""

from studio.mail import open_transport
from studio.worker.loop import Worker, WorkerSettings


def worker(queue, transport, renderer=None, **settings):
    """`transport` is a URL, or an object such as an `Outbox`."""

    def connect():
        return open_transport(transport) if isinstance(transport, str) else transport

    return Worker(queue, lambda: renderer, connect, WorkerSettings(**settings))
