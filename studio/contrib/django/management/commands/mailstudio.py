"""`manage.py mailstudio`: every command, on the project's emails and queue."""

import argparse
from typing import Any

from django.core.management import BaseCommand

from studio.contrib.commands import run_command
from studio.contrib.django.application import DjangoApplication
from studio.contrib.django.conf import django_transports


class Command(BaseCommand):
    """Hands its arguments on to the `mailstudio` command line."""

    help = "Preview, check and deliver the project's emails."
    requires_system_checks = ("mailstudio",)

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        parser.add_argument("args", nargs=argparse.REMAINDER)

    def run_from_argv(self, argv: list[str]) -> None:
        # Django has acted on these two, wherever they stand. All else is ours, even --help.
        parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
        parser.add_argument("--settings")
        parser.add_argument("--pythonpath")
        self._arguments = parser.parse_known_args(argv[2:])[1]
        super().run_from_argv(argv[:2])

    def handle(self, *arguments: str, **_: Any) -> None:
        given = getattr(self, "_arguments", arguments)
        application = DjangoApplication(live=True)
        application.leave_out_unused()
        try:
            run_command(application, given, "manage.py mailstudio", django_transports())
        except SystemExit as end:
            if end.code:
                raise
