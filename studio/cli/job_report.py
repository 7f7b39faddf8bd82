"""How the `queue` commands print jobs and their events."""

import json
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict
from datetime import UTC, datetime
from itertools import chain
from pathlib import Path
from typing import Any

import click

from renderers import TemplateError
from renderers.helpers import import_helpers, search_last
from studio.mail import MailError
from studio.samples.links import SAMPLE_LINKS
from studio.worker import Event, FoundEmail, Job, MailQueue, QueueError, Record, Scope, Suppression
from studio.worker.features.suppression import NO_TENANT
from studio.worker.intake import SUPPLIED

Row = Mapping[str, Any]


def failure_row(record: Record) -> Row:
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


def event_row(record: Record, event: Event, in_full: bool) -> Row:
    row = {
        "id": record.id,
        "at": _timestamp(event.at),
        "event": event.kind,
        "bundle": event.bundle and event.bundle[:12],
        "code": event.code or None,
        "detail": event.detail or None,
    }
    ids = {
        "bundle": event.bundle,
        "message_id": record.message_id,
        "provider_id": event.provider_id,
    }
    return row | ids if in_full else row


def describe(queue: MailQueue, job_id: str) -> dict[str, Any]:
    """All that is kept of a job, with the names and sizes of its files in place of their data."""
    record = queue.get(job_id)
    report = {
        **failure_row(record),
        "message_id": record.message_id,
        "provider_id": record.trail[-1].provider_id,
        "events": [event_row(record, event, in_full=False) for event in queue.trail(record)],
    }
    try:
        job = queue.job(job_id)
    except QueueError as error:
        return report | {"note": str(error)}
    stored = queue.keyring.open(record.id, record.body or "")
    with suppress(MailError):
        everyone = job.recipients()
        report["recipients"] = {each: _fate(record, place) for place, each in enumerate(everyone)}
    return report | {"job": _without_data(stored)}


def render(job: Job, templates: Path, helpers: str | None, allow_code: bool) -> dict[str, Any]:
    """The job's `email` as it would be rendered now, or the whole `error`."""
    from renderers import Renderer  # The other queue commands start twice as fast without it.

    search_last(Path.cwd())
    functions = import_helpers(helpers) if helpers else None
    renderer = Renderer(templates, helpers=functions, allow_code=allow_code or None)
    supplied = {
        name: [job.variables] if field == "digest" else SAMPLE_LINKS[name]
        for field, name in SUPPLIED.items()
        if getattr(job, field) and not (field == "unsubscribe" and job.unsubscribe is not True)
    }
    try:
        context = {**job.variables, **supplied}
        email = job.content or renderer.render(job.template or "", context, locale=job.locale)
    except TemplateError as error:
        return {"error": str(error)}
    subject = email.subject if job.subject is None else job.subject
    return {"email": {"subject": subject, "text": email.text, "html": email.html}}


def print_report(report: Row) -> None:
    for name, value in report.items():
        if value and not isinstance(value, dict | list) and name != "error":
            click.echo(f"{name:<12}{value}")
    click.echo()
    print_table([{**row, "id": None} for row in report["events"]], "It has no events.")
    if recipients := report.get("recipients"):
        click.echo()
        print_table([{"recipient": k, "status": v} for k, v in recipients.items()], "")
    if "job" in report:
        click.echo("\n" + json.dumps(report["job"], indent=2, ensure_ascii=False))
    if email := report.get("email"):
        click.echo(f"\nSubject: {email['subject']}\n\n{email['text']}")
    if "error" in report:
        click.echo(f"\nError: {report['error']}", err=True)


def print_found(
    emails: Sequence[FoundEmail], entries: Sequence[Suppression], as_json: bool
) -> None:
    rows = [
        asdict(email) | {"queued_at": _timestamp(email.queued_at), "at": _timestamp(email.at)}
        for email in emails
    ]
    if as_json:
        suppressed = [asdict(e) | {"since": e.since and _timestamp(e.since)} for e in entries]
        click.echo(json.dumps({"emails": rows, "suppressions": suppressed}, indent=2))
        return
    columns = ("queued_at", "template", "tenant", "status", "id", "code", "provider_id", "detail")
    print_table(
        [{name: row[name] or None for name in columns} for row in rows],
        "No email to this address is in the audit.",
    )
    for entry in entries:
        scope = f"{Scope(entry.queue, entry.tenant or None)}"
        scope += " with no tenant" if entry.tenant == NO_TENANT else ""
        since = f" since {_timestamp(entry.since)}" if entry.since else ""
        click.echo(f"Suppressed for {scope}{since}: {entry.reason or 'no reason was given'}.")


def print_rows(rows: Iterable[Row], as_json: bool, when_empty: str) -> None:
    if not as_json:
        print_table(list(rows), when_empty)
        return
    # Row by row, since the audit of a whole queue can be long.
    click.echo("[", nl=False)
    for index, row in enumerate(rows):
        click.echo(f"{',' if index else ''}\n  {json.dumps(row)}", nl=False)
    click.echo("\n]")


def print_table(rows: Sequence[Row], when_empty: str) -> None:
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


def _fate(record: Record, place: int) -> str:
    fates = ("delivered", "refused", "suppressed")
    return next((fate for fate in fates if place in getattr(record, fate)), "pending")


def _without_data(stored: dict[str, Any]) -> dict[str, Any]:
    images = (stored.get("content") or {}).get("images")
    for files in (stored.get("attachments"), stored.get("alternatives"), images):
        for file in files or ():
            file["data"] = f"({len(file['data']) * 3 // 4:,} bytes)"
    return stored


def _timestamp(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).isoformat(timespec="seconds").replace("+00:00", "Z")
