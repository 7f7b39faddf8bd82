"""What a claim and a search by recipient cost, by the number of jobs in a store.

Each length has a store of its own, and the stores take turns, so that noise falls on all alike.
"""

import argparse
import hashlib
import json
import random
import statistics
import tempfile
import time
from collections.abc import Callable, Collection, Iterator
from contextlib import ExitStack, closing, contextmanager
from functools import partial

from studio.worker import Event, Record, State
from studio.worker.drivers import Driver, open_driver
from studio.worker.jobs.record import pages
from tests.support import servers

BODY = json.dumps({"template": "receipt", "to": "ada@example.com"})
ROUNDS = 200
EMAILS_EACH = 5


@contextmanager
def empty_stores(kind: str, count: int) -> Iterator[list[Driver]]:
    with ExitStack() as stack:
        if kind == "sqlite":
            folder = stack.enter_context(tempfile.TemporaryDirectory())
            urls = [f"sqlite:///{folder}/{n}.db" for n in range(count)]
        elif kind == "redis":
            url = stack.enter_context(servers.redis()).url
            urls = [f"{url}/{n}?socket_timeout=60" for n in range(count)]
        elif kind == "mongodb":
            url = stack.enter_context(servers.mongodb()).url
            urls = [url.replace("/test?", f"/db{n}?timeoutMS=60000&") for n in range(count)]
        else:
            import psycopg

            url = stack.enter_context(servers.postgresql()).url
            with psycopg.connect(url, autocommit=True) as db:
                # The planner's statistics stay as old as they are just after a bulk enqueue.
                db.execute("ALTER SYSTEM SET autovacuum = off")
                db.execute("SELECT pg_reload_conf()")
                for n in range(count):
                    db.execute(f"CREATE DATABASE db{n}")
            urls = [f"{url.rpartition('/')[0]}/db{n}?connect_timeout=60" for n in range(count)]
        yield [stack.enter_context(closing(open_driver(url))) for url in urls]


def half_not_due(length: int) -> Iterator[Record]:
    """Those that are not due have the higher priorities."""
    now = time.time()
    for n in range(length):
        yield Record(f"{n:032x}", BODY, priority=n % 4, at=now + n % 4 // 2 * 86400)


def ten_tenants(length: int) -> Iterator[Record]:
    for n in range(length):
        yield Record(f"{n:032x}", BODY, at=time.time(), tenant=f"tenant-{n % 10}")


def behind_a_paused_tenant(length: int) -> Iterator[Record]:
    for n in range(length + ROUNDS):
        yield Record(f"{n:032x}", BODY, at=time.time(), tenant="paused" if n < length else "other")


def sent(length: int) -> Iterator[Record]:
    for n in range(length):
        job = Record(f"{n:032x}", BODY, recipients=(recipient(n % (length // EMAILS_EACH)),))
        yield job.finished(State.SENT, Event("sent", time.time()))


def recipient(number: int) -> str:
    return hashlib.sha256(b"%d" % number).hexdigest()[:32]


def claim_seconds(driver: Driver, length: int, skip: Collection[str] = ()) -> float:
    started = time.perf_counter()
    [lease] = driver.claim("default", 1, 30, skip)
    seconds = time.perf_counter() - started
    driver.write([lease.holding(lease.record.finished(State.SENT, Event("sent", time.time())))], 30)
    return seconds


def find_seconds(driver: Driver, length: int) -> float:
    wanted = recipient(random.randrange(length // EMAILS_EACH))
    started = time.perf_counter()
    assert len(list(driver.find([wanted]))) == EMAILS_EACH
    return time.perf_counter() - started


Case = tuple[str, Callable[[int], Iterator[Record]], Callable[[Driver, int], float]]
CASES: dict[str, Case] = {
    "claim": ("one claim, with half of the jobs not due", half_not_due, claim_seconds),
    "bulk": ("one claim, just after a bulk enqueue for ten tenants", ten_tenants, claim_seconds),
    "paused": (
        "one claim, behind a paused tenant",
        behind_a_paused_tenant,
        partial(claim_seconds, skip={"paused"}),
    ),
    "find": (f"finding a recipient's {EMAILS_EACH} emails", sent, find_seconds),
}


def table(kind: str, case: Case, longest: int) -> None:
    title, records, measure = case
    lengths = [length for length in (10**3, 10**4, 10**5, 10**6) if length <= longest]
    with empty_stores(kind, len(lengths)) as stores:
        drivers = dict(zip(lengths, stores, strict=True))
        for length, driver in drivers.items():
            # A worker was running while the store was empty.
            driver.add([])
            driver.claim("default", 1, 30)
            for page in pages(records(length)):
                driver.add(page)
        runs = [{n: measure(driver, n) for n, driver in drivers.items()} for _ in range(ROUNDS)]
    medians = {length: statistics.median(each[length] for each in runs) for length in lengths}
    print(f"| jobs in {kind} | {title} | against 1,000 |\n|--:|--:|--:|")
    for length, seconds in medians.items():
        print(f"| {length:,} | {seconds * 1e6:,.0f} µs | {seconds / medians[1000]:.2f}× |")
    print(flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("store", choices=["sqlite", "redis", "postgresql", "mongodb"])
    parser.add_argument("cases", nargs="+", choices=list(CASES))
    parser.add_argument("--longest", type=int, default=10**5, help="up to 1000000")
    options = parser.parse_args()
    for name in options.cases:
        table(options.store, CASES[name], options.longest)


if __name__ == "__main__":
    main()
