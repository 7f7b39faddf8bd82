"""A bound on the tree that HTML parses into, since parsers are slow on some shapes, or crash."""

from renderers.limits import Budget, Limits
from renderers.markup.tokens import ATTRIBUTE, VOID, Kind, Token, Tokeniser

# Inside `<svg>` or `<select>`, a parser reads even the content of a `<style>` as tags.
_READINGS = Tokeniser(reads_for_outlook=False), Tokeniser((), reads_for_outlook=False)

_CELLS = {"td", "th"}
#: Starting one of these ends the last one of its name.
_SELF_ENDING = {"a", "dd", "dt", "li", "option", "p", "tbody", "td", "th", "tr"}
#: Ending one of these ends whatever was left open in it.
_ENCLOSING = _SELF_ENDING - {"a"} | {"div", "ol", "table", "ul"}
_SCOPES = {"table", "ol", "ul", "dl"}
#: A parser opens these again in every later block, until their own end tag or their cell's.
_FORMATTING = {"a", "b", "big", "code", "em", "font", "i", "nobr", "s", "small", "strike", "strong"}
_FORMATTING |= {"tt", "u"}
#: It opens at most this many that are just alike.
_MOST_ALIKE = 3
_NEED_NO_END = _SELF_ENDING | _FORMATTING

#: Below this size no shape is costly.
_HARMLESS_SIZE = 30_000
#: `<path/>` is closed in SVG and open in HTML. This many get the benefit of the doubt.
_SELF_CLOSED_ALLOWANCE = 1000
#: Parsers compare each attribute of a tag with all the others.
_MOST_ATTRIBUTES = 500
#: For each tag, a parser may search all the elements that are open, and all of a list's options.
_SECONDS_PER_SEARCH = 8e-9
_OPTION_WEIGHT = 10
_LEFT_OPEN = "formatting tags left open are repeated in each block"


def check_nesting(html: str, budget: Budget) -> None:
    limits = budget.limits
    start_tags = html.count("<") - html.count("</") - html.count("<!")
    if len(html) < _HARMLESS_SIZE and start_tags <= limits.markup_depth:
        return
    for tokenise in _READINGS:
        tree = _Tree(limits)
        has_doubtful_text = False
        for token in budget.clocked(tokenise(html)):
            has_doubtful_text = has_doubtful_text or "<" in token.content
            if token.name and not token.end_tag:
                tree.add(token)
        _check_cost(tree, limits)
        if not has_doubtful_text:
            return


def _check_cost(tree: "_Tree", limits: Limits) -> None:
    if tree.copies > limits.output_size // 4:
        raise limits.exceeded("output_size", _LEFT_OPEN)
    if tree.copies * tree.longest_formatting_tag > limits.memory // 2:
        raise limits.exceeded("memory", _LEFT_OPEN)
    if tree.searches * _SECONDS_PER_SEARCH > limits.timeout:
        raise limits.exceeded("timeout", "too many elements are left open to parse them in time")


class _Tree:
    """What a parser would have open, roughly, and what that would cost it."""

    def __init__(self, limits: Limits) -> None:
        self._limits = limits
        self._open: list[str] = []
        #: For each open element: its attributes, and how many were `_reopened` when it started.
        self._starts: list[tuple[str, int]] = []
        self._allowance = _SELF_CLOSED_ALLOWANCE
        #: A parser adds the attributes of every `<html>` and `<body>` to the first one.
        self._root_attributes = ""
        #: Formatting elements that each later block gets a copy of, by name and attributes.
        self._reopened: list[tuple[str, str]] = []
        #: Elements with no end tag. They count as ended, but a parser may have kept them open.
        self._doubtful = 0
        self.copies = self.searches = self.longest_formatting_tag = 0

    def add(self, tag: Token) -> None:
        name, attributes, closing = tag.name, tag.attributes, tag.kind is Kind.END_TAG
        self.copies += len(self._reopened)
        self.searches += self._doubtful
        if name in ("html", "body"):
            attributes = self._root_attributes = self._root_attributes + attributes + " "
        if len(attributes) > 2 * _MOST_ATTRIBUTES and _has_too_many(attributes):
            what = f"a tag has over {_MOST_ATTRIBUTES} attributes"
            raise self._limits.exceeded("markup_depth", what)
        if closing and self._open and self._open[-1] == name and name not in _CELLS:
            del self._open[-1], self._starts[-1]
        elif name in VOID:
            pass
        elif closing:
            self._end(name)
        elif self._allowance and attributes.endswith("/"):
            self._allowance -= 1
        else:
            self._start(name, attributes)

    def _start(self, name: str, attributes: str) -> None:
        if name in _SELF_ENDING:
            self._end(name)
        if name in _FORMATTING:
            self.longest_formatting_tag = max(self.longest_formatting_tag, len(attributes))
        elif name == "option":
            self._doubtful += _OPTION_WEIGHT
        self._open.append(name)
        self._starts.append((attributes, len(self._reopened)))
        if len(self._open) + len(self._reopened) > self._limits.markup_depth:
            raise self._limits.exceeded("markup_depth", "elements nest too deeply")

    def _end(self, name: str) -> None:
        """End the innermost `name`."""
        stack = self._open
        for depth in range(len(stack) - 1, -1, -1):
            if stack[depth] == name:
                self._end_at(depth)
                return
            if stack[depth] in _SCOPES:
                break
        alike = [index for index, element in enumerate(self._reopened) if element[0] == name]
        if alike and name != "a":
            del self._reopened[alike[-1]]

    def _end_at(self, depth: int) -> None:
        name, *inside = self._open[depth:]
        if name not in _ENCLOSING:
            del self._open[depth], self._starts[depth]
            # A formatting element is copied into each block that is still open inside it.
            self.copies += len(inside) if name in _FORMATTING else 0
            self._doubtful += bool(inside) and name not in _FORMATTING
            return
        in_table = "table" in self._open
        # In a table, the end of a cell or a row leaves no doubt.
        if name not in ("td", "th", "tr") or not in_table:
            self._doubtful += sum(inner not in _NEED_NO_END for inner in inside)
        ended = zip(self._open[depth:], self._starts[depth:], strict=True)
        del self._open[depth:], self._starts[depth:]
        left_open = []
        for inner, (attributes, reopened_before) in ended:
            if inner in _CELLS and in_table:
                del self._reopened[reopened_before:]
                break
            if inner in _FORMATTING:
                # A new link ends the last one, whatever its attributes.
                left_open.append((inner, "" if inner == "a" else attributes))
        for element in left_open:
            if self._reopened.count(element) < _MOST_ALIKE:
                self._reopened.append(element)


def _has_too_many(attributes: str) -> bool:
    return len(ATTRIBUTE.findall(attributes)) > _MOST_ATTRIBUTES
