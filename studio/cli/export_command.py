import sys
import tempfile
from functools import partial
from itertools import chain
from pathlib import Path

import click

from renderers import Renderer
from renderers.bundle import Bundle, compare, read_bundle, write_bundle
from renderers.packing import pack
from studio.cli.options import folder_options
from studio.project.folder import Project
from studio.review.baseline import open_baseline
from studio.samples.needs import try_needs
from studio.samples.partials import is_layout, missing_partials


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
@click.option(
    "--against-queue",
    "url",
    metavar="URL",
    help="Render this queue's waiting jobs with the new bundle, and fail if one would break.",
)
def command(
    project: Project, output: Path | None, form: str, against: str | None, url: str | None
) -> None:
    """Compile the emails in DIR into one file that production renders from."""
    if not output and (form == "html" or not (against or url)):
        raise click.UsageError("say where to write, such as: -o mail.bundle")
    if form == "html" and url is not None:
        raise click.UsageError("--against-queue checks a bundle, so leave out --format html")
    renderer = project.open()
    if output and form == "html":
        _export_review(project, renderer, output, against)
        return
    bundle = pack(renderer)
    _report_missing_partials(bundle, renderer)
    if against:
        _report_changes(_old_bundle(project, renderer, against), bundle, renderer)
    if url is not None:
        name = against or (str(output) if output and output.is_file() else None)
        live = _opened(_old_bundle(project, renderer, name), renderer) if name else None
        _try_queue(url, _opened(bundle, renderer), live, name)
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


def _report_missing_partials(bundle: Bundle, renderer: Renderer) -> None:
    """Handlebars lets a block be the fallback for its partial, but no email is meant as one."""
    variants, warnings = bundle.manifest.variants, {}
    for one in (renderer.describe(name, locale) for name in variants for locale in variants[name]):
        for each in missing_partials(renderer, one):
            warnings[each.name] = f"{each} is missing. {each.advice}"
            if is_layout(renderer, one, each):
                lost = f"{one.name} would be sent without its layout, so nothing was written"
                raise click.ClickException(f"{lost}: {warnings[each.name]}")
    for warning in warnings.values():
        click.secho(f"Warning: {warning}", fg="yellow", err=True)


def _old_bundle(project: Project, renderer: Renderer, against: str) -> Bundle:
    if Path(against).is_file():
        return read_bundle(against)
    with open_baseline(against, project, renderer) as (_, old):
        return pack(old)


def _opened(bundle: Bundle, current: Renderer) -> Renderer:
    """As a worker would open it. A helper that has been removed since prints nothing."""
    removed = dict.fromkeys(bundle.manifest.helpers, lambda *_, **__: "")
    with tempfile.TemporaryDirectory() as scratch:
        write_bundle(bundle, path := Path(scratch, "mail.bundle"))
        return Renderer(path, helpers=removed | current.helpers, allow_code=True)


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def _report_changes(old: Bundle, new: Bundle, current: Renderer) -> None:
    before, after = _opened(old, current), _opened(new, current)
    describers, trial = (before.describe, after.describe), partial(try_needs, before, after)
    changes = compare(old.manifest, new.manifest, describers, trial)
    for change in changes:
        line = f"{change.subject}: {change.what}"
        click.echo(click.style(f"{line}  BREAKING", fg="red") if change.breaking else line)
    if not changes:
        click.echo("Nothing changed.")
    if any(change.breaking for change in changes):
        raise click.ClickException(
            "jobs queued for the old bundle could fail, so nothing was written. Keep the email or "
            "give the variable a default; or try the jobs themselves, with --against-queue alone"
        )


def _try_queue(url: str, new: Renderer, live: Renderer | None, live_name: str | None) -> None:
    from studio.cli.queue_command import opened_queue
    from studio.worker import State
    from studio.worker.dry_run import UNREADABLE, DryRun

    # A job that is running may be deferred, and then meet the new bundle.
    states = State.WAITING, State.RUNNING
    with opened_queue(url) as queue:
        run = DryRun(new, live, queue.keyring)
        total = sum(n for (_, state), n in queue.driver.counts().items() if state in states)
        records = chain.from_iterable(map(queue.driver.records, states))
        label = f"Trying {_counted(total, 'job')}"
        with click.progressbar(records, total, label, file=sys.stderr) as progress:
            run.try_all(progress)
    click.echo(f"Rendered {_counted(run.rendered, 'queued job')} with the new bundle.")
    for fault, count in run.faults.most_common():
        outcome = "cannot be read here" if fault.code in UNREADABLE else "would fail"
        line = (
            f"{fault.email}: {_counted(count, 'job')}, such as {run.examples[fault]}, {outcome}:"
            f" {fault.code}, {fault.detail}"
        )
        if fault.is_old:
            click.echo(f"{line}  (as with {live_name or 'the live bundle'})")
        else:
            click.secho(f"{line}  BREAKING", fg="red")
    if codes := {fault.code for fault in run.faults if not fault.is_old}:
        advice = "Keep the email or give the variable a default, until those jobs have gone"
        if not codes.isdisjoint(UNREADABLE):
            advice = "Run this with the workers' MAILSTUDIO_KEYS and release"
        elif not live:
            advice += ". To leave out jobs that fail already, name the live bundle with --against"
        raise click.ClickException(f"queued jobs could fail, so nothing was written. {advice}")
