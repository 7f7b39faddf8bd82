"""Optional parts: what other packages add through entry points, and our own extras."""

import os
import sys
from collections.abc import Callable, Iterator, Mapping, MutableMapping
from importlib import import_module
from threading import Lock
from types import ModuleType
from typing import TYPE_CHECKING, Generic, TypeVar

from renderers.errors import MissingExtraError

if TYPE_CHECKING:
    from importlib.metadata import EntryPoint

T = TypeVar("T")

_configuring_django = Lock()


class PluginTable(MutableMapping[str, T], Generic[T]):
    """Built-in entries by name, those set at run time, and those of the entry point `group`.

    Reading what is installed is slow, so it waits until a name is missing or all are asked for.
    """

    def __init__(
        self,
        group: str,
        built_in: Mapping[str, T],
        load: Callable[["EntryPoint"], T] = lambda entry_point: entry_point.load(),
    ) -> None:
        #: The entries so far. Reading these never looks for more.
        self.known = dict(built_in)
        self._group = group
        self._load = load
        self._searched: list[str] | None = None

    def __getitem__(self, name: str) -> T:
        return self.known[name] if name in self.known else self._all()[name]

    def __setitem__(self, name: str, entry: T) -> None:
        self.known[name] = entry

    def __delitem__(self, name: str) -> None:
        del self.known[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._all())

    def __len__(self) -> int:
        return len(self._all())

    def _all(self) -> dict[str, T]:
        if self._searched != sys.path:
            from importlib.metadata import entry_points

            for entry_point in entry_points(group=self._group):
                if entry_point.name not in self.known:
                    self.known[entry_point.name] = self._load(entry_point)
            self._searched = sys.path.copy()
        return self.known


def import_extra(module: str, extra: str) -> ModuleType:
    """Import an optional dependency, or say how to install it."""
    try:
        return import_module(module)
    except ImportError as error:
        message = f"{module} is not installed. Run: {install_command(extra)}"
        raise MissingExtraError(message) from error


def install_command(extra: str) -> str:
    """Adds an extra's packages to this Python, wherever this copy of mailstudio came from."""
    import shlex
    from importlib.metadata import requires
    from importlib.util import find_spec

    conditional = (requirement.partition(";") for requirement in requires("mailstudio") or ())
    packages = [name.strip() for name, _, marker in conditional if extra in marker]
    python = shlex.quote(sys.executable)
    # uv and pipx make environments that have no pip.
    pip = f"{python} -m pip install" if find_spec("pip") else f"uv pip install --python {python}"
    return " ".join([pip, *(f'"{package}"' for package in packages)])


def configure_django() -> None:
    """Give Django settings where no project does. Its engine and the providers both need them."""
    from django.conf import ENVIRONMENT_VARIABLE, settings

    with _configuring_django:
        if not settings.configured and ENVIRONMENT_VARIABLE not in os.environ:
            settings.configure(
                TIME_ZONE="UTC",
                INSTALLED_APPS=["django.contrib.humanize"],
                # For providers' webhooks, which come in batches, and may sign their own URL.
                DATA_UPLOAD_MAX_MEMORY_SIZE=25_000_000,
                ALLOWED_HOSTS=["*"],
            )
