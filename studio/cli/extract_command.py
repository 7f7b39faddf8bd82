import shutil
from pathlib import Path

import click

from renderers.locales import normalize
from studio.cli.options import folder_options
from studio.extract import ExtractError, Update, plan_updates
from studio.project.folder import Project

_MOST_LISTED = 10


@click.command("extract")
@folder_options()
@click.option(
    "--locale",
    "locales",
    multiple=True,
    help="Only this locale, which may be new. May be repeated.",
)
@click.option(
    "--check", is_flag=True, help="Write nothing, and fail if a catalogue is out of date."
)
def command(project: Project, locales: tuple[str, ...], check: bool) -> None:
    """Create and update the .po catalogues from the messages of the emails in DIR."""
    if project.root.is_file():
        raise click.UsageError("a bundle cannot be changed. Give the folder that it was made from")
    try:
        updates = plan_updates(project, list(dict.fromkeys(map(normalize, locales))))
        for update in updates:
            _report(update, check)
            if not check:
                _save(update.path, update.content)
    except (ExtractError, OSError) as error:
        raise click.ClickException(str(error)) from error
    if not updates:
        click.echo("There is no catalogue to update. To start one, give its locale: --locale de")
    if check and any(update.added or update.obsolete for update in updates):
        raise click.ClickException("a catalogue is out of date. Run this again without --check")


def _report(update: Update, in_detail: bool) -> None:
    changes = {"new": update.added, "obsolete": update.obsolete}
    summary = ", ".join(f"{len(ids)} {kind}" for kind, ids in changes.items() if ids)
    click.echo(f"{update.path}: {summary or 'up to date'}")
    for kind, ids in changes.items():
        # A translation that goes out of use is always worth a look.
        for message in ids[:_MOST_LISTED] if in_detail or kind == "obsolete" else ():
            click.echo(f"  {kind}: {message[:70]!r}")


def _save(path: Path, content: bytes) -> None:
    """In one step, so that a full disk cannot cut a translator's work short."""
    path = path.resolve()
    if path.exists() and path.read_bytes() == content:
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.new")
    draft.write_bytes(content)
    if path.exists():
        shutil.copymode(path, draft)
    draft.replace(path)
