"""Which rules apply to each element, and in what order. css-inline works that out.

It is given a copy of the document in which each tag has a number for its style, and rules that
declare only their own numbers. What it writes into each `style` is then the answer.
"""

import re
from collections.abc import Iterator, Sequence

from renderers.inlining.cost import check_cost, work_of
from renderers.inlining.stylesheet import Rule, Sheet, Stylesheets
from renderers.inlining.syntax import MARK
from renderers.inlining.tags import Tags
from renderers.limits import Budget
from renderers.skeleton import interleave

#: The rules that match, the tag's number, and the important rules that match.
_STYLE = re.compile(r"([r\d:;]*+)(?:n:(\d++);?)?([i\d:;]*+)")
#: Elements that are not shown. Those of Office hold its settings.
_UNSEEN = re.compile(r"(?:head|meta|link|base|style|script|noscript|title|xml|[ow]:\w++)(?![^\s>])")
_MATCHED = re.compile(
    rf'<(?!{_UNSEEN.pattern})([^\s>]++)(?: (?!style=)[^\s=>]++="[^"]*+")*+'
    rf' style="(?!n:\d++;?"){_STYLE.pattern}"'
)
_LETTERS = re.compile("[a-zA-Z]++")
_STYLE_TEST = re.compile(r"\[\s*+style\b", re.I)
_NOT_FOR_OUTLOOK = re.compile(r"!(?:--)?\[if\s*+(?:!|\(\s*+!)", re.I)

#: One element of the parsed document. There are many, so it is a plain tuple of:
#: - its index among the document's pieces, or None if a parser made it up, as it does `<tbody>`
#: - its name
#: - its rules, to give to `ranked`
#: - its parent's index among the matches, if the tree was asked for
Match = tuple[int | None, str, str, int | None]


class Matcher:
    """Matches the rules of some stylesheets with any document."""

    def __init__(self, styles: Stylesheets) -> None:
        from css_inline import CSSInliner

        probes = {rule.number: probe for rule in styles.rules if (probe := rule.selector.probe)}
        self._work = work_of(probes.values())
        css = "".join(f"@layer {layer};" for layer in styles.layers)
        css += "".join(_numbered(styles.rules[number], probe) for number, probe in probes.items())
        css, self._tests_style = _STYLE_TEST.subn(f"[{MARK}", css)
        self._inliner = CSSInliner(
            extra_css=css,
            style_tags="keep",
            keep_uninlined_css="none",
            keep_important=False,
            minify_css=True,
        )

    def match(self, tags: Tags, tree: bool, budget: Budget) -> list[Match]:
        """The elements that a rule matches, or with `tree` all of them, in document order.

        Those that only Outlook sees come after the others.
        """
        attributes = tags.attributes
        if self._tests_style:
            attributes = [a and re.sub(r"(?i)\sstyle\b", f" {MARK}", a) for a in attributes]
        # A parser ignores a second `style`, which is the element's own.
        numbered = enumerate(zip(tags.names, attributes, strict=True))
        pieces = [f"<{name} style=n:{index} {rest}" for index, (name, rest) in numbered]
        for index, text in tags.others.items():
            name = _LETTERS.match(text)
            pieces[index] = f"<{name[0]}></{name[0]}>" if name else ""

        hidden = tags.for_outlook
        matches = self._run(_without(hidden, tags.texts, pieces), tree, 0, budget)
        names = {tags.names[index] for index in hidden}
        if any(name and ":" not in name and not _UNSEEN.match(name.lower()) for name in names):
            view = _without(set(_hidden_from_outlook(tags)), tags.texts, pieces)
            more = self._run(view, tree, len(matches), budget)
            # The others are there for what they hand down.
            matches += (each if each[0] in hidden else (None, "", *each[2:]) for each in more)
        return matches

    def _run(self, html: str, tree: bool, offset: int, budget: Budget) -> list[Match]:
        check_cost(self._work, html, budget)
        answered = self._inliner.inline(html)
        budget.check_time()
        if not tree:
            return [
                (int(number) if number else None, name, normal + important, None)
                for name, normal, number, important in _MATCHED.findall(answered)
            ]

        from selectolax.lexbor import LexborHTMLParser

        matches: list[Match] = []
        indexes: dict[int, int] = {}
        for node in budget.timed(LexborHTMLParser(answered).css("*")):
            parent = indexes.get(node.parent.mem_id) if node.parent else None
            indexes[node.mem_id] = offset + len(matches)
            matches.append(_match(node.tag or "", node.attrs.get("style") or "", parent))
        return matches


def select(tags: Tags, selectors: Sequence[str], budget: Budget) -> dict[int, list[int]]:
    """For the index of each tag that a browser sees, those of the selectors that match it."""
    styles = Stylesheets([Sheet(f"{each}{{n:{n}}}") for n, each in enumerate(selectors)], budget)
    found = {}
    for tag, _, rules, _ in Matcher(styles).match(tags, False, budget):
        matching = (styles.rules[number] for number, _ in ranked(rules))
        if tag is not None and tag not in tags.for_outlook:
            found[tag] = sorted({int(r.declarations[0].value) for r in matching if not r.stays})
    return found


def ranked(rules: str) -> list[tuple[int, bool]]:
    """The numbers of a match's rules, weakest first: all of them, then the important ones again."""
    return [(int(number), kind == "i") for kind, number in re.findall(r"([ri])(\d+):", rules)]


def _match(name: str, style: str, parent: int | None) -> Match:
    answer = _STYLE.fullmatch(style)
    if not answer or _UNSEEN.match(name):
        return None, "", "", parent
    normal, number, important = answer.groups()
    return int(number) if number else None, name, normal + important, parent


def _numbered(rule: Rule, probe: str) -> str:
    importance = {each.important for each in rule.declarations}
    body = f"r{rule.number}:1;" * (False in importance)
    body += f"i{rule.number}:1!important" * (True in importance)
    return f"@layer {rule.layer}{{{probe}{{{body}}}}}" if rule.layer else f"{probe}{{{body}}}"


def _without(hidden: set[int], texts: list[str], pieces: list[str]) -> str:
    """The document without some pieces, and without the text after each of those."""
    if hidden:
        texts, pieces = texts.copy(), pieces.copy()
        for index in hidden:
            pieces[index] = texts[index + 1] = ""
    return interleave(texts, pieces)


def _hidden_from_outlook(tags: Tags) -> Iterator[int]:
    start = None
    for index, text in tags.others.items():
        if _NOT_FOR_OUTLOOK.match(text):
            start = index
        elif start is not None and "[endif]" in text:
            yield from range(start, index)
            start = None
