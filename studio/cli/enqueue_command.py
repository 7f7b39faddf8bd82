"""`mailstudio enqueue`: add jobs from JSON Lines."""

import json
import os
import sys
from codecs import BOM_UTF8
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from io import BufferedIOBase
from itertools import count
from pathlib import Path

import click

from studio.cli.queue_command import fallback_option, json_option, opened_queue, queue_option
from studio.worker import (
    Enqueued,
    InvalidJobError,
    Job,
    MailQueue,
    QueueError,
    QueueUnavailableError,
)
from studio.worker.jobs.parts import check_size

READ_BYTES = 64 * 1024


@click.command("enqueue")
@click.argument("file", type=click.File("rb"), default="-")
@queue_option
@click.option(
    "--bundle",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="Refuse jobs whose email is not in this bundle, or lacks a variable.",
)
@fallback_option
@json_option
def command(
    file: BufferedIOBase, url: str, bundle: Path | None, fallback: str | None, as_json: bool
) -> None:
    """Add emails to a queue from FILE or standard input, one JSON object on each line.

    \b
    {"template": "welcome", "context": {"name": "Ada"}, "to": "ada@example.com"}

    Prints each job's id or, for a long file on a terminal, a progress bar.
    A line that is refused does not stop the others.
    """
    counts: Counter[str] = Counter()
    size = _size(file)
    has_bar = size > READ_BYTES and sys.stderr.isatty() and not (as_json and sys.stdout.isatty())
    with (
        opened_queue(url, must_exist=False, bundle=bundle, fallback=fallback) as queue,
        click.progressbar(
            length=size, label="Queueing", hidden=not has_bar, file=sys.stderr
        ) as bar,
    ):
        for line, result in _enqueue(queue, _arrivals(file, bar.update)):
            status = _status(result)
            counts[status] += 1
            if as_json:
                error = result.error and str(result.error)
                row = {"line": line, "result": status, "id": result.id, "error": error}
                click.echo(json.dumps(row))
            elif result.error:
                click.echo(f"Line {line}: {result.error}", err=True)
            elif not (has_bar and sys.stdout.isatty()):
                click.echo(result.id)
    summary = ", ".join(f"{total} {status}" for status, total in counts.items())
    click.echo(f"{summary or 'No jobs were given'}.", err=True)
    if counts["refused"]:
        raise click.exceptions.Exit(1)


def _size(file: BufferedIOBase) -> int:
    """0 for a pipe."""
    try:
        return os.fstat(file.fileno()).st_size if file.seekable() else 0
    except OSError:
        return 0


def _status(result: Enqueued) -> str:
    if result.error:
        return "refused"
    return "duplicate" if result.duplicate else "spooled" if result.spooled else "queued"


def _enqueue(queue: MailQueue, arrivals: Iterable[list[bytes]]) -> Iterator[tuple[int, Enqueued]]:
    numbers = count(1)
    for lines in arrivals:
        numbered = [(next(numbers), line.removeprefix(BOM_UTF8)) for line in lines]
        batch = [(number, _read(line)) for number, line in numbered if line.strip()]
        results = queue.enqueue_many(job for _, job in batch if isinstance(job, Job))
        each = iter(results)
        for number, job in batch:
            yield number, next(each) if isinstance(job, Job) else Enqueued(None, error=job)
        if any(isinstance(result.error, QueueUnavailableError) for result in results):
            raise click.ClickException(
                f"Stopped after line {numbered[-1][0]}, since the queue is unavailable."
            )


def _arrivals(file: BufferedIOBase, progress: Callable[[int], None]) -> Iterator[list[bytes]]:
    """The lines that each read completes, so that no job waits for a slow pipe's later ones."""
    unfinished: list[bytes] = []
    while chunk := file.read1(READ_BYTES):
        whole, newline, rest = chunk.rpartition(b"\n")
        if newline:
            yield b"".join([*unfinished, whole]).split(b"\n")
            unfinished.clear()
        unfinished.append(rest)
        progress(len(chunk))
    yield [b"".join(unfinished)]


def _read(line: bytes) -> Job | QueueError:
    try:
        check_size(len(line))
        return Job.from_json(json.loads(line.decode()))
    except QueueError as error:
        return error
    except UnicodeDecodeError:
        return InvalidJobError("This is not UTF-8. Save the file as UTF-8.")
    except (ValueError, RecursionError) as error:
        place = f" at column {error.pos + 1}" if isinstance(error, json.JSONDecodeError) else ""
        return InvalidJobError(f"This is not JSON{place}. Write each job on one line.")
