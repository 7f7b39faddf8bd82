from pathlib import Path

import click

from renderers.locales import normalize
from studio.check.browser.chromium import BrowserError, open_browser
from studio.cli.options import folder_options, note
from studio.cli.render_command import client_named
from studio.clients import MENU
from studio.project.folder import Project
from studio.web.preview.rendering import Preview, Previews
from studio.web.preview.screenshots import take_screenshots
from studio.web.reloading.workspace import Workspace
from studio.web.view import DESKTOP, MAX_WIDTH, MIN_WIDTH, PHONE, SCHEMES, View


@click.command("screenshot")
@folder_options()
@click.argument("names", metavar="[NAME]...", nargs=-1)
@click.option(
    "-o",
    "--output",
    type=click.Path(file_okay=False, path_type=Path),
    default="screenshots",
    show_default=True,
    help="The folder for the pictures.",
)
@click.option(
    "--width",
    "widths",
    type=click.IntRange(MIN_WIDTH, MAX_WIDTH),
    multiple=True,
    default=(PHONE, DESKTOP),
    show_default=True,
    help="In pixels. Repeat it for several.",
)
@click.option(
    "--scheme",
    "schemes",
    type=click.Choice(SCHEMES, case_sensitive=False),
    multiple=True,
    default=("light", "dark"),
    help="By default, light and dark.",
)
@click.option(
    "--client",
    "clients",
    metavar="NAME",
    multiple=True,
    help="Take out what this client drops, such as gmail or outlook.windows. Or say all.",
)
@click.option("--locale", "locales", multiple=True, help="By default, the folder's own.")
@click.option("--fixture", help="The sample context to use. By default, the first.")
def command(
    project: Project,
    names: tuple[str, ...],
    output: Path,
    widths: tuple[int, ...],
    schemes: tuple[str, ...],
    clients: tuple[str, ...],
    locales: tuple[str, ...],
    fixture: str | None,
) -> None:
    """Save PNGs of the named emails in DIR, or of all, per width and colour scheme."""
    clients = tuple(map(str.lower, clients))
    chosen = [name for name in clients if name != "all" and client_named(name)]
    chosen += [client.name for client in MENU if "all" in clients]
    workspace = Workspace(project)
    renderer, previews = workspace.renderer(), Previews(workspace)
    for error in workspace.opened().problems:
        raise error
    for guess in workspace.opened().guesses:
        note(f"guessed {guess}")
    views = [
        View(name, locale and normalize(locale), fixture, client=client)
        for name in names or [email.name for email in renderer.emails()]
        if names or not fixture or fixture in (each.name for each in renderer.fixtures(name))
        for locale in locales or (None,)
        for client in chosen or (None,)
    ]
    if not views:
        which = f"email with the fixture {fixture!r}" if fixture else "email"
        raise click.ClickException(f"there is no {which} in {project.root}")
    failures, images = 0, workspace.local_images()
    try:
        with open_browser() as browser:
            for preview in map(previews.preview, views):
                if problem := _problem(preview):
                    click.echo(f"Skipped {preview.view.name}: {problem}", err=True)
                    failures += 1
                    continue
                for stand_in in preview.stand_ins:
                    note(f"a stand-in shows for {stand_in}")
                for file, png in take_screenshots(browser, images, preview, widths, schemes):
                    (output / file).parent.mkdir(parents=True, exist_ok=True)
                    (output / file).write_bytes(png)
                    click.echo(output / file)
    except (BrowserError, OSError) as error:
        raise click.ClickException(str(error)) from error
    if failures:
        raise click.ClickException(f"{failures} of {len(views)} did not render")


def _problem(preview: Preview) -> object:
    wanted, sample = preview.view.fixture, preview.sample
    if sample and wanted not in (None, sample.name, sample.file):
        return f"it has no fixture {wanted!r}"
    return preview.error
