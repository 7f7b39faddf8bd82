from pathlib import Path

import click

from renderers import Renderer
from renderers.bundle import Manifest, compare, read_manifest, write_bundle
from renderers.packing import pack
from studio.cli.options import folder_options
from studio.project.folder import Project
from studio.review.baseline import open_baseline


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
    help="html writes a page with each email, locale and fixture, for review.",
)
@click.option(
    "--against",
    metavar="OLD",
    help="A bundle, a folder or a git revision. With --format html, show what changed since. "
    "Otherwise list it, and fail on what would break jobs that are already queued.",
)
def command(project: Project, output: Path | None, form: str, against: str | None) -> None:
    """Compile the emails in DIR into one file that production renders from."""
    if not output and (form == "html" or not against):
        raise click.UsageError("say where to write, such as: -o mail.bundle")
    renderer = project.open()
    if output and form == "html":
        _export_review(project, renderer, output, against)
        return
    bundle = pack(renderer)
    if against:
        _report_changes(_old_manifest(project, renderer, against), bundle.manifest)
    if output:
        write_bundle(bundle, output)
        manifest = bundle.manifest
        emails = _counted(len(manifest.variants), "email")
        click.echo(f"Wrote {emails} to {output}, id {manifest.id}")
        if manifest.helpers:
            click.echo(f"It needs these helpers: {', '.join(manifest.helpers)}")


def _export_review(project: Project, renderer: Renderer, output: Path, against: str | None) -> None:
    from studio.review.files import write_review

    renders = write_review(project, renderer, output, against)
    count = sum(render.after is not None for render in renders)
    click.echo(f"Wrote {_counted(count, 'render')} to {output}. Open {output / 'index.html'}")
    if against:
        changed = {render.case.name for render in renders if render.change}
        click.echo(f"{_counted(len(changed), 'email')} changed since {against}.")


def _old_manifest(project: Project, renderer: Renderer, against: str) -> Manifest:
    if Path(against).is_file():
        return read_manifest(against)  # Which needs none of the old bundle's helpers.
    with open_baseline(against, project, renderer) as (_, old):
        return pack(old).manifest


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
