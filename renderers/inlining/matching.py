"""Which rules apply to each element, and in what order. css-inline works that out.

It is given a copy of the document in which each tag has a number for its style, and rules that
declare only their own numbers. What it writes into each `style` is then the answer. How
css-inline spells its output is no promise of its own, so pyproject.toml bounds its version.
"""

import re
from collections.abc import Sequence

from selectolax.lexbor import LexborHTMLParser

from renderers.inlining.cost import check_cost, work_of
from renderers.inlining.stylesheet import Rule, Sheet, Stylesheets
from renderers.inlining.tags import Tags
from renderers.limits import Budget
from renderers.markup.css import MARK
from renderers.markup.tokens import RAW_TEXT, Audience

#: The rules that match, the tag's number, and the important rules that match.
_STYLE = re.compile(r"([r0-9:;]*+)(?:n:([0-9]++);?)?([i0-9:;]*+)")
#: Elements that are not shown. Those of Office hold its settings.
_UNSEEN = re.compile(r"(?:head|meta|link|base|style|script|noscript|title|xml|[ow]:\w++)(?![^\s>])")
_MATCHED = re.compile(
    rf'<(?!/|{_UNSEEN.pattern})([^ >]++)(?: (?!style=)[^ =>]++="[^"]*+")*+'
    rf' style="(?!n:[0-9]++;?"){_STYLE.pattern}"'
)
#: The copy's name for a `style` attribute, where selectors test it.
_OWN_STYLE = f"{MARK}-style"
_STYLE_NAME = re.compile(r"\sstyle\b", re.I)
_STYLE_TEST = re.compile(r"\[\s*+style\b", re.I)

#: One element of the parsed document. There are many, so it is a plain tuple of:
#: - its index among the document's tokens, or None if a parser made it up, as it does `<tbody>`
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
        css += "".join(_probe_rule(styles.rules[number], probe) for number, probe in probes.items())
        css, self._tests_style = _STYLE_TEST.subn(f"[{_OWN_STYLE}", css)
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
        matches = self._run(self._numbered(tags, Audience.OUTLOOK), tree, 0, budget)
        tokens, outlook = tags.tokens, Audience.OUTLOOK
        hidden = {index for index, tag in enumerate(tokens) if tag.audience is outlook}
        names = {tokens[index].name for index in hidden}
        if any(name and ":" not in name and not _UNSEEN.match(name) for name in names):
            more = self._run(self._numbered(tags, Audience.OTHERS), tree, len(matches), budget)
            # The others are there for what they hand down.
            matches += (each if each[0] in hidden else (None, "", *each[2:]) for each in more)
        return matches

    def _numbered(self, tags: Tags, left_out: Audience) -> str:
        """The copy for css-inline, without comments, raw text, and what is for `left_out`."""
        html, parts, position = tags.html, [], 0
        is_shown = True
        for index, tag in enumerate(tags.tokens):
            if is_shown:
                parts.append(html[position : tag.start])
            position, is_shown = tag.end, tag.audience is not left_out
            if not is_shown or not tag.name:
                continue
            if tag.name in RAW_TEXT:
                parts.append(f"<{tag.name}></{tag.name}>")
                continue
            rest = tag.attributes
            if self._tests_style:
                rest = _STYLE_NAME.sub(f" {_OWN_STYLE}", rest)
            # A parser ignores a second `style`, which is the element's own.
            parts.append(f"{tag.opening} style=n:{index} {rest}>")
        return "".join(parts) + html[position:] * is_shown

    def _run(self, html: str, tree: bool, offset: int, budget: Budget) -> list[Match]:
        check_cost(self._work, html, budget)
        answered = self._inliner.inline(html)
        budget.check_time()
        if not tree:
            return [
                (int(number) if number else None, name, normal + important, None)
                for name, normal, number, important in _MATCHED.findall(answered)
            ]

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
        if tag is not None and tags.tokens[tag].audience is not Audience.OUTLOOK:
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


def _probe_rule(rule: Rule, probe: str) -> str:
    importance = {each.important for each in rule.declarations}
    body = f"r{rule.number}:1;" * (False in importance)
    body += f"i{rule.number}:1!important" * (True in importance)
    return f"@layer {rule.layer}{{{probe}{{{body}}}}}" if rule.layer else f"{probe}{{{body}}}"
