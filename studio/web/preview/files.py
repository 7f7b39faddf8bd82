"""Showing the project's files: their addresses, their lines, and links to an editor."""

from pathlib import Path
from urllib.parse import quote

from renderers import TemplateError
from renderers.inspection import Reader
from studio.display.images import is_visible

EDITORS = {
    "vscode": "vscode://file{path}:{line}",
    "cursor": "cursor://file{path}:{line}",
    "zed": "zed://file{path}:{line}",
    "idea": "idea://open?file={path}&line={line}",
    "pycharm": "pycharm://open?file={path}&line={line}",
    "sublime": "subl://open?url=file://{path}&line={line}",
}
_EXCERPT_MARGIN = 3
_EXCERPT_WIDTH = 400


def image_url(file: str, data: bytes) -> str:
    """Where the studio serves an image. The query changes with its content."""
    return f"/images/{quote(file)}?{hash(data):x}"


def excerpt(reader: Reader, file: str | None, line: int | None) -> dict[int, str]:
    """The lines around `line` by number, or none if the file cannot be shown."""
    if not (file and line and is_visible(reader, file)):
        return {}
    try:
        lines = reader.text(file).removesuffix("\n").split("\n")
    except TemplateError:
        return {}
    numbers = range(max(line - _EXCERPT_MARGIN, 1), min(line + _EXCERPT_MARGIN, len(lines)) + 1)
    return {number: lines[number - 1][:_EXCERPT_WIDTH] for number in numbers}


def editor_link(editor: str, path: Path, line: int | None = None) -> str:
    """`editor` is a URL with {path} and {line} in it."""
    spelled = quote("/" + path.as_posix().lstrip("/"), safe="/:")
    return editor.replace("{path}", spelled).replace("{line}", str(line or 1))
