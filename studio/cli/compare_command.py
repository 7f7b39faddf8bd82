import json
import os
import signal
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path
from typing import Any

import click

from studio.compare.channel import FOLDER_VARIABLE, SAVE_FIXTURES
from studio.compare.report import STATUSES, Report

_COLOURS = {"same": "green", "different": "yellow", "refused": "red"}


@click.command("compare", context_settings={"allow_interspersed_args": False})
@click.option("--save-fixtures", is_flag=True, help="Write what the templates read as fixtures.")
@click.option("--format", "form", type=click.Choice(["text", "json"]), default="text")
@click.argument("arguments", metavar="-- COMMAND...", nargs=-1, required=True)
def command(save_fixtures: bool, form: str, arguments: tuple[str, ...]) -> None:
    """Run COMMAND, and render each email that the application renders with mailstudio too.

    For example: mailstudio compare -- python manage.py test
    """
    report = Report()
    with tempfile.TemporaryDirectory(prefix="mailstudio-", ignore_cleanup_errors=True) as folder:
        if save_fixtures:
            Path(folder, SAVE_FIXTURES).touch()
        status = _run(arguments, folder, sys.stderr if form == "json" else None)
        report.read(Path(folder))
    ending = f"exit status {status}" if status > 0 else f"signal {-status}"
    problems = [f"The command failed, with {ending}."] if status else []
    if not report.renders:
        problems.append(
            "No email was seen. The command must render one, in an application that has the Django"
            " or Flask integration or that calls studio.compare.watch."
        )
    results = {
        "passed": not (problems or report.causes),
        "command_status": status,
        "problems": problems,
        "emails": [
            {
                "name": name,
                "status": state,
                "renders": max(report.renders[name].values(), default=0),
            }
            for name, state in sorted(report.statuses.items())
        ],
        "causes": sorted(report.causes.values(), key=lambda one: one["kind"] != "refused"),
        "saved": [os.path.relpath(path) for path in report.save_fixtures()],
        "unsaved": [
            name
            for name, state in sorted(report.statuses.items())
            if save_fixtures and state in ("same", "different") and name not in report.offers
        ],
    }
    click.echo(json.dumps(results, indent=2)) if form == "json" else _print(results)
    if results["saved"]:
        click.echo(
            "The files hold whatever data the run had: read them before you commit.",
            err=form == "json",
        )
    sys.exit(not results["passed"])


def _run(arguments: tuple[str, ...], folder: str, output: Any) -> int:
    """The command's own exit status: a server that is stopped gives 0, and a test runner not."""
    try:
        process = subprocess.Popen(
            arguments, env={**os.environ, FOLDER_VARIABLE: folder}, stdout=output
        )
    except OSError as error:
        raise click.ClickException(f"Cannot run {arguments[0]}: {error.strerror}.") from error
    signal.signal(signal.SIGTERM, lambda *_: process.terminate())
    try:
        return process.wait()
    except KeyboardInterrupt:
        # Ctrl+C has reached the command too, but a signal to this process alone has not.
        try:
            return process.wait(2)
        except subprocess.TimeoutExpired:
            process.send_signal(signal.SIGINT if os.name == "posix" else signal.SIGTERM)
            return process.wait()


def _print(results: dict[str, Any]) -> None:
    click.echo()
    for email in sorted(results["emails"], key=lambda one: STATUSES.index(one["status"])):
        label = click.style(f"{email['status']:15}", fg=_COLOURS.get(email["status"]))
        click.echo(label + email["name"] + _renders(email["renders"]))
    if results["causes"]:
        click.echo()
    for cause in results["causes"]:
        click.echo(_cause_line(cause))
    click.echo()
    for path in results["saved"]:
        click.echo(f"Wrote {path}")
    for name in results["unsaved"]:
        click.echo(f"No fixture for {name}: it needs Python objects, or a part was not rendered.")
    for problem in results["problems"]:
        click.echo(problem)
    counts = Counter(email["status"] for email in results["emails"])
    summary = ", ".join(f"{counts[status]} {status}" for status in (*STATUSES[1:], STATUSES[0]))
    click.echo(f"{'Passed' if results['passed'] else 'Failed'}: {summary}")


def _cause_line(cause: dict[str, Any]) -> str:
    place = ":".join(str(each) for each in (cause["file"], cause.get("line")) if each)
    what = cause.get("message") or f"yours {cause['theirs']!r:.200}, ours {cause['ours']!r:.200}"
    shared = f" in {len(cause['emails'])} emails" if cause["emails"][1:] else ""
    return f"{place or 'mailstudio'}: {cause['kind']}: {what}{_renders(cause['renders'], shared)}"


def _renders(count: int, where: str = "") -> str:
    return f" ({count} render{'s' * (count > 1)}{where})" if count else ""
