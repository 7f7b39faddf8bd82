"""An element in its place in the email, and what all the elements of one email share."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from itertools import count

from renderers.limits import Budget
from renderers.mjml.defaults import Defaults
from renderers.mjml.html.lengths import border_width, integer
from renderers.mjml.parser import Element

#: By the number of values in a shorthand such as `padding`: the one for each side.
_SHORTHAND = {
    "top": (0, 0, 0, 0),
    "right": (0, 1, 1, 1),
    "bottom": (0, 0, 2, 2),
    "left": (0, 1, 1, 3),
}


@dataclass(slots=True)
class Page:
    """One email while its body is written. Components leave here what its head must have."""

    writers: Mapping[str, Callable[["Node"], str]]
    defaults: Defaults
    budget: Budget
    #: The least width of a desktop screen.
    breakpoint: str
    #: By class, the declarations for a desktop screen.
    desktop_rules: dict[str, str] = field(default_factory=dict)
    #: The CSS of single elements, and that which all of a kind share.
    own_styles: list[str] = field(default_factory=list)
    styles: dict[str, None] = field(default_factory=dict)
    _ids: "count[int]" = field(default_factory=count)

    def new_id(self) -> str:
        return f"{next(self._ids):016x}"

    def add_phone_style(self, css: str) -> None:
        widest = integer(self.breakpoint) - 1
        self.styles[f"@media only screen and (max-width:{widest}px) {{ {css} }}"] = None

    def check_size(self, size: int) -> None:
        limits = self.budget.limits
        if size > limits.output_size:
            raise limits.exceeded("output_size", "the MJML makes too much HTML").at(phase="mjml")


@dataclass(slots=True)
class Node:
    """An element with all its attributes, defaults included, and the room that it has."""

    page: Page
    element: Element
    attributes: dict[str, str]
    #: The width that its parent gives it, such as "600px".
    room: str
    parent: "Node | None" = None
    #: Its place among its parent's children. Comments and `mj-raw` count.
    index: int = 0
    #: How many of those children are not raw, and so share the room.
    sharers: int = 1
    #: Its own `mj-class`, or else that of its nearest ancestor to have one.
    classes: str = ""

    def html(self) -> str:
        return self.page.writers[self.element.name](self)

    def children(
        self,
        write: Callable[["Node"], str] = html,
        room: str = "",
        handed_down: Mapping[str, str] = {},
        elements: list[Element] | None = None,
    ) -> str:
        """The HTML that `write` gives for each child. Raw ones stand as they are."""
        page, classes = self.page, self.classes
        elements = self.element.children if elements is None else elements
        sharers = len([each for each in elements if each.name != "mj-raw"])
        pieces, size = [], 0
        for index, each in enumerate(elements):
            if each.name == "mj-raw":
                html = each.content
            else:
                attributes = page.defaults.attributes_of(each, handed_down, classes)
                own = each.attributes.get("mj-class", classes)
                child = Node(page, each, attributes, room or self.room, self, index, sharers, own)
                html = write(child)
            pieces.append(html)
            size += len(html)
            page.check_size(size)
        return "".join(pieces)

    def ancestor(self, *names: str) -> "Node | None":
        node = self.parent
        while node and node.element.name not in names:
            node = node.parent
        return node

    def inherited(self, attribute: str, *sources: str) -> str | None:
        """An attribute of the nearest ancestor that is one of `sources`."""
        node = self.ancestor(*sources)
        return node.attributes.get(attribute) if node else None

    def only(self, names: Iterable[str]) -> dict[str, str]:
        return {name: self.attributes[name] for name in names if name in self.attributes}

    def css_classes(self, suffix: str) -> str:
        """Its `css-class`, for a second element that stands for it, such as Outlook's."""
        names = self.attributes.get("css-class")
        return " ".join(f"{name}-{suffix}" for name in names.split()) if names else ""

    def with_css_class(self, names: str) -> str:
        return f"{names} {own}" if (own := self.attributes.get("css-class")) else names

    def padding(self, name: str = "padding", sides: Iterable[str] = ("left", "right")) -> int:
        """The sum of two sides, in pixels."""
        get, total = self.attributes.get, 0
        values = get(name, "").split(None, 4)[:4]
        for side in sides:
            if own := get(f"{name}-{side}"):
                total += integer(own)
            elif values:
                total += integer(values[_SHORTHAND[side][len(values) - 1]])
        return total

    def borders(self, name: str = "border") -> int:
        """The width of the left and right borders together."""
        get = self.attributes.get
        both = get(name, "")
        left, right = get(f"{name}-left") or both, get(f"{name}-right") or both
        return border_width(left) + border_width(right) if left or right else 0

    def inner_width(self) -> int:
        return integer(self.room) - self.padding() - self.borders()

    def separate(self, radius: str = "border-radius") -> str | None:
        """The `border-collapse` of a table, which has round corners only if it is separate."""
        return "separate" if self.attributes.get(radius) else None
