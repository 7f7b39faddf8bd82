"""What a template needs, read from its source without running it."""

from dataclasses import dataclass

#: In a path, stands for any item of a list: ("order", "lines", EACH, "price").
EACH = "[]"


@dataclass(frozen=True, slots=True)
class Variable:
    """One use of the context. Names that the template binds itself are traced back or left out."""

    path: tuple[str, ...]
    line: int
    #: Printed, as opposed to only tested, looped over or passed on.
    printed: bool = False
    #: Every strict render of this file fails without `path[0]`. False when in doubt.
    required: bool = False
    #: Printed without escaping.
    raw: bool = False
    #: The first filter or helper that is applied to it.
    helper: str | None = None


@dataclass(frozen=True, slots=True)
class Include:
    """An include, import, partial or parent template."""

    #: None when it is computed.
    name: str | None
    line: int
    #: A missing file is no error.
    optional: bool = False
    #: It runs on every render, with this file's context, so what it requires is required here.
    always: bool = False
    #: This file extends it.
    parent: bool = False


@dataclass(frozen=True, slots=True)
class Mention:
    """One use of a helper, or of a message to translate."""

    name: str
    line: int
    #: A message's plural and its gettext context, where the template spells them out.
    plural: str | None = None
    context: str | None = None
    #: Other ids under which a catalogue's translation of the message is used.
    spellings: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Outline:
    """What one template uses: variables, other files, helpers and messages."""

    variables: tuple[Variable, ...] = ()
    includes: tuple[Include, ...] = ()
    #: Helpers, filters and called names that the engine does not have built in, registered or not.
    helpers: tuple[Mention, ...] = ()
    #: Ids of the messages that are looked up in catalogues.
    messages: tuple[Mention, ...] = ()
    #: Top-level names that the file sets for the files that it includes or is included by.
    assigned: frozenset[str] = frozenset()
    #: The names of all the blocks that the file defines.
    blocks: frozenset[str] = frozenset()
    #: The names of its top-level blocks and macros, if it prints nothing else.
    only_blocks: frozenset[str] = frozenset()
