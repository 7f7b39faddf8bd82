import json
from collections import Counter
from dataclasses import replace
from typing import TYPE_CHECKING

import click

from renderers import RenderedEmail
from studio.cli.options import Sample, folder_options, note, opened_leniently, sample_options
from studio.project.folder import Project

if TYPE_CHECKING:
    from studio.clients import Client


@click.command("render")
@folder_options(required=True)
@sample_options
@click.option(
    "--format",
    "form",
    type=click.Choice(["html", "text", "subject", "json", "eml"], case_sensitive=False),
    help="By default the HTML, or the text of a text-only email.",
)
@click.option(
    "--client",
    metavar="NAME",
    help="Take out of the HTML what this client drops, such as gmail or outlook.windows.",
)
def command(project: Project, sample: Sample, form: str | None, client: str | None) -> None:
    """Render the email NAME to standard output."""
    if client and form not in (None, "html", "json"):
        raise click.UsageError("--client changes only the HTML, so it takes --format html or json")
    chosen = client_named(client) if client else None
    with opened_leniently(project) as renderer:
        email = sample.preview(renderer)
        _print(_as_left_by(chosen, email) if chosen else email, sample.name, form)


def client_named(name: str) -> "Client":
    from studio.clients import find_client

    try:
        return find_client(name)
    except ValueError as error:
        raise click.BadParameter(str(error), param_hint="--client") from error


def _as_left_by(client: "Client", email: RenderedEmail) -> RenderedEmail:
    from studio.clients import simulate

    if email.html is None:
        return email
    html, removals = simulate(email.html, client, email.images)
    counts = Counter(removal.feature.title for removal in removals).items()
    listed = ", ".join(f"{title} ({count})" for title, count in counts)
    note(f"taken out for {client.title}: {listed or 'nothing'}")
    return replace(email, html=html)


def _print(email: RenderedEmail, name: str, form: str | None) -> None:
    if form == "eml":
        from studio.mail import MailError, preview_eml

        try:
            click.echo(preview_eml(email), nl=False)
        except MailError as error:
            raise click.ClickException(str(error)) from error
        return
    if form == "html" and email.html is None:
        raise click.ClickException(f"{name} is text only. Use --format text")
    output = _as_json(email) if form == "json" else getattr(email, form or "html")
    output = email.text if output is None else output
    # As bytes, so that it is UTF-8 whatever the terminal's encoding.
    click.echo(output.encode(errors="replace"), nl=not output.endswith("\n"))


def _as_json(email: RenderedEmail) -> str:
    fields = ("subject", "preheader", "html", "text", "locale", "sender", "reply_to", "headers")
    images = [{"content_id": image.content_id, "file": image.file} for image in email.images]
    described = {field: getattr(email, field) for field in fields} | {"images": images}
    return json.dumps(described, indent=2, ensure_ascii=False)
