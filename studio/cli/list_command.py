import json

import click

from renderers import Renderer
from studio.cli.options import folder_options, note, opened_leniently
from studio.project.folder import Project
from studio.project.web_pages import pages_among


@click.command("list")
@folder_options()
@click.option("--json", "as_json", is_flag=True, help="Print JSON, with each email's files.")
def command(project: Project, as_json: bool) -> None:
    """List the emails in DIR, with their engines, locale variants and fixtures."""
    with opened_leniently(project) as renderer:
        _print(renderer, project, as_json)


def _print(renderer: Renderer, project: Project, as_json: bool) -> None:
    entries = renderer.emails()
    pages = pages_among(renderer, entries)
    emails = [
        (email, [fixture.name for fixture in renderer.fixtures(email.name)])
        for email in sorted(entries, key=lambda email: email.name in pages)
    ]
    if as_json:
        fields = ("name", "engine", "locales", "files")
        listed = [{f: getattr(e, f) for f in fields} | {"fixtures": names} for e, names in emails]
        click.echo(json.dumps(listed, indent=2))
    elif emails:
        rows = [(e.name, e.engine, ", ".join(e.locales), ", ".join(names)) for e, names in emails]
        _print_table(("EMAIL", "ENGINE", "VARIANTS", "FIXTURES"), rows)
        if pages:
            note(f"the last {len(pages)} seem to be no emails. To leave them out: mailstudio adopt")
    else:
        click.echo(f"No emails in {project.root}. For a start, run: mailstudio init", err=True)


def _print_table(heading: tuple[str, ...], rows: list[tuple[str, str, str, str]]) -> None:
    widths = [max(map(len, column)) for column in zip(heading, *rows, strict=True)]
    lines = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in (heading, *rows)]
    click.secho(lines[0], bold=True)
    click.echo("\n".join(lines[1:]))
