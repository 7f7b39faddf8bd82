"""`mailstudio queue`: look into a queue, and retry or cancel its jobs."""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from itertools import chain
from pathlib import Path
from typing import Any

import click

from studio.worker import (
    Code,
    Event,
    JobStateError,
    MailQueue,
    QueueConfigError,
    QueueError,
    Record,
    State,
    generate_key,
)
from studio.worker.queue import why_not_retry
from studio.worker.store import DEFAULT_URL

Row = Mapping[str, Any]

queue_option = click.option(
    "--queue",
    "url",
    metavar="URL",
    envvar="MAILSTUDIO_QUEUE",
    help="Where the queue is.",
    show_envvar=True,
    show_default=True,
    default=DEFAULT_URL,
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")


def job_arguments(function: Callable[..., None]) -> Callable[..., None]:
    function = click.option("--tenant", help="The tenant that --key belongs to.")(function)
    function = click.option("--key", help="Name a job by its key instead of its id.")(function)
    return click.argument("ids", nargs=-1)(function)


@contextmanager
def opened_queue(url: str, bundle: Path | None = None) -> Iterator[MailQueue]:
    try:
        with MailQueue(url, bundle=bundle) as queue:
            yield queue
    except QueueConfigError as error:
        raise click.UsageError(str(error)) from error
    except QueueError as error:
        raise click.ClickException(str(error)) from error


@click.group("queue")
def command() -> None:
    """Inspect and repair a queue."""


@command.command()
@queue_option
@json_option
def stats(url: str, as_json: bool) -> None:
    """Count the jobs in each state."""
    with opened_queue(url) as queue:
        queues = queue.stats()
    if as_json:
        total = {state: sum(counts[state] for counts in queues.values()) for state in State}
        click.echo(json.dumps({**total, "queues": queues}, indent=2))
    else:
        rows = [{"queue": name, **counts} for name, counts in queues.items()]
        _print_table(rows, "The queue is empty.")


@command.command()
@queue_option
@json_option
def failed(url: str, as_json: bool) -> None:
    """List the jobs that failed, and those whose delivery is unknown."""
    with opened_queue(url) as queue:
        _print(map(_failure_row, queue.failed()), as_json, "No job has failed.")


@command.command()
@job_arguments
@click.option("--all", "everything", is_flag=True, help="Every failed job that can be retried.")
@click.option(
    "--code",
    metavar="CODE",
    type=click.Choice([code.value for code in Code], case_sensitive=False),
    help="With --all: only the jobs that ended with this error code.",
)
@click.option("--unknown", is_flag=True, help="Also jobs that may have been delivered already.")
@queue_option
@json_option
def retry(
    ids: Sequence[str],
    key: str | None,
    tenant: str | None,
    everything: bool,
    code: str | None,
    unknown: bool,
    url: str,
    as_json: bool,
) -> None:
    """Queue failed jobs again, with fresh attempts."""
    if everything == bool(ids or key) or (code and not everything):
        raise click.UsageError("Give either job ids or --key, or else --all with any --code.")
    with opened_queue(url) as queue:
        chosen = _named(queue, ids, key, tenant) or [
            record.id
            for record in queue.failed()
            if not why_not_retry(record, unknown) and code in (None, record.trail[-1].code)
        ]
        _apply(lambda job_id: queue.retry(job_id, unknown=unknown), chosen, "queued", as_json)


@command.command()
@job_arguments
@queue_option
@json_option
def cancel(
    ids: Sequence[str], key: str | None, tenant: str | None, url: str, as_json: bool
) -> None:
    """Drop jobs that are waiting or have failed."""
    if not (ids or key):
        raise click.UsageError("Give job ids, or --key.")
    with opened_queue(url) as queue:
        _apply(queue.cancel, _named(queue, ids, key, tenant), "cancelled", as_json)


@command.command()
@job_arguments
@queue_option
@json_option
def audit(ids: Sequence[str], key: str | None, tenant: str | None, url: str, as_json: bool) -> None:
    """Show what happened to some jobs, or to every job."""
    with opened_queue(url) as queue:
        named = [queue.get(job_id) for job_id in _named(queue, ids, key, tenant)]
        records = named or chain.from_iterable(map(queue.driver.records, State))
        rows = (_event_row(record, event, as_json) for record in records for event in record.trail)
        _print(rows, as_json, "The queue is empty.")


@command.command()
@queue_option
@json_option
def ping(url: str, as_json: bool) -> None:
    """Exit with 0 if the queue's store answers."""
    with opened_queue(url) as queue:
        queue.ping()
    click.echo('{"ok": true}' if as_json else "ok")


@command.command()
def keygen() -> None:
    """Print a new key for MAILSTUDIO_KEYS."""
    click.echo(generate_key())


def _named(queue: MailQueue, ids: Sequence[str], key: str | None, tenant: str | None) -> list[str]:
    if tenant and not key:
        raise click.UsageError("--tenant goes with --key.")
    return [*ids, queue.job_id(key, tenant=tenant)] if key else list(ids)


def _apply(action: Callable[[str], None], ids: Sequence[str], done: str, as_json: bool) -> None:
    rows: list[Row] = []
    for job_id in ids:
        try:
            action(job_id)
            rows.append({"id": job_id, "result": done})
        except JobStateError as error:
            rows.append({"id": job_id, "result": "refused", "error": str(error)})
    _print(rows, as_json, "No job matches.")
    if any("error" in row for row in rows):
        raise click.exceptions.Exit(1)


def _failure_row(record: Record) -> Row:
    event = record.trail[-1]
    return {
        "id": record.id,
        "at": _timestamp(record.at),
        "state": record.state,
        "queue": record.queue,
        "tenant": record.tenant,
        "template": record.template,
        "attempts": record.attempts,
        "code": event.code,
        "detail": event.detail,
    }


def _event_row(record: Record, event: Event, in_full: bool) -> Row:
    row = {
        "id": record.id,
        "at": _timestamp(event.at),
        "event": event.kind,
        "bundle": event.bundle and event.bundle[:12],
        "code": event.code or None,
        "detail": event.detail or None,
    }
    return row | {"bundle": event.bundle, "message_id": record.message_id} if in_full else row


def _timestamp(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).isoformat(timespec="seconds").replace("+00:00", "Z")


def _print(rows: Iterable[Row], as_json: bool, when_empty: str) -> None:
    if not as_json:
        _print_table(list(rows), when_empty)
        return
    # Row by row, since the audit of a whole queue can be long.
    click.echo("[", nl=False)
    for index, row in enumerate(rows):
        click.echo(f"{',' if index else ''}\n  {json.dumps(row)}", nl=False)
    click.echo("\n]")


def _print_table(rows: Sequence[Row], when_empty: str) -> None:
    """Plain columns that are never wrapped or cut, so that ids can be copied and piped."""
    if not rows:
        click.echo(when_empty)
        return
    columns = dict.fromkeys(chain.from_iterable(rows))
    names = [name for name in columns if any(row.get(name) is not None for row in rows)]
    cells = [["" if row.get(name) is None else str(row[name]) for name in names] for row in rows]
    widths = [max(map(len, column)) for column in zip(names, *cells, strict=True)]
    for line in [names, *cells]:
        text = "  ".join(map(str.ljust, line, widths)).rstrip()
        click.secho(text, bold=line is names)
