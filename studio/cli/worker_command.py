"""`mailstudio worker`: render and deliver queued emails."""

import logging
import signal
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import click

from renderers import Renderer
from renderers.helpers import import_helpers, search_last
from studio.cli.queue_command import opened_queue, queue_option
from studio.cli.transport_options import mail_type, transport_option
from studio.mail import parse_address
from studio.worker import Code
from studio.worker.assembly import QueueWorker
from studio.worker.core.attempt import Attempt, Templates
from studio.worker.core.policy import REMEDIES, Remedy, RetryPolicy
from studio.worker.core.settings import WorkerSettings
from studio.worker.jobs.audit import log
from studio.worker.jobs.job import QUEUE_NAME
from studio.worker.jobs.record import RETRYABLE
from studio.worker.reloading import Reloading

DEFAULTS = WorkerSettings()


@click.command("worker", context_settings={"show_default": True})
@click.argument("bundle", type=click.Path(exists=True, path_type=Path), required=False)
@queue_option
@transport_option(
    "transports",
    "MAILSTUDIO",
    "Such as smtps://user:password@host or postmark://TOKEN.",
    required=True,
)
@click.option(
    "--from",
    "sender",
    type=mail_type("address", parse_address),
    help="The sender, unless a job or email has one.",
)
@click.option(
    "--pages-url",
    metavar="URL",
    envvar="MAILSTUDIO_PAGES_URL",
    show_envvar=True,
    help="Where the recipient pages are served.",
)
@click.option("--helpers", metavar="MODULE:ATTR", help="The helpers that the templates use.")
@click.option("--allow-code", is_flag=True, help="Run the JavaScript templates in the bundle.")
@click.option(
    "--queues",
    metavar="A,B",
    help="Serve only these named queues, each before the next.  [default: all]",
)
@click.option(
    "--concurrency",
    type=click.IntRange(1, 256),
    default=DEFAULTS.concurrency,
    help="Emails in flight, each on a connection of its own.",
)
@click.option(
    "--rate",
    type=click.FloatRange(0),
    help="Sends per second to each transport, across all workers; 0 for no limit."
    "  [default: 14 for Amazon SES, 10 for Resend]",
)
@click.option("--burst", is_flag=True, help="Exit when no job is due or running.")
@click.option(
    "--max-attempts",
    type=click.IntRange(1),
    default=DEFAULTS.policy.max_attempts,
    help="Runs before a job that keeps being turned away fails.",
)
@click.option(
    "--retry-delay",
    type=click.FloatRange(0, 86400),
    default=DEFAULTS.policy.first_delay,
    help="Seconds before the first retry. Each one after waits twice as long.",
)
@click.option(
    "--lease",
    type=click.FloatRange(0.1, 3600),
    default=DEFAULTS.lease,
    help="Seconds before a dead worker's jobs go to another.",
)
@click.option("--quiet", "-q", is_flag=True, help="Log only what went wrong.")
def command(
    bundle: Path | None,
    url: str,
    transports: tuple[str, ...],
    sender: str | None,
    pages_url: str | None,
    helpers: str | None,
    allow_code: bool,
    queues: str | None,
    concurrency: int,
    rate: float | None,
    burst: bool,
    max_attempts: int,
    retry_delay: float,
    lease: float,
    quiet: bool,
) -> None:
    """Render queued emails from BUNDLE and deliver them.

    Jobs that carry their content need no bundle.

    A new bundle at the same path is picked up without a restart. SIGTERM or Ctrl-C finishes the
    emails in flight; a second one exits at once.
    """
    names = (queues or "").replace(",", " ").split()
    if not all(map(QUEUE_NAME.fullmatch, names)):
        raise click.UsageError("--queues takes names, such as urgent,default. A URL is --queue.")
    settings = WorkerSettings(
        queues=names,
        concurrency=concurrency,
        lease=lease,
        burst=burst,
        sender=sender,
        rate=rate,
        policy=RetryPolicy(max_attempts=max_attempts, first_delay=retry_delay),
    )
    templates = _templates(bundle, helpers, allow_code)
    tally = Tally()
    with opened_queue(url, must_exist=False, pages_url=pages_url) as queue, _logging(quiet):
        worker = QueueWorker(queue, templates, transports, settings, tally.add)
        routes = (
            f"{name} ({rate.per_second:g} a second)" if rate.per_second else name
            for name, rate in worker.courier.rates.items()
        )
        with _stopped_by_signals(worker):
            log.info("Delivering %s to %s.", bundle or "finished emails", ", then ".join(routes))
            worker.run()
        log.info("Stopped: %s.", tally)
    if worker.unrecorded:
        raise click.ClickException(
            f"The queue's store was down, so the outcome of {worker.unrecorded} emails was not"
            " recorded. Those that were handed over will end as delivery_unknown."
        )
    if burst and tally.in_trouble:
        raise click.exceptions.Exit(1)


def _templates(bundle: Path | None, helpers: str | None, allow_code: bool) -> Templates:
    search_last(Path.cwd())
    functions = import_helpers(helpers) if helpers else None
    if bundle is None:
        return lambda: None
    return Reloading(
        bundle, lambda path: Renderer(path, helpers=functions, allow_code=allow_code or None)
    )


class Tally:
    """What a worker's attempts came to."""

    #: A job with one of these waits, but for something that only the operator can give it.
    NEEDS_OPERATOR = (Code.SMTP_SETUP, *(code for code in Code if REMEDIES[code] is Remedy.HOLD))

    def __init__(self) -> None:
        #: The ids of the jobs whose last attempt failed, or met a resting transport.
        self.in_trouble: set[str] = set()
        self._counts: Counter[str] = Counter()

    def add(self, attempt: Attempt) -> None:
        record, error = attempt.record, attempt.error
        is_held_up = error and (error.is_circuit_open or error.code in self.NEEDS_OPERATOR)
        self._counts[record.trail[-1].kind] += 1
        if is_held_up or record.state in RETRYABLE:
            self.in_trouble.add(record.id)
        else:
            self.in_trouble.discard(record.id)

    def __str__(self) -> str:
        return ", ".join(f"{count} {kind}" for kind, count in self._counts.items()) or "no jobs run"


@contextmanager
def _logging(quiet: bool) -> Iterator[None]:
    handler = logging.StreamHandler()
    handler.setFormatter(logging.Formatter("%(asctime)s %(levelname)s %(message)s"))
    log.setLevel(logging.WARNING if quiet else logging.INFO)
    # Helpers may import an application that logs from the root too.
    log.propagate = False
    log.addHandler(handler)
    try:
        yield
    finally:
        log.removeHandler(handler)
        log.propagate = True


@contextmanager
def _stopped_by_signals(worker: QueueWorker) -> Iterator[None]:
    signals = (signal.SIGTERM, signal.SIGINT)

    def stop(*_: object) -> None:
        for number in signals:
            signal.signal(number, signal.SIG_DFL)
        worker.stop()

    before = [signal.signal(number, stop) for number in signals]
    try:
        yield
    finally:
        for number, handler in zip(signals, before, strict=True):
            signal.signal(number, handler)
