import atexit
import gc
import sys
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import BrokenExecutor
from contextlib import redirect_stdout
from functools import cache, lru_cache, partial
from pathlib import Path

import click

from renderers import Loader, TemplateError
from studio.check.browser.chromium import BrowserError, open_browser
from studio.check.browser.snapshots import Snapshots
from studio.check.browser.viewer import BrowserViewer
from studio.check.checker import Checker, FolderResult, config_findings
from studio.check.parallel import can_share, check_in_parallel, processes_for
from studio.check.reading.source_files import SourceFile, read_source
from studio.check.reports import FORMATS, Report
from studio.check.running.email_check import EmailResult
from studio.cli.options import folder_options
from studio.project.folder import Project

#: A run that ends sooner shows no progress bar.
_PATIENCE_SECONDS = 1.0


@click.command("check")
@folder_options()
@click.option(
    "--format",
    "form",
    type=click.Choice(list(FORMATS), case_sensitive=False),
    default="text",
    help="By default, text for people to read.",
)
@click.option("--strict", is_flag=True, help="Fail on warnings too.")
@click.option("--browser", is_flag=True, help="Also check overflow and contrast, in Chrome.")
@click.option(
    "--snapshots",
    metavar="DIR",
    type=click.Path(file_okay=False, path_type=Path),
    help="Compare screenshots with the approved ones in this folder.",
)
@click.option("--update", is_flag=True, help="Approve the screenshots as they are now.")
@click.option(
    "--jobs",
    type=click.IntRange(1, 32),
    help="Processes to use without the browser. By default, by folder size.",
)
def command(
    project: Project,
    form: str,
    strict: bool,
    browser: bool,
    snapshots: Path | None,
    update: bool,
    jobs: int | None,
) -> None:
    """Render every email in DIR, in each locale with each fixture, and report what is broken.

    Exits with 1 if there is an error, or with --strict a warning.
    """
    if update and not snapshots:
        raise click.UsageError("--update needs --snapshots DIR")
    started = time.monotonic()
    checker: Checker | None = None
    given = project.config_file
    config = SourceFile(str(given), given.read_text("utf-8-sig", "replace")) if given else None
    with redirect_stdout(sys.stderr):  # What helpers print must stay out of the report.
        try:
            checker = _open_checker(project, config)
        except TemplateError as error:
            result = FolderResult(config_findings(error))
        else:
            approved = Snapshots(snapshots, update) if snapshots else None
            result = _check(project, checker, browser, approved, jobs)

    def source_line(file: str, line: int) -> str:
        if config and file == config.name:
            return config.line(line)
        return read_source(checker.renderer.reader(), file).line(line) if checker else ""

    report = Report(
        project.path,
        result.findings,
        result.emails,
        result.combinations,
        time.monotonic() - started,
        strict,
        source_line,
        given,
    )
    _print(FORMATS[form](report))
    sys.exit(0 if report.passed else 1)


def _open_checker(project: Project, config: SourceFile | None = None) -> Checker:
    # Nearly all that a run makes is kept in caches, where looking for garbage finds none. Nor
    # need they be taken apart at the end.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    renderer = project.open()
    return Checker(renderer.copy(loader=_Unchanging(renderer.loader)), config)


class _Unchanging:
    """One run checks one state of the folder, so a layout is not read again for each email."""

    def __init__(self, loader: Loader) -> None:
        self.files = loader.files
        self.read = lru_cache(maxsize=256)(loader.read)
        self.version = cache(loader.version)


def _check(
    project: Project, checker: Checker, layout: bool, snapshots: Snapshots | None, jobs: int | None
) -> FolderResult:
    def check_each(names: Sequence[str]) -> Iterator[EmailResult]:
        if layout or snapshots:
            with open_browser() as browser:
                viewer = BrowserViewer(browser, layout, snapshots)
                yield from _with_progress(checker.check_each(names, viewer), len(names))
        elif (processes := jobs or processes_for(len(names))) > 1 and can_share(project):
            yield from _with_progress(
                check_in_parallel(partial(_open_checker, project), names, processes), len(names)
            )
        else:
            yield from _with_progress(checker.check_each(names), len(names))

    try:
        return checker.check_folder(check_each)
    except (BrowserError, OSError) as error:
        raise click.ClickException(str(error)) from error
    except BrokenExecutor as error:
        raise click.ClickException("a checking process died. Try again with --jobs 1") from error


def _with_progress(results: Iterator[EmailResult], total: int) -> Iterator[EmailResult]:
    due = time.monotonic() + _PATIENCE_SECONDS
    for done, result in enumerate(results, 1):
        yield result
        if time.monotonic() >= due and sys.stderr.isatty():
            from rich.console import Console
            from rich.progress import Progress

            with Progress(console=Console(stderr=True), transient=True) as bar:
                task = bar.add_task("Checking", total=total, completed=done)
                for later in results:
                    bar.advance(task)
                    yield later


def _print(text: str) -> None:
    if sys.stdout.isatty():
        click.echo(text)
    else:  # As bytes, so that a file or a pipe gets UTF-8 whatever the system's encoding.
        click.echo(click.unstyle(text).encode(errors="replace"))
