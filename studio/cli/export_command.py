from pathlib import Path

import click

from renderers.bundle import Manifest, compare, read_manifest, write_bundle
from renderers.bundle.packing import pack
from studio.cli.options import folder_options
from studio.project import Project


@click.command("export")
@folder_options()
@click.option(
    "-o",
    "--output",
    type=click.Path(path_type=Path),
    help="The bundle to write, or the folder for --format html.",
)
@click.option(
    "--format",
    "form",
    type=click.Choice(["bundle", "html"], case_sensitive=False),
    default="bundle",
    help="html writes each email, locale and fixture as static files, for review.",
)
@click.option(
    "--against",
    metavar="OLD.bundle",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="List what changed, and fail on what would break jobs that are already queued.",
)
def command(project: Project, output: Path | None, form: str, against: Path | None) -> None:
    """Compile the emails in DIR into one file that production renders from."""
    if not output and (form == "html" or not against):
        raise click.UsageError("say where to write, such as: -o mail.bundle")
    renderer = project.open()
    bundle = pack(renderer)
    if against:
        _report_changes(read_manifest(against), bundle.manifest)
    if output and form == "html":
        from studio.review_files import write_review_files

        count = write_review_files(renderer, output)
        click.echo(f"Wrote {_counted(count, 'render')} to {output}")
    elif output:
        write_bundle(bundle, output)
        manifest = bundle.manifest
        emails = _counted(len(manifest.variants), "email")
        click.echo(f"Wrote {emails} to {output}, id {manifest.id}")
        if manifest.helpers:
            click.echo(f"It needs these helpers: {', '.join(manifest.helpers)}")


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def _report_changes(old: Manifest, new: Manifest) -> None:
    changes = compare(old, new)
    for change in changes:
        line = f"{change.subject}: {change.what}"
        click.echo(click.style(f"{line}  BREAKING", fg="red") if change.breaking else line)
    if not changes:
        click.echo("Nothing changed.")
    if any(change.breaking for change in changes):
        raise click.ClickException(
            "jobs queued for the old bundle could fail, so nothing was written. Keep the email or "
            "give the variable a default; or drain the queue, then export without --against"
        )
