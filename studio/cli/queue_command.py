"""`mailstudio queue`: look into a queue, and control what it sends."""

import json
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import asdict
from itertools import chain
from pathlib import Path
from typing import Any, BinaryIO

import click

from studio.cli import job_report
from studio.cli.job_report import Row, event_row, failure_row, print_rows, print_table
from studio.mail import Address, MailError, parse_address
from studio.worker import (
    Code,
    InvalidJobError,
    JobStateError,
    MailQueue,
    QueueConfigError,
    QueueError,
    Scope,
    State,
    generate_key,
)
from studio.worker.features.address_file import read_addresses
from studio.worker.features.retrying import why_not_retry
from studio.worker.jobs.job import QUEUE_NAME
from studio.worker.store import DEFAULT_URL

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
name_option = click.option("--name", metavar="QUEUE", help="Only this named queue, such as bulk.")
fallback_option = click.option(
    "--fallback",
    metavar="URL",
    envvar="MAILSTUDIO_FALLBACK",
    show_envvar=True,
    help="The SQLite file that takes jobs while the queue's store is down.",
)


def common_options(function: Callable[..., None]) -> Callable[..., None]:
    return queue_option(json_option(function))


def address_arguments(function: Callable[..., None]) -> Callable[..., None]:
    column = click.option("--column", help="The heading or number of the column to read.")
    file = click.option("--csv", "file", type=click.File("rb"), help="A CSV file of addresses.")
    return click.argument("addresses", nargs=-1)(file(column(function)))


def job_arguments(function: Callable[..., None]) -> Callable[..., None]:
    function = click.option("--tenant", help="The tenant that --key belongs to.")(function)
    function = click.option("--key", help="Name a job by its key instead of its id.")(function)
    return click.argument("ids", nargs=-1)(function)


def scope_options(function: Callable[..., None]) -> Callable[..., None]:
    function = click.option("--tenant", help="Only this tenant's jobs.")(function)
    return name_option(function)


@contextmanager
def opened_queue(url: str, *, must_exist: bool = True, **options: Any) -> Iterator[MailQueue]:
    """With `must_exist`, a SQLite file that is not there is an error, and is not created."""
    if QUEUE_NAME.fullmatch(url) and "." not in url:
        raise click.UsageError(
            "--queue takes a URL, such as sqlite:///mail.db. For a named queue, see --help."
        )
    try:
        with MailQueue(url, **options) as queue:
            if must_exist:
                queue.driver.queues()
            # With no secret, the commands that need none still work.
            if must_exist and queue.keyring.has_id_secret:
                queue.identity.verify()
            yield queue
    except (QueueConfigError, InvalidJobError) as error:
        raise click.UsageError(str(error)) from error
    except QueueError as error:
        raise click.ClickException(str(error)) from error


@click.group("queue")
def command() -> None:
    """Inspect, pause and repair a queue."""


@command.command()
@fallback_option
@common_options
def stats(fallback: str | None, url: str, as_json: bool) -> None:
    """Count the jobs in each state, and say how long they wait and what is paused or resting."""
    # First, since the store may be down.
    if (spooled := _spooled(fallback)) and not as_json:
        click.echo(f"Spooled: {spooled} in {fallback}, not in the queue yet.")
    with opened_queue(url) as queue:
        queues, pauses, resting = queue.stats(), queue.paused(), queue.resting()
        waits = dict.fromkeys(queues, 0.0) | queue.waits()
    if as_json:
        total = {str(state): sum(counts[state] for counts in queues.values()) for state in State}
        report = {
            **total,
            "spooled": spooled,
            "queues": queues,
            "oldest_due_seconds": {name: round(wait, 3) for name, wait in waits.items()},
            "paused": list(map(asdict, pauses)),
            "resting": list(map(asdict, resting)),
        }
        click.echo(json.dumps(report, indent=2))
        return
    rows = [
        {"queue": name, **counts, "oldest_due": f"{waits[name]:.0f}s" if waits[name] else "-"}
        for name, counts in queues.items()
    ]
    print_table(rows, "The queue is empty.")
    for line in [*(f"Paused: {scope}." for scope in pauses), *resting]:
        click.echo(line)


@command.command()
@job_arguments
@click.option(
    "--render",
    "templates",
    metavar="BUNDLE",
    type=click.Path(exists=True, path_type=Path),
    help="Render it again from this bundle or folder, and print the email or the whole error.",
)
@click.option("--helpers", metavar="MODULE:ATTR", help="The helpers that the templates use.")
@click.option("--allow-code", is_flag=True, help="Run the JavaScript templates in the bundle.")
@common_options
def show(
    ids: Sequence[str],
    key: str | None,
    tenant: str | None,
    templates: Path | None,
    helpers: str | None,
    allow_code: bool,
    url: str,
    as_json: bool,
) -> None:
    """Print one job with its recipients and context, which are personal data."""
    with opened_queue(url) as queue:
        if len(named := _named(queue, ids, key, tenant)) != 1:
            raise click.UsageError("Give one job's id, or --key.")
        report = job_report.describe(queue, named[0])
        if templates:
            report |= job_report.render(queue.job(named[0]), templates, helpers, allow_code)
    if as_json:
        click.echo(json.dumps(report, indent=2))
    else:
        job_report.print_report(report)
    if "error" in report:
        raise click.exceptions.Exit(1)


@command.command()
@click.argument("address")
@click.option("--tenant", help="Only this tenant's emails.")
@common_options
def find(address: str, tenant: str | None, url: str, as_json: bool) -> None:
    """List one person's emails, newest first, and say if the address is suppressed."""
    with opened_queue(url) as queue:
        emails, suppressions = queue.find(address, tenant), queue.find_suppressions(address, tenant)
    job_report.print_found(emails, suppressions, as_json)


@command.command()
@common_options
def failed(url: str, as_json: bool) -> None:
    """List the jobs that failed, and those whose delivery is unknown."""
    with opened_queue(url) as queue:
        print_rows(map(failure_row, queue.failed()), as_json, "No job has failed.")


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
@common_options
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
        queued: set[str] = set()

        def retry_once(job_id: str) -> None:
            # One that came back with its digest may have failed again by now.
            if job_id not in queued:
                queued.update(queue.retry(job_id, unknown=unknown))

        _apply(retry_once, chosen, "queued", as_json)


@command.command()
@job_arguments
@click.option("--all", "everything", is_flag=True, help="Every unsent job of --name or --tenant.")
@name_option
@common_options
def cancel(
    ids: Sequence[str],
    key: str | None,
    tenant: str | None,
    everything: bool,
    name: str | None,
    url: str,
    as_json: bool,
) -> None:
    """Drop jobs that are waiting or have failed."""
    if everything == bool(ids or key) or (not (name or tenant) if everything else name):
        raise click.UsageError("Give job ids or --key, or else --all with --name or --tenant.")
    with opened_queue(url) as queue:
        if everything:
            count = queue.cancel_all(queue=name, tenant=tenant)
            _say({"cancelled": count}, as_json, f"Cancelled {count} of {Scope(name, tenant)}.")
        else:
            _apply(queue.cancel, _named(queue, ids, key, tenant), "cancelled", as_json)


@command.command()
@scope_options
@common_options
def pause(name: str | None, tenant: str | None, url: str, as_json: bool) -> None:
    """Hold the jobs of a named queue or a tenant, or all mail, until `resume`."""
    with opened_queue(url) as queue:
        queue.pause(queue=name, tenant=tenant)
        _say_paused(queue, as_json)


@command.command()
@scope_options
@common_options
def resume(name: str | None, tenant: str | None, url: str, as_json: bool) -> None:
    """End the pause that was made with the same options."""
    with opened_queue(url) as queue:
        is_mistaken = not queue.resume(queue=name, tenant=tenant) and queue.paused()
        _say_paused(queue, as_json)
    if is_mistaken:
        raise click.ClickException(
            f"No pause is of {Scope(name, tenant)}. Give the options that `pause` was given."
        )


@command.command()
@address_arguments
@click.option("--reason", default="", help="A word for the audit, such as bounce.")
@scope_options
@common_options
def suppress(
    addresses: Sequence[str],
    file: BinaryIO | None,
    column: str | None,
    reason: str,
    name: str | None,
    tenant: str | None,
    url: str,
    as_json: bool,
) -> None:
    """Send these addresses no more mail, or none from one named queue or tenant."""
    with opened_queue(url) as queue, _addresses(addresses, file, column) as valid:
        scope, hashes = Scope(name, tenant), set(map(queue.suppressions.hash, valid))
        queue.suppressions.add(hashes, name, tenant, reason)
        _say({"suppressed": len(hashes)}, as_json, f"Suppressed {len(hashes)} for {scope}.")


@command.command()
@address_arguments
@click.option("--all", "everything", is_flag=True, help="Empty the whole suppression list.")
@scope_options
@common_options
def unsuppress(
    addresses: Sequence[str],
    file: BinaryIO | None,
    column: str | None,
    everything: bool,
    name: str | None,
    tenant: str | None,
    url: str,
    as_json: bool,
) -> None:
    """Undo the `suppress` that had the same --name and --tenant."""
    if everything and (addresses or file or name or tenant):
        raise click.UsageError("--all takes no addresses, --name or --tenant.")
    with opened_queue(url) as queue, ExitStack() as stack:
        if everything:
            count = queue.suppressions.clear()
        else:
            valid = stack.enter_context(_addresses(addresses, file, column))
            count = sum(queue.unsuppress(address, name, tenant=tenant) for address in valid)
        _say({"unsuppressed": count}, as_json, f"Unsuppressed {count} for {Scope(name, tenant)}.")


@command.command()
@fallback_option
@common_options
def flush(fallback: str | None, url: str, as_json: bool) -> None:
    """Move the jobs in a fallback spool to the queue."""
    if not fallback:
        raise click.UsageError("Give the spool's URL with --fallback.")
    with opened_queue(fallback), opened_queue(url, fallback=fallback) as queue:
        counts = queue.flush()
    _say(counts, as_json, "{forwarded} forwarded, {refused} refused.".format(**counts))
    if counts["refused"]:
        raise click.ClickException(f"To see why: mailstudio queue failed --queue {fallback}")


@command.command()
@job_arguments
@common_options
def audit(ids: Sequence[str], key: str | None, tenant: str | None, url: str, as_json: bool) -> None:
    """Show what happened to some jobs, or to every job."""
    with opened_queue(url) as queue:
        named = [queue.get(job_id) for job_id in _named(queue, ids, key, tenant)]
        records = named or chain.from_iterable(map(queue.driver.records, State))
        rows = (
            event_row(record, event, as_json) for record in records for event in queue.trail(record)
        )
        print_rows(rows, as_json, "The queue is empty.")


@command.command()
@click.option(
    "--max-wait",
    metavar="SECONDS",
    type=click.FloatRange(0),
    help="Also exit with 1 if a due job has waited longer. Paused mail does not count.",
)
@common_options
def ping(max_wait: float | None, url: str, as_json: bool) -> None:
    """Exit with 0 if the queue's store answers."""
    with opened_queue(url) as queue:
        queue.ping(max_wait)
    click.echo('{"ok": true}' if as_json else "ok")


@command.command()
def keygen() -> None:
    """Print a new key for MAILSTUDIO_KEYS."""
    click.echo(generate_key())


@command.command("change-secret")
@click.option(
    "--forget",
    is_flag=True,
    help="Do without the old secret. Its suppressions and the links in sent emails stop working.",
)
@queue_option
def change_secret(forget: bool, url: str) -> None:
    """Make MAILSTUDIO_ID_SECRET the queue's secret.

    The old one is read from MAILSTUDIO_OLD_ID_SECRET, or asked for.
    """
    old = None if forget else os.environ.get("MAILSTUDIO_OLD_ID_SECRET")
    if old is None and not forget:
        old = click.prompt("The old secret, if any", "", hide_input=True, show_default=False)
    with opened_queue(url, must_exist=False) as queue:
        queue.driver.queues()
        queue.change_secret(old)
    click.echo("Changed. Restart the application, the workers and the pages with the new secret.")


def _spooled(fallback: str | None) -> int:
    if not fallback:
        return 0
    with opened_queue(fallback, must_exist=False) as spool:
        return sum(counts[State.WAITING] for counts in spool.stats().values())


def _named(queue: MailQueue, ids: Sequence[str], key: str | None, tenant: str | None) -> list[str]:
    if tenant and not key:
        raise click.UsageError("--tenant goes with --key.")
    if key:
        queue.identity.verify()
    return [*ids, queue.job_id(key, tenant=tenant)] if key else list(ids)


def _apply(action: Callable[[str], None], ids: Sequence[str], done: str, as_json: bool) -> None:
    rows: list[Row] = []
    for job_id in ids:
        try:
            action(job_id)
            rows.append({"id": job_id, "result": done})
        except JobStateError as error:
            rows.append({"id": job_id, "result": "refused", "error": str(error)})
    print_rows(rows, as_json, "No job matches.")
    if any("error" in row for row in rows):
        raise click.exceptions.Exit(1)


@contextmanager
def _addresses(
    given: Sequence[str], file: BinaryIO | None, column: str | None
) -> Iterator[list[Address]]:
    """The valid ones. The others are reported, and make the command fail once it is done."""
    if not (given or file):
        raise click.UsageError("Give addresses, or a file of them with --csv.")
    try:
        cells = read_addresses(file.read(), column) if file else []
    except ValueError as error:
        raise click.BadParameter(str(error), param_hint="--csv") from error
    valid = []
    for line, text in [*((0, each) for each in given), *cells]:
        try:
            valid.append(parse_address(text))
        except MailError as error:
            click.echo(f"Line {line}: {error}" if line else error, err=True)
    yield valid
    if len(valid) < len(given) + len(cells):
        raise click.exceptions.Exit(1)


def _say(data: Row, as_json: bool, sentence: str) -> None:
    click.echo(json.dumps(data) if as_json else sentence)


def _say_paused(queue: MailQueue, as_json: bool) -> None:
    pauses = queue.paused()
    sentence = f"Paused: {'; '.join(map(str, pauses))}." if pauses else "Nothing is paused."
    _say({"paused": list(map(asdict, pauses))}, as_json, sentence)
