from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import click

from renderers import RenderedEmail, Renderer, TemplateError
from renderers.locales import normalize
from studio.check.browser.chromium import BrowserError, open_browser
from studio.cli.options import Sample, folder_options
from studio.project.folder import Project
from studio.samples.drafts import draft
from studio.web.preview import opening_locale
from studio.web.screenshots import take_screenshots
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
@click.option("--locale", "locales", multiple=True, help="By default, the folder's own.")
@click.option("--fixture", help="The sample context to use. By default, the first.")
def command(
    project: Project,
    names: tuple[str, ...],
    output: Path,
    widths: tuple[int, ...],
    schemes: tuple[str, ...],
    locales: tuple[str, ...],
    fixture: str | None,
) -> None:
    """Save PNGs of the named emails in DIR, or of all, per width and colour scheme."""
    renderer = project.open()
    samples = list(_samples(renderer, names, locales, fixture))
    if not samples:
        which = f"email with the fixture {fixture!r}" if fixture else "email"
        raise click.ClickException(f"there is no {which} in {project.root}")
    failures = 0
    try:
        with open_browser() as browser:
            for sample in samples:
                try:
                    email = _render(renderer, sample)
                except TemplateError as error:
                    click.echo(f"Skipped {sample.name}: {error}", err=True)
                    failures += 1
                    continue
                view = View(sample.name, sample.locale, fixture)
                for file, png in take_screenshots(browser, renderer, email, view, widths, schemes):
                    (output / file).parent.mkdir(parents=True, exist_ok=True)
                    (output / file).write_bytes(png)
                    click.echo(output / file)
    except (BrowserError, OSError) as error:
        raise click.ClickException(str(error)) from error
    if failures:
        raise click.ClickException(f"{failures} of {len(samples)} did not render")


def _samples(
    renderer: Renderer, names: tuple[str, ...], locales: tuple[str, ...], fixture: str | None
) -> Iterator[Sample]:
    def has_fixture(name: str) -> bool:
        return fixture is None or fixture in (each.name for each in renderer.fixtures(name))

    for name in names or filter(has_fixture, (email.name for email in renderer.emails())):
        for locale in locales or (None,):
            yield Sample(name, locale and normalize(locale), fixture, data=None)


def _render(renderer: Renderer, sample: Sample) -> RenderedEmail:
    """As the studio would show it: with a draft, if it has no fixture."""
    locale = sample.locale or opening_locale(renderer, sample.name, None)
    if sample.fixture or renderer.fixtures(sample.name, locale):
        return replace(sample, locale=locale).render(renderer)
    return renderer.render(sample.name, draft(renderer, sample.name).context, locale)
