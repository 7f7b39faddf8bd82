"""Loading an application's helpers from `module:attribute`."""

import sys
from collections.abc import Mapping
from importlib import import_module
from operator import attrgetter
from pathlib import Path
from types import ModuleType

from renderers.engines.protocol import Helper
from renderers.errors import TemplateSyntaxError


def helpers_file(reference: str, folder: Path | None = None) -> Path | None:
    """The file that a reference names, as `path/to/file.py` or as a module in `folder`."""
    module = reference.rpartition(":")[0]
    if module.endswith(".py"):
        candidates = [Path(folder or "", module), Path(module)]
    else:
        candidates = [folder / f"{module.replace('.', '/')}.py"] if folder else []
    return next((path.absolute() for path in candidates if path.is_file()), None)


def import_helpers(reference: str, folder: Path | None = None) -> dict[str, Helper]:
    """The mapping of names to functions at `module:attribute` or `file.py:attribute`."""
    name, _, attribute = reference.rpartition(":")
    if not name or not attribute:
        raise _error(reference, "write it as module:attribute, such as myapp.mail:HELPERS")
    file = helpers_file(reference, folder)
    if folder and not file:
        _make_importable(name.partition(".")[0], folder.resolve())
    try:
        helpers = attrgetter(attribute)(_run(file, name) if file else import_module(name))
    except Exception as error:
        raise _error(reference, f"{type(error).__name__}: {error}") from error
    if not isinstance(helpers, Mapping) or not all(map(callable, helpers.values())):
        raise _error(reference, f"{attribute} must be a dict of names to functions")
    return dict(helpers)


def _make_importable(package: str, folder: Path) -> None:
    """Templates inside a package can name its modules, whatever the working directory."""
    for place in (folder, *folder.parents):
        if place.name == package and str(place.parent) not in sys.path:
            sys.path.append(str(place.parent))


def _run(file: Path, name: str) -> ModuleType:
    # Run afresh and named by its path: an edit takes effect, and two folders can each have a
    # helpers.py.
    module = sys.modules[str(file)] = ModuleType(str(file))
    module.__file__ = str(file)
    if not name.endswith(".py"):
        module.__package__ = name.rpartition(".")[0]  # For `from .money import cents`.
    exec(compile(file.read_bytes(), file, "exec"), module.__dict__)
    return module


def _error(reference: str, problem: str) -> TemplateSyntaxError:
    return TemplateSyntaxError(f"cannot load the helpers {reference!r}: {problem}", phase="load")
