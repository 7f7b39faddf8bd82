"""The `mailstudio` commands, run on an application."""

import os
import sys
from collections.abc import Callable, Sequence
from copy import copy
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

from renderers import Renderer, TemplateError
from renderers.config import Config, own_config
from renderers.inspection import OVERRIDDEN
from studio.cli import main
from studio.contrib.application import FrameworkApplication
from studio.contrib.folders import find_catalogues, is_own
from studio.project.folder import OpenedProject, Project


@dataclass(frozen=True)
class ApplicationProject(Project):
    """An application's folders, in place of the one that a command is usually given."""

    application: FrameworkApplication = field(kw_only=True)
    is_application = True

    @property
    def folders(self) -> tuple[Path, ...]:
        loader = self.application.loader
        homes = (home for home, _ in loader.homes if home.is_dir())
        return tuple(filter(is_own, dict.fromkeys((*loader.folders, *homes))))

    def path(self, file: str) -> Path:
        return self.application.loader.path(file)

    def owns(self, file: str) -> bool:
        return is_own(self.path(file))

    def label(self, file: str) -> str:
        """A catalogue's own name, in place of the one that ranks it."""
        path = self.application.loader.catalogues.get(file)
        if path is None:
            return file.replace(OVERRIDDEN, "")
        homes = [Path(home).absolute() for home in sys.path if path.is_relative_to(home)]
        home = max(homes, key=lambda home: len(home.parts), default=path.parents[3])
        return path.relative_to(home).as_posix()

    def static_file(self, path: str) -> Path | None:
        return self.application.static_file(path)

    def version(self) -> frozenset[Path]:
        homes = self.application.loader.homes
        return frozenset(find_catalogues(each for each in homes if is_own(each[0])).values())

    def open_leniently(self) -> OpenedProject:
        loader = self.application.loader
        if self.version() != {*filter(is_own, loader.catalogues.values())}:
            self.application.use_folders(loader.folders, loader.homes)
        return super().open_leniently()

    def relocated(self, move: Callable[[Path], Path]) -> Self:
        loader, application = self.application.loader, copy(self.application)
        homes = [(move(home), domain) for home, domain in loader.homes]
        application.use_folders([*map(move, loader.folders)], homes)
        return replace(super().relocated(move), application=application)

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
