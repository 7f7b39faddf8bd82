"""Loading an application's helpers, or its Python fixtures, from `module:attribute`."""

import sys
from collections.abc import Mapping
from enum import EnumType
from importlib import import_module
from operator import attrgetter
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

from renderers.errors import TemplateError, TemplateSyntaxError
from renderers.runtime.kinds import proxy_reader


class Imported(NamedTuple):
    """A dict of the application's, and the file of the module that has it."""

    table: dict[str, Any]
    file: str


def is_global(helper: object) -> bool:
    """Whether templates read it as a value. Enums and proxies are callable, but are values too."""
    is_proxy = proxy_reader(type(helper)) is not None  # type: ignore[arg-type]
    return is_proxy or isinstance(helper, EnumType) or not callable(helper)


def helpers_file(reference: str, folder: Path | None = None) -> Path | None:
    """The file that a reference names, as `path/to/file.py` or as a module in `folder`."""
    module = reference.rpartition(":")[0]
    if module.endswith(".py"):
        candidates = [Path(folder or "", module), Path(module)]
    else:
        candidates = [folder / f"{module.replace('.', '/')}.py"] if folder else []
    return next((path.absolute() for path in candidates if path.is_file()), None)


def import_helpers(reference: str, folder: Path | None = None) -> dict[str, Any]:
    """The functions and global values at `module:attribute` or `file.py:attribute`."""
    return import_table("helpers", reference, folder).table


def import_table(what: str, reference: str, folder: Path | None) -> Imported:
    failed = f"cannot load the {what} {reference!r}"
    name, _, attribute = reference.rpartition(":")
    if not name or not attribute:
        problem = f"write it as module:attribute, such as myapp.mail:{what.upper()}"
        raise TemplateSyntaxError(f"{failed}: {problem}", phase="load")
    file = helpers_file(reference, folder)
    if folder and not file:
        _make_importable(name.partition(".")[0], folder.resolve())
    try:
        module = _run(file, name) if file else import_module(name)
        table = attrgetter(attribute)(module)
    except (Exception, SystemExit) as error:
        raise raised_by_application(failed, error) from error
    if not isinstance(table, Mapping) or not all(isinstance(key, str) for key in table):
        raise TemplateSyntaxError(f"{failed}: {attribute} must be a dict by name", phase="load")
    return Imported(dict(table), module.__file__ or name)


def raised_by_application(what: str, error: BaseException) -> TemplateError:
    """An error at the last line of the application's own code that `error` passed."""
    from sysconfig import get_path
    from traceback import extract_tb

    places = [(frame.filename, frame.lineno) for frame in extract_tb(error.__traceback__)]
    if isinstance(error, SyntaxError) and error.filename:
        places.append((error.filename, error.lineno))
    foreign = ("<", get_path("stdlib"), get_path("purelib"), str(Path(__file__).parent))
    file, line = next((p for p in reversed(places) if not p[0].startswith(foreign)), (None, None))
    message = f"{what}: {type(error).__name__}: {error}"
    return TemplateSyntaxError(message, file=file, line=line, phase="load")


def _make_importable(package: str, folder: Path) -> None:
    """Templates inside a package can name its modules, whatever the working directory."""
    for place in (folder, *folder.parents):
        if place.name == package:
            search_last(place.parent)


def search_last(folder: Path) -> None:
    """Let modules be imported from a folder. A console script lacks even the working one."""
    if str(folder) not in sys.path:
        sys.path.append(str(folder))


def _run(file: Path, name: str) -> ModuleType:
    # Run afresh and named by its path: an edit takes effect, and two folders can each have a
    # helpers.py.
    module = sys.modules[str(file)] = ModuleType(str(file))
    module.__file__ = str(file)
    package = "" if name.endswith(".py") else name.rpartition(".")[0]
    module.__package__ = package  # For `from .money import cents`.
    search_last(file.parents[package.count(".") + 1] if package else file.parent)
    exec(compile(file.read_bytes(), str(file), "exec"), module.__dict__)
    return module
