"""A template's text, as an engine is given it."""

from dataclasses import dataclass

#: Where a loader keeps a template that another of the same name hides, and can extend.
OVERRIDDEN = "_overridden/"


@dataclass(frozen=True, slots=True)
class Source:
    """A template's text. It holds no `HOLE`, and is within the size limit."""

    file: str
    text: str
    engine: str
    #: False for a subject or a text part, where nothing is escaped.
    html: bool = True
    #: The line of `file` on which `text` starts, after any front matter.
    first_line: int = 1
    #: It is the subject or the preheader in the file's front matter.
    is_line: bool = False
    #: Render only the block of this name, in an engine that has blocks.
    block: str | None = None
