"""The worker to a provider's API against a loop over Anymail; the cost of events and pages.

The provider is a stand-in for Postmark, behind a proxy that adds 30 ms each way.
"""

import argparse
import os
import statistics
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from anymail.message import AnymailMessage
from django.core.mail import get_connection

from benchmarks.worker import STUDIO, WARM_UP, export_receipt, receipts, run, sqlite
from renderers import RenderedEmail, Renderer
from renderers.plugins import configure_django
from studio.recipient_pages import create_app
from studio.worker import MailQueue
from tests.support.providers import KEY, provider
from tests.support.proxy import delayed

DELAY = 0.03


def rate_at_provider(count: int, send: Callable[[int, str], None]) -> float:
    """Messages a second as the provider gets them, while `send` is given its URL."""
    arrivals: list[float] = []
    with provider("postmark") as api:
        api.script = lambda _: arrivals.append(time.perf_counter())
        with delayed(int(api.url.rstrip("/").rpartition(":")[2]), DELAY) as port:
            send(count, f"http://127.0.0.1:{port}/")
    assert len({each.recipients[0] for each in api.messages}) == len(arrivals) == count
    timed = arrivals[int(count * WARM_UP) :]
    return (len(timed) - 1) / (timed[-1] - timed[0])


def anymail_loop(email: RenderedEmail, count: int, url: str) -> None:
    """At its best: one open connection, and an email that is rendered already."""
    backend = "anymail.backends.postmark.EmailBackend"
    with get_connection(backend, server_token=KEY, api_url=url) as connection:
        for job in receipts(count):
            message = AnymailMessage(email.subject, email.text, email.sender, [job["to"]])
            message.attach_alternative(email.html, "text/html")
            connection.send_messages([message])


def worker(bundle: Path, count: int, url: str) -> None:
    with sqlite() as store:
        with MailQueue(store) as queue:
            queue.enqueue_many(receipts(count))
        transport = f"postmark://{KEY}?api_url={url}"
        run([*STUDIO, "worker", bundle, "--queue", store, "--burst", "--transport", transport])


def api_table() -> None:
    configure_django()
    with tempfile.TemporaryDirectory() as folder:
        bundle = export_receipt(Path(folder))
        email = Renderer(Path(folder, "emails")).render("receipt", next(receipts(1))["context"])
        loop = rate_at_provider(100, partial(anymail_loop, email))
        ours = rate_at_provider(1500, partial(worker, bundle))
    print("| to an API, 30 ms each way | messages a second | against the loop |\n|---|--:|--:|")
    for name, rate in {"a loop over Anymail": loop, "mailstudio worker, SQLite": ours}.items():
        print(f"| {name} | {rate:,.0f} | {rate / loop:.1f}× |")
    print()


def request_times(size: int) -> dict[str, float]:
    """With `size` jobs to one address in the store, and a tenth as many events in a batch."""
    email = RenderedEmail("Hi", None, "Hi", sender="shop@example.org")
    with sqlite() as url, MailQueue(url, id_secret="long", pages_url="https://x.test") as queue:
        queue.enqueue_many({"content": email, "to": "ada@example.com"} for _ in range(size))
        client = create_app(queue).test_client()

        def events(count: int, turn: int) -> dict[str, object]:
            event = {"event": "delivered", "email": "ada@example.com"}
            batch = [event | {"sg_message_id": f"{count}-{turn}-{n}"} for n in range(count)]
            return {"path": "/events/sendgrid", "method": "POST", "json": batch, "auth": ("a", "b")}

        def link(method: str, turn: int) -> dict[str, object]:
            address = f"c{turn}@example.com"
            return {"path": queue.links.unsubscribe_url(address, "news"), "method": method}

        def median_seconds(request: Callable[[int], dict[str, object]]) -> float:
            times = []
            for options in map(request, range(15)):
                started = time.perf_counter()
                assert client.open(**options).status_code == 200
                times.append(time.perf_counter() - started)
            return statistics.median(times)

        return {
            "one event": median_seconds(partial(events, 1)),
            "each event of a batch": median_seconds(partial(events, size // 10)) / (size // 10),
            "the unsubscribe page": median_seconds(partial(link, "GET")),
            "unsubscribing": median_seconds(partial(link, "POST")),
        }


def pages_table() -> None:
    os.environ["MAILSTUDIO_WEBHOOK_SECRET"] = "a:b"
    small, large = request_times(1000), request_times(10_000)
    print("| on SQLite | 1,000 jobs, batches of 100 | ten times both |\n|---|--:|--:|")
    for name, seconds in small.items():
        print(f"| {name} | {seconds * 1e6:,.0f} µs | {large[name] / seconds:.2f}× |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=["api", "pages"])
    only = parser.parse_args().only
    for name, table in {"api": api_table, "pages": pages_table}.items():
        if only in (None, name):
            table()
