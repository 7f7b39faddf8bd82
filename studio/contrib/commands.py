"""The `mailstudio` commands, run on an application."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from renderers import Renderer, TemplateError
from renderers.config import Config, own_config
from studio.cli import main
from studio.contrib.application import FrameworkApplication
from studio.contrib.folders import is_own
from studio.project.folder import Project


@dataclass(frozen=True)
class ApplicationProject(Project):
    """An application's folders, in place of the one that a command is usually given."""

    application: FrameworkApplication = field(kw_only=True)

    @property
    def folders(self) -> tuple[Path, ...]:
        loader = self.application.loader
        homes = (file.parents[2] for file in loader.catalogues.values())
        return tuple(filter(is_own, dict.fromkeys((*loader.folders, *homes))))

    def path(self, file: str) -> Path:
        return self.application.loader.path(file)

    def owns(self, file: str) -> bool:
        return is_own(self.path(file))

    def _config(self, problems: list[TemplateError] | None) -> Config:
        given = self.config_file and super()._config(problems)
        return self.application.config(given or own_config(self.application.loader, problems))

    def _renderer(self, **options: Any) -> Renderer:
        return self.application.renderer(**options)


def run_command(
    application: FrameworkApplication,
    arguments: Sequence[str],
    program: str,
    transports: Sequence[str],
) -> None:
    """Ends with `SystemExit`, as any command line does."""
    settings = application.settings
    for name, url in (("QUEUE", settings.queue_url), ("FALLBACK", settings.fallback)):
        if url:
            os.environ[f"MAILSTUDIO_{name}"] = url
    # Only for the worker: a test email must not go out through the production server.
    defaults = {"worker": {"transports": list(settings.transports or transports)}}
    home = application.loader.own_folder
    project = ApplicationProject(home if home.is_dir() else Path(), application=application)
    main(list(arguments), program, obj=project, default_map=defaults)
