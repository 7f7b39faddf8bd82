"""The `mailstudio` command. Each subcommand is a module, imported only when it runs."""

from importlib import import_module

import click

from studio.error_details import with_cause

COMMANDS = {
    "init": "Copy the example emails into a new folder.",
    "adopt": "Write the config and draft fixtures that a folder needs.",
    "serve": "Preview the emails in a browser, live.",
    "list": "List the emails in a folder.",
    "render": "Render one email to standard output.",
    "check": "Render every email and report what is broken.",
    "compare": "Run the application, and compare its emails with ours.",
    "extract": "Create and update the .po catalogues from the emails' messages.",
    "screenshot": "Save pictures of emails per width and colour scheme.",
    "send": "Send a test email, by default to Mailpit.",
    "export": "Write a bundle for production, or static files for review.",
    "enqueue": "Add emails to a queue from JSON Lines.",
    "worker": "Render and deliver queued emails.",
    "queue": "Inspect and repair a queue.",
}


class LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = import_module(f"{__name__}.{cmd_name}_command").command
        return command

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        if args[0] not in COMMANDS and not ctx.resilient_parsing:
            from renderers.suggestions import did_you_mean

            ctx.fail(f"No such command {args[0]!r}.{did_you_mean(args[0], COMMANDS)}")
        return super().resolve_command(ctx, args)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(COMMANDS.items()))

    def invoke(self, ctx: click.Context) -> object:
        from renderers import MissingExtraError, TemplateError

        try:
            return super().invoke(ctx)
        except (TemplateError, MissingExtraError) as error:
            raise click.ClickException(with_cause(str(error), error)) from error


@click.group(cls=LazyGroup, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="mailstudio")
def main() -> None:
    """Preview, check, bundle and deliver email templates."""
