"""The options that say where mail goes."""

import os
from collections.abc import Callable
from typing import Any

import click

Command = Callable[..., Any]


def mail_type(name: str, check: Callable[[str], object]) -> Callable[[str], str]:
    """An option type for text that `studio.mail` checks, so that its error names the option."""

    def convert(value: str) -> str:
        from studio.mail import MailError

        try:
            check(value)
        except MailError as error:
            raise click.BadParameter(str(error)) from error
        return value

    convert.__name__ = name  # What click shows in the help.
    return convert


def transport_option(
    name: str, prefix: str, meaning: str, required: bool = False
) -> Callable[[Command], Command]:
    """--transport, which reaches the command as `name`, a tuple of URLs."""

    def from_environment() -> list[str] | None:
        # The older variable is one URL, whose password may hold a space.
        older = [url] if (url := os.environ.get(f"{prefix}_SMTP")) else []
        return older or None

    return click.option(
        "--transport",
        "--smtp",
        name,
        type=mail_type("url", _check_url),
        multiple=True,
        required=required,
        envvar=f"{prefix}_TRANSPORT",
        default=from_environment,
        show_default=False,
        show_envvar=True,
        help=f"{meaning} Repeat it for others to take over, first choice first.",
    )


def testsend_options(command: Command) -> Command:
    """--transport and --mailpit-url: where test emails go."""
    transport = transport_option(
        "transport",
        "MAILSTUDIO_TEST",
        "Where test emails go. By default Mailpit, at smtp://localhost:1025.",
    )
    mailpit_url = click.option(
        "--mailpit-url",
        metavar="URL",
        envvar="MAILSTUDIO_MAILPIT_URL",
        show_envvar=True,
        help="Mailpit's web address, if it is not port 8025 of the SMTP host.",
    )
    return transport(mailpit_url(command))


def _check_url(url: str) -> None:
    from studio.mail import open_transport

    open_transport(url)
