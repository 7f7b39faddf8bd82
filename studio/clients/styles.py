"""CSS without the declarations, selectors and at-rules that a client drops."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from renderers.markup.css import (
    Declaration,
    Node,
    parse_blocks,
    read_declaration,
    split_list,
)
from renderers.markup.tokens import replace_spans
from studio.clients import uses
from studio.clients.caniemail import Client, Feature, Use, features_named
from studio.clients.removals import Removal

#: The start and end of some CSS, and what takes its place.
_Edit = tuple[int, int, str]

_MSO_HIDE = Feature("mso-hide")
#: Rules inside more than this many others are left as they are.
_DEEPEST = 20


@dataclass(frozen=True, slots=True)
class StyleFilter:
    """Gives the CSS that is left, and the removals, with their offsets in the CSS it was given."""

    client: Client
    #: From the URL of each embedded image to its file.
    files: Mapping[str, str]

    def attribute(self, style: str, element: Use) -> tuple[str, list[Removal]]:
        removals: list[Removal] = []
        nodes = parse_blocks(style, declarations=True)
        edits = (self._declaration(node, "", element, removals) for node in nodes)
        return replace_spans(style, filter(None, edits)), removals

    def sheet(self, css: str) -> tuple[str, list[Removal]]:
        removals: list[Removal] = []
        return replace_spans(css, self._rules(parse_blocks(css), (), removals)), removals

    def lost_image(self, url: str) -> Feature | None:
        return self.client.lost(uses.in_image(self.files.get(url, url)), Use(url))

    def _rules(
        self, nodes: Sequence[Node], outer: tuple[str, ...], removals: list[Removal]
    ) -> Iterator[_Edit]:
        """`outer` are the at-rules and selectors around `nodes`."""
        selector = next((head for head in reversed(outer) if not head.startswith("@")), "")
        for node in nodes if len(outer) <= _DEEPEST else ():
            head, children = node.head, node.children or ()
            if node.children is None and not head.startswith("@"):
                yield from filter(None, [self._declaration(node, selector, Use(""), removals)])
                continue
            features = features_named(["CSS nesting"] if selector else [])
            features += uses.in_at_rule(head) if head.startswith("@") else []
            if lost := self.client.lost(features, Use(" ".join((*outer, head)))):
                removals.append(Removal(lost, node.start, rule=head))
                yield node.start, node.end, ""
            elif head.startswith("@"):
                if head.lower().startswith(("@media", "@supports", "@layer", "@container")):
                    yield from self._rules(children, (*outer, head), removals)
            elif kept := self._selectors(node, removals):
                yield node.start, node.start + len(head), kept
                yield from self._rules(children, (*outer, kept), removals)
            else:
                yield node.start, node.end, ""

    def _selectors(self, node: Node, removals: list[Removal]) -> str:
        kept, selectors = [], split_list(node.head)
        for selector in selectors:
            if lost := self.client.lost(uses.in_selector(selector), Use(selector)):
                removals.append(Removal(lost, node.start, rule=selector))
            else:
                kept.append(selector)
        return node.head if kept == selectors else ", ".join(kept)

    def _declaration(
        self, node: Node, selector: str, element: Use, removals: list[Removal]
    ) -> _Edit | None:
        declaration = read_declaration(node.head)
        if not declaration or not declaration.name:
            return None
        lost, replacement = self._outcome(declaration, element._replace(text=declaration.value))
        if lost:
            removals.append(Removal(lost, node.start, property=declaration.key, rule=selector))
        return (node.start, node.end, replacement) if lost or replacement else None

    def _outcome(self, declaration: Declaration, use: Use) -> tuple[Feature | None, str]:
        """The feature that is lost, and what a browser needs in place of the declaration."""
        name, value = declaration.key, declaration.value
        if self.client.is_word and name == "mso-hide" and value.lower() == "all":
            return _MSO_HIDE, "display:none!important;"
        if self.client.is_word and name == "mso-padding-alt" and use.element in ("td", "th"):
            return None, f"padding:{value}!important;"
        important = features_named(["!important"] if declaration.important else [])
        lost = self.client.lost([*uses.in_declaration(name, value), *important], use)
        if name.startswith("background"):
            lost = lost or next(filter(None, map(self.lost_image, uses.urls_in(value))), None)
        if lost and name == "background" and uses.PICTURE.search(value):
            # The shorthand's colour stays.
            colour = declaration._replace(value=uses.PICTURE.sub("none", value))
            return lost, "" if self._outcome(colour, use)[0] else f"{colour};"
        return lost, ""
