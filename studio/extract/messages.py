"""The messages that a folder's emails look up."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field

from renderers import Renderer, TemplateError, TemplateSyntaxError
from renderers.inspection import Outline, is_excluded
from studio.extract.notes import translator_notes

#: A message's context and its id.
Key = tuple[str | None, str]


@dataclass(slots=True)
class Usage:
    """One message, and each place where it is written."""

    plural: str | None = None
    locations: set[tuple[str, int]] = field(default_factory=set)
    #: The other ids under which its engine finds it.
    spellings: set[str] = field(default_factory=set)
    #: For translators.
    notes: list[str] = field(default_factory=list)


def email_outlines(renderer: Renderer) -> dict[str, Outline]:
    """By file. One that does not compile is an error: its messages would be taken for obsolete."""
    outlines: dict[str, Outline] = {}
    for email in renderer.emails():
        for locale in email.locales:
            description = renderer.describe(email.name, locale)
            for problem in description.problems:
                if isinstance(problem, TemplateSyntaxError):
                    raise problem
            # A file's front matter may count in one locale, and not in another.
            for file, outline in description.outlines.items():
                known = outlines.get(file, Outline()).messages
                outlines[file] = Outline(
                    includes=outline.includes, messages=known + outline.messages
                )
    if any(include.name is None for one in outlines.values() for include in one.includes):
        # A computed name may be that of any partial.
        for name in renderer.reader().walk():
            is_wanted = name.is_template and name.is_partial and name.file not in outlines
            if is_wanted and not is_excluded(name.file, renderer.config.exclude):
                with suppress(TemplateError):
                    engine = name.engine or renderer.config.engine
                    outlines[name.file] = renderer.outline(name.file, engine)
    return outlines


def usages(outlines: dict[str, Outline], read: Callable[[str], str]) -> dict[Key, Usage]:
    found: dict[Key, Usage] = {}
    for file, outline in sorted(outlines.items()):
        messages = sorted(outline.messages, key=lambda message: message.line)
        notes: dict[int, list[str]] = {}
        lines = [message.line for message in messages]
        for line, note in translator_notes(read(file), lines) if lines else ():
            notes.setdefault(line, []).append(note)
        for message in messages:
            if not message.name:  # gettext keeps that id for the header.
                continue
            usage = found.setdefault((message.context, message.name), Usage())
            usage.plural = usage.plural or message.plural
            usage.locations.add((file, message.line))
            usage.spellings.update(message.spellings)
            usage.notes += (n for n in notes.pop(message.line, ()) if n not in usage.notes)
    return found
