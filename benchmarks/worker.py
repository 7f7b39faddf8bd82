"""The worker against Node's email-templates, nodemailer and BullMQ.

It needs Node, redis-server and PostgreSQL, and installs the Node packages on its first run.
"""

import argparse
import email
import email.policy
import json
import os
import random
import shutil
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from functools import partial
from pathlib import Path

from benchmarks.npm import install_peers
from studio.worker import MailQueue, generate_key
from tests.support import servers

PEERS = Path(__file__).parent / "worker_peers"
STUDIO = [sys.executable, "-m", "studio"]
#: The share of each run that is not timed, so that both sides are warm.
WARM_UP = 0.3
NODE_ENV = os.environ | {"NODE_ENV": "production"}

Command = Sequence[object]
#: Gives the URL of an empty queue.
Store = Callable[[], AbstractContextManager[str]]
#: By name: measures a rate.
Senders = dict[str, Callable[[], float]]


def receipts(count: int) -> Iterator[dict[str, object]]:
    """With one to eight lines, and different values in each."""
    draw = random.Random(1).randint
    for number in range(count):
        items = [
            {
                "title": f"Notebook & pen no. {draw(1, 999)}",
                "detail": f"{draw(40, 200)} pages, ruled",
                "quantity": draw(1, 5),
                "amount": f"£{draw(100, 9999) / 100:.2f}",
            }
            for _ in range(draw(1, 8))
        ]
        context = {
            "name": f"Customer {number}",
            "number": f"A-{number}",
            "items": items,
            "discount": f"-£{draw(1, 9)}.00" if draw(0, 3) == 0 else None,
            "total": f"£{draw(1000, 99999) / 100:.2f}",
            "street": f"{draw(1, 200)} Mill Lane",
            "card": str(draw(1000, 9999)),
            "url": f"https://example.com/orders/{number}?from=receipt&t={draw(0, 10**9)}",
        }
        yield {"template": "receipt", "context": context, "to": f"c{number}@example.com"}


@contextmanager
def jobs_file(count: int) -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "jobs.jsonl")
        file.write_text("\n".join(map(json.dumps, receipts(count))))
        yield file


def export_receipt(folder: Path) -> Path:
    emails = folder / "emails"
    emails.mkdir()
    shutil.copy(PEERS / "emails/receipt/html.hbs", emails / "receipt.html.hbs")
    (emails / "receipt.subject.hbs").write_text("Receipt {{number}}")
    (emails / "mailstudio.toml").write_text('from = "Acme <orders@example.com>"')
    run([*STUDIO, "export", emails, "-o", folder / "mail.bundle"])
    return folder / "mail.bundle"


def run(command: Command) -> None:
    subprocess.run(list(map(str, command)), check=True, capture_output=True)


def rate_at_sink(
    count: int,
    senders: Callable[[int], list[Command]],
    env: dict[str, str],
    *,
    bare: bool = False,
    delay: int = 0,
) -> float:
    """Messages a second while the commands for the sink's port run side by side.

    With `delay`, that port is a proxy's, which holds all data for so many milliseconds each way.
    """
    command = ["node", str(PEERS / "sink.js"), *map(str, (int(count * WARM_UP), count, delay))]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as sink:
        try:
            assert sink.stdout
            processes = [
                subprocess.Popen(list(map(str, sender)), env=env, stderr=subprocess.DEVNULL)
                for sender in senders(int(sink.stdout.readline()))
            ]
            if {process.wait() for process in processes} != {0}:
                sys.exit(f"A sender failed: {processes[0].args!r}")
            result = json.loads(sink.stdout.readline())
        finally:
            sink.kill()
    assert result["recipients"] == count
    if not bare:
        check_receipt(result["last"])
    return float(result["rate"])


def check_receipt(raw: str) -> None:
    message = email.message_from_string(raw, policy=email.policy.default)
    text, html = (part.get_content() for part in message.iter_parts())
    number = message["Subject"].removeprefix("Receipt ")
    assert number in text and number in html
    assert "style=" in html.partition("<h1")[2].partition(">")[0], "the CSS was not inlined"


@contextmanager
def sqlite() -> Iterator[str]:
    with tempfile.TemporaryDirectory() as folder:
        yield f"sqlite:///{folder}/mail.db"


@contextmanager
def served(kind: str, *options: str) -> Iterator[str]:
    with getattr(servers, kind)(*options) as server:
        yield server.url


def worker_rate(
    bundle: Path,
    count: int,
    store: Store,
    *options: str,
    processes: int = 1,
    keys: str = "",
    delay: int = 0,
) -> float:
    with store() as url:
        with MailQueue(url, keys=keys) as queue:
            queue.enqueue_many(receipts(count))
        worker = [*STUDIO, "worker", bundle, "--queue", url, "--burst", *options, "--smtp"]
        return rate_at_sink(
            count,
            lambda port: [[*worker, f"smtp://127.0.0.1:{port}"]] * processes,
            os.environ | {"MAILSTUDIO_KEYS": keys},
            delay=delay,
        )


def node_rate(count: int, connections: int, *, bare: bool = False, delay: int = 0) -> float:
    with jobs_file(count) as file:
        send = ["node", PEERS / "send.js", file]
        return rate_at_sink(
            count,
            lambda port: [[*send, port, connections, *(["bare"] if bare else [])]],
            NODE_ENV,
            bare=bare,
            delay=delay,
        )


def bullmq_rate(count: int, store: Store, connections: int, processes: int = 1) -> float:
    with store() as url, jobs_file(count) as file:
        run(["node", PEERS / "bullmq.js", "add", url, file])
        work = ["node", PEERS / "bullmq.js", "work", url]
        return rate_at_sink(count, lambda port: [[*work, port, connections]] * processes, NODE_ENV)


def compare(title: str, peers: Senders, others: Senders, rounds: int) -> None:
    """A table of rates, each against the fastest of `peers`."""
    senders = peers | others
    runs = [{name: measure() for name, measure in senders.items()} for _ in range(rounds)]
    rates = {name: statistics.median(each[name] for each in runs) for name in senders}
    best_peer = max(rates[name] for name in peers)
    print(f"| {title} | messages a second | against Node |\n|---|--:|--:|")
    for name, rate in rates.items():
        print(f"| {name} | {rate:,.0f} | {rate / best_peer:.1f}× |")
    print(flush=True)


def sqlite_table(bundle: Path, count: int, rounds: int) -> None:
    ours = partial(worker_rate, bundle, count * 2, sqlite)
    node = "email-templates + nodemailer, no queue"
    peers: Senders = {f"{node}, {n} connections": partial(node_rate, count, n) for n in (8, 32)}
    others: Senders = {
        f"{node}, no CSS inlining or text part": partial(node_rate, count, 8, bare=True),
        "mailstudio worker, SQLite": ours,
        "mailstudio worker, SQLite, 32 connections": partial(ours, "--concurrency=32"),
        "mailstudio worker, SQLite, sealed jobs": partial(ours, keys=generate_key()),
        "mailstudio worker, SQLite, two processes": partial(ours, processes=2),
    }
    compare("one machine", peers, others, rounds)


def distant_table(bundle: Path, count: int, rounds: int) -> None:
    """Each side with the connections that it has by default, which for nodemailer's pool is 5."""
    peers: Senders = {
        "email-templates + nodemailer, no queue": partial(node_rate, count // 10, 5, delay=30)
    }
    ours: Senders = {
        "mailstudio worker, SQLite": partial(worker_rate, bundle, count // 4, sqlite, delay=30)
    }
    compare("through a proxy that adds 30 ms each way", peers, ours, rounds)


def bullmq_tables(bundle: Path, count: int, rounds: int) -> None:
    # As durable as docs/queue-drivers.md asks, for both sides.
    redis = partial(served, "redis", "--appendfsync", "always")
    stores: dict[str, Store] = {
        "Redis": redis,
        "PostgreSQL": partial(served, "postgresql"),
    }
    node = "BullMQ + email-templates + nodemailer, Redis"
    for title, processes, lanes in ("one process", 1, (8, 32)), ("two processes", 2, (8,)):
        # Each process of Node's needs as long to warm up.
        peers: Senders = {
            f"{node}, {n} connections": partial(bullmq_rate, count * processes, redis, n, processes)
            for n in lanes
        }
        ours: Senders = {
            f"mailstudio worker, {name}": partial(
                worker_rate, bundle, count * 2, store, processes=processes
            )
            for name, store in stores.items()
        }
        compare(title, peers, ours, rounds)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=["sqlite", "bullmq", "distant"])
    parser.add_argument("--messages", type=int, default=2000, help="per process of Node")
    parser.add_argument("--rounds", type=int, default=1, help="to take the median of")
    options = parser.parse_args()
    install_peers(PEERS, PEERS / "node_modules/bullmq")
    with tempfile.TemporaryDirectory() as folder:
        bundle = export_receipt(Path(folder))
        tables = {"sqlite": sqlite_table, "bullmq": bullmq_tables, "distant": distant_table}
        for name, table in tables.items():
            if options.only in (None, name):
                table(bundle, options.messages, options.rounds)


if __name__ == "__main__":
    main()
