"""What the source map answers with."""

from dataclasses import dataclass

from renderers.location import Location, line_at


@dataclass(frozen=True, slots=True)
class Origin(Location):
    """The place in a template, a stylesheet or a catalogue that wrote something."""

    file: str
    line: int
    #: The template tag that stands there, such as `{{ button(url) }}`. Empty for plain text.
    code: str = ""
    #: The includes, blocks and calls that led there, the innermost first.
    calls: tuple["Origin", ...] = ()


def origin_at(file: str, text: str, offset: int) -> Origin:
    return Origin(file, line_at(text, offset), offset - text.rfind("\n", 0, offset))


@dataclass(frozen=True, slots=True)
class PrintedValue:
    """A value in the output. The code of its origin names the variable."""

    text: str
    origin: Origin | None


@dataclass(frozen=True, slots=True)
class Style:
    """One declaration of a rule, as it is written."""

    name: str
    value: str
    origin: Origin | None
    #: In the rules of an element: another declaration wins over it.
    overridden: bool = False


@dataclass(frozen=True, slots=True)
class StyleRule:
    """A rule of a stylesheet that is inlined. A nested rule's selector includes its parents'."""

    selector: str
    styles: tuple[Style, ...]
    origin: Origin | None


@dataclass(frozen=True, slots=True)
class Element:
    """An element of the finished HTML. Its origin is None if that is not known."""

    tag: str
    origin: Origin | None = None
    #: The start tag that the engine wrote for it, which may be an MJML component's.
    written: str = ""
    #: The values in its attributes and in its own text.
    values: tuple[PrintedValue, ...] = ()
    #: The lines of catalogues that its own text comes from.
    translations: tuple[Origin, ...] = ()
    #: The stylesheets' rules that are inlined on it, the weakest first.
    rules: tuple[StyleRule, ...] = ()
    #: Those of `mj-attributes`, and then what its own tag says, with the selector `element`.
    own_rules: tuple[StyleRule, ...] = ()


@dataclass(frozen=True, slots=True, order=True)
class Branch:
    """A stretch of a template that is shown only under a condition. It starts with its tag."""

    file: str
    line: int
    column: int
    end_line: int
    end_column: int
    #: As it is written: `{% if vip %}`, or `{% else %} of {% if vip %}`.
    condition: str


@dataclass(frozen=True, slots=True)
class Coverage:
    """The branches whose condition a render came to, and those of them that it showed."""

    reached: frozenset[Branch]
    shown: frozenset[Branch]
