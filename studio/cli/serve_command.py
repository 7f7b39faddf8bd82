import errno
import os
import subprocess
import threading

import click

from studio.cli.options import folder_options
from studio.cli.transport_options import testsend_options
from studio.project.folder import Project
from studio.web.port import DEFAULT_PORT, LOOPBACK, listen
from studio.web.preview.files import EDITORS


@click.command("serve")
@folder_options()
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    help=f"By default {DEFAULT_PORT}, or the next one that is free.",
)
@click.option("--no-open", is_flag=True, help="Do not open a browser.")
@click.option("--app", is_flag=True, help="Open a desktop window, with Chrome or Chromium.")
@click.option(
    "--editor",
    default="vscode",
    envvar="MAILSTUDIO_EDITOR",
    show_envvar=True,
    help=f"Where files open: {', '.join(EDITORS)}, or a URL with {{path}} and {{line}}.",
)
@testsend_options
def command(
    project: Project,
    port: int | None,
    no_open: bool,
    app: bool,
    editor: str,
    transport: tuple[str, ...],
    mailpit_url: str | None,
) -> None:
    """Preview the emails in DIR in a browser, live."""
    if app and no_open:
        raise click.UsageError("give --app or --no-open, not both")
    if editor.lower() not in EDITORS and "{path}" not in editor:
        raise click.UsageError(f"--editor takes {', '.join(EDITORS)}, or a URL with {{path}} in it")
    chrome = _find_chrome() if app else None
    try:
        listener = listen(port)
    except OSError as error:
        why = "is in use" if error.errno == errno.EADDRINUSE else "cannot be used"
        raise click.ClickException(
            f"port {port} {why} ({os.strerror(error.errno or 0)}). "
            "Choose another, or leave out --port to get a free one"
        ) from error

    with listener:
        url = f"http://{LOOPBACK}:{listener.getsockname()[1]}/"
        click.echo(f"The studio for {project.root} is at {click.style(url, bold=True)}")
        click.echo("Press Ctrl+C to stop it.")
        # The socket holds the browser's request, so the two can start up side by side.
        if not no_open:
            threading.Thread(target=_open, args=(url, chrome), daemon=True).start()

        from studio.web.server import serve
        from studio.web.services import StudioOptions

        serve(
            project,
            StudioOptions(EDITORS.get(editor.lower(), editor), transport, mailpit_url),
            listener,
        )


def _find_chrome() -> str:
    from studio.check.browser.chromium import BROWSER_SETTING, BrowserError, find_browser

    try:
        if chrome := find_browser():
            return chrome
    except BrowserError as error:
        raise click.ClickException(str(error)) from error
    raise click.ClickException(
        f"--app needs Chrome or Chromium. Install one, set {BROWSER_SETTING} to its program, "
        "or leave out --app"
    )


def _open(url: str, chrome: str | None) -> None:
    if chrome is None:
        import webbrowser

        webbrowser.open(url)
        return
    # In a session of its own: this may be the process of all the user's windows, and Ctrl+C here
    # must not close those.
    window = subprocess.run(
        [chrome, f"--app={url}", "--window-size=1440,900"],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )
    if window.returncode:
        click.echo(
            f"{chrome} ended with status {window.returncode}. Open {url} yourself.", err=True
        )
