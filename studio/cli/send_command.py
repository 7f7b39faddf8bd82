from dataclasses import replace
from typing import Any

import click

from studio.cli.options import Sample, folder_options, note, sample_options
from studio.cli.transport_options import mail_type, testsend_options
from studio.mail import (
    Attachment,
    InvalidMessageError,
    MailError,
    TooManyRecipientsError,
    check_headers,
    dead_urls,
    parse_address,
    parse_addresses,
    send_test,
    split_addresses,
    unsubscribe_headers,
)
from studio.project.folder import Project


def _header(line: str) -> tuple[str, str]:
    name, colon, value = line.partition(":")
    if not colon:
        raise InvalidMessageError(f"{line!r} should look like 'Name: value'.")
    check_headers({name.strip(): value})
    return name.strip(), value


_ADDRESSES = mail_type(
    "addresses", lambda typed: parse_addresses(split_addresses(typed) or [typed])
)


@click.command("send")
@folder_options(required=True)
@sample_options
@click.option("--to", type=_ADDRESSES, multiple=True, required=True, help="At most five in all.")
@click.option("--cc", type=_ADDRESSES, multiple=True, help="Send copies.")
@click.option("--bcc", type=_ADDRESSES, multiple=True, help="Send blind copies.")
@click.option(
    "--from",
    "sender",
    type=mail_type("address", parse_address),
    help="By default, the email's own.",
)
@click.option("--subject", help="For an email whose subject is given in code.")
@click.option("--reply-to", type=_ADDRESSES, multiple=True, help="By default, the email's own.")
@click.option(
    "--attach",
    "files",
    type=click.Path(exists=True, dir_okay=False),
    multiple=True,
    help="Attach a file.",
)
@click.option(
    "--header",
    "header_lines",
    type=mail_type("header", _header),
    multiple=True,
    help="Add a header, written as 'Name: value'.",
)
@click.option(
    "--unsubscribe",
    type=mail_type("url", unsubscribe_headers),
    help="An HTTPS link for one-click unsubscribe.",
)
@testsend_options
def command(
    project: Project,
    sample: Sample,
    subject: str | None,
    files: tuple[str, ...],
    header_lines: tuple[str, ...],
    **options: Any,
) -> None:
    """Send the email NAME as a test, with [Test] before its subject."""
    email = sample.render(project.open())
    if not (subject or email.subject):
        note(f"{sample.name} has no subject, so its name stands in. Give one with --subject")
    email = replace(email, subject=subject or email.subject or sample.name)
    for url in dead_urls(email):
        click.echo(f"Warning: {url} has no scheme, so it leads nowhere from an inbox.", err=True)
    try:
        sent = send_test(
            email,
            attachments=map(Attachment.from_file, files),
            headers=dict(map(_header, header_lines)),
            **options,
        )
    except TooManyRecipientsError as error:
        raise click.UsageError(str(error)) from error
    except MailError as error:
        raise click.ClickException(str(error)) from error
    click.echo(
        f"Sent {sample.name} to {', '.join(sent.delivery.accepted)}"
        f" through {sent.delivery.transport}"
    )
    if sent.link:
        click.echo("Mailpit has a link check and a spam check.")
        click.echo(f"Open it in Mailpit: {sent.link}")
    if sent.delivery.refused:
        refused = ", ".join(refusal.in_full for refusal in sent.delivery.refused)
        raise click.ClickException(f"The server refused {refused}.")
