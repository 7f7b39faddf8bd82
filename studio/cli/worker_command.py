"""`mailstudio worker`: render and deliver queued emails."""

import logging
import signal
import sys
import threading
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import click

from renderers import Renderer
from renderers.helpers import import_helpers
from studio.cli.queue_command import opened_queue, queue_option
from studio.mail import MailError, open_transport, parse_address
from studio.mail.rate import default_rate
from studio.worker import Code
from studio.worker.handler import Outcome
from studio.worker.job import QUEUE_NAME
from studio.worker.loop import Worker, WorkerSettings, log
from studio.worker.policy import RetryPolicy
from studio.worker.record import RETRYABLE
from studio.worker.reloading import Reloading

DEFAULTS = WorkerSettings()


@click.command("worker", context_settings={"show_default": True})
@click.argument("bundle", type=click.Path(exists=True, path_type=Path))
@queue_option
@click.option(
    "--smtp",
    metavar="URL",
    envvar="MAILSTUDIO_SMTP",
    show_envvar=True,
    required=True,
    help="smtp://user:password@host:587 or smtps://user:password@host:465.",
)
@click.option(
    "--from", "sender", metavar="ADDRESS", help="The sender, unless a job or email has one."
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
    help="Emails in flight, each on its own SMTP connection.",
)
@click.option(
    "--rate",
    type=click.FloatRange(0),
    help="Sends per second, across all workers; 0 for no limit."
    "  [default: 14 for Amazon SES, 2 for Resend]",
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
    bundle: Path,
    url: str,
    smtp: str,
    sender: str | None,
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
    """Render queued emails from BUNDLE and deliver them by SMTP.

    A new bundle at the same path is picked up without a restart. SIGTERM or Ctrl-C finishes the
    emails in flight; a second one exits at once.
    """
    try:
        server = open_transport(smtp).name
        if sender is not None:
            parse_address(sender)
    except MailError as error:
        raise click.UsageError(str(error)) from error
    names = (queues or "").replace(",", " ").split()
    if not all(map(QUEUE_NAME.fullmatch, names)):
        raise click.UsageError("--queues takes names, such as urgent,default. A URL is --queue.")
    settings = WorkerSettings(
        queues=names,
        concurrency=concurrency,
        lease=lease,
        burst=burst,
        sender=sender,
        rate=default_rate(server).per_second if rate is None else rate,
        server=server,
        policy=RetryPolicy(max_attempts=max_attempts, first_delay=retry_delay),
    )
    # A console script, unlike `python -m`, does not import from the working directory.
    sys.path.append(str(Path.cwd()))
    functions = import_helpers(helpers) if helpers else None
    renderer = Reloading(
        bundle, lambda path: Renderer(path, helpers=functions, allow_code=allow_code or None)
    )
    tally = Tally()
    with opened_queue(url) as queue, _logging(quiet):
        worker = Worker(queue, renderer, lambda: open_transport(smtp), settings, tally.add)
        with _stopped_by_signals(worker):
            pace = f", {settings.rate:g} a second" if settings.rate else ""
            log.info("Delivering %s to %s%s.", bundle, server, pace)
            worker.run()
        log.info("Stopped: %s.", tally)
    if burst and tally.went_wrong:
        raise click.exceptions.Exit(1)


class Tally:
    def __init__(self) -> None:
        self.went_wrong = False
        self._counts: Counter[str] = Counter()
        self._lock = threading.Lock()

    def add(self, outcome: Outcome) -> None:
        event = outcome.record.trail[-1]
        with self._lock:
            self._counts[event.kind] += 1
        if outcome.record.state in RETRYABLE or event.code == Code.SMTP_SETUP:
            self.went_wrong = True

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
def _stopped_by_signals(worker: Worker) -> Iterator[None]:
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
