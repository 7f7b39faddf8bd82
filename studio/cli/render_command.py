import json

import click

from renderers import RenderedEmail
from studio.cli.options import Sample, first_look, folder_options, sample_options
from studio.project.folder import Project


@click.command("render")
@folder_options(required=True)
@sample_options
@click.option(
    "--format",
    "form",
    type=click.Choice(["html", "text", "subject", "json", "eml"], case_sensitive=False),
    help="By default the HTML, or the text of a text-only email.",
)
def command(project: Project, sample: Sample, form: str | None) -> None:
    """Render the email NAME to standard output."""
    with first_look(project) as renderer:
        _print(sample.preview(renderer), sample.name, form)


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
