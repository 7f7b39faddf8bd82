"""Proposals for `[emails]` and `[aliases]`, where a folder's names follow none of our rules."""

import re

from renderers import Renderer
from renderers.inspection import FileName, folder_of, is_excluded, unresolved_includes
from studio.project.web_pages import text_of

#: Words that tell a file's part, anywhere in its path. None leaves that to the suffix.
_PARTS = {
    **dict.fromkeys(("subject", "subjects", "subj", "head", "title", "titles"), "subject"),
    **dict.fromkeys(("html", "rich"), "html"),
    **dict.fromkeys(("text", "txt", "plain", "plaintext"), "text"),
    **dict.fromkeys(("body", "bodies", "message", "content")),
}
_WORD = "|".join(_PARTS)
_PART_WORD = re.compile(rf"(?:^|(?<=/))({_WORD})[-_/]|(?:[-_.]|/(?=\w+$))({_WORD})\b", re.I)
_ONE_LINE_OF_TEXT = re.compile(r"\s*+[^<\n]{1,300}+\s*+")
_FILLERS = re.compile(r"partial|layout|template|e?mail|[\W_]")


def proposed_emails(renderer: Renderer) -> dict[str, dict[str, str]]:
    """Files that are listed apart, and whose names differ only in words such as `rich`."""
    reader, entries = renderer.reader(), renderer.emails()
    listed_as = {file: entry.name for entry in entries for file in entry.files}
    groups: dict[str, list[tuple[str, str]]] = {}
    for name in _templates(renderer):
        path = folder_of(name.file) + name.stem
        words = [(first or last).lower() for first, last in _PART_WORD.findall(path)]
        part = next(filter(None, map(_PARTS.get, words)), name.part)
        is_subject = part == "subject" and _ONE_LINE_OF_TEXT.fullmatch(text_of(reader, [name.file]))
        if is_subject or (part != "subject" and name.file in listed_as):
            groups.setdefault(_PART_WORD.sub("", path), []).append((part, name.file))
    return {
        email: dict(parts)
        for email, parts in groups.items()
        if len(dict(parts)) == len(parts) and len({listed_as.get(file) for _, file in parts}) > 1
    }


def proposed_aliases(renderer: Renderer) -> dict[str, str]:
    """For each include that finds nothing, the one file that can be meant, if there is one."""
    reader, templates = renderer.reader(), _templates(renderer)
    missing = unresolved_includes(reader, renderer.config)
    by_name: dict[str, list[str]] = {}
    for name in templates:
        by_name.setdefault(_essence(name.stem), []).append(name.file)
    found = {name: by_name.get(_essence(name), []) for name in missing if "/" not in name}
    # One unknown name around a block, and one file that prints such a block, belong together.
    wrappers = [
        name
        for name, files in found.items()
        if not files
        and re.search(rf"#>\s*{re.escape(name)}\b", text_of(reader, [missing[name].file]))
    ]
    if len(wrappers) == 1:
        layouts = (
            name.file for name in templates if "@partial-block" in text_of(reader, [name.file])
        )
        found[wrappers[0]] = list(layouts)
    return {
        name: files[0]
        for name, files in found.items()
        if len(files) == 1 and files[0] != missing[name].file
    }


def _templates(renderer: Renderer) -> list[FileName]:
    """Without the variants in other locales, which follow the file that the config names."""
    config = renderer.config
    return [
        name
        for name in renderer.reader().walk()
        if name.is_template and name.locale in (None, config.default_locale)
        if not is_excluded(name.file, config.exclude)
    ]


def _essence(name: str) -> str:
    """The same for `EmailFooter` and `_footer-partial`."""
    return _FILLERS.sub("", name.lower()) or name.lower()
