"""A template folder as the command line names it."""

import sys
from dataclasses import dataclass, replace
from pathlib import Path

from renderers import Renderer
from renderers.config import Config, parse_config
from renderers.helpers import helpers_file, import_helpers
from renderers.inspection import decode


@dataclass(frozen=True, slots=True)
class Project:
    #: A folder, or a bundle file.
    root: Path
    engine: str | None = None
    #: "module:attribute", added to the config's helpers.
    helpers: str | None = None
    #: Read in place of the folder's own mailstudio.toml.
    config_file: Path | None = None

    def open(self) -> Renderer:
        """A new renderer, with the config and the helpers as they are now."""
        # As Flask and Celery do, so that `myapp.mail:HELPERS` is found without installing it.
        if "" not in sys.path:
            sys.path.append("")
        config = self._given_config()
        helpers = {}
        if config and config.helpers and self.config_file:
            helpers = import_helpers(config.helpers, self._home_of(config.helpers))
            config = replace(config, helpers=None)
        if self.helpers:
            helpers |= import_helpers(self.helpers, self._home_of(self.helpers))
        # Whoever names a bundle here trusts it as they would a folder, whose programs are run too.
        return Renderer(
            self.root, engine=self.engine, helpers=helpers, config=config, allow_code=True
        )

    def _given_config(self) -> Config | None:
        if not self.config_file:
            return None
        file = str(self.config_file)
        return parse_config(file, decode(file, self.config_file.read_bytes()))

    def _home_of(self, reference: str) -> Path | None:
        homes = (self.root, self.config_file and self.config_file.parent, Path.cwd())
        return next((home for home in homes if home and helpers_file(reference, home)), None)
