"""Inlines a document's CSS. Only start tags and `<style>` elements change."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from hashlib import blake2b
from typing import Any, NamedTuple

from renderers.cache import RepeatCache
from renderers.inlining.cascade import Strengths
from renderers.inlining.cost import check_length
from renderers.inlining.elements import Element, Elements
from renderers.inlining.head import HeadWriter, Wrapped, restatement, wrap
from renderers.inlining.lowering import lower_media, may_need_lowering
from renderers.inlining.matching import Matcher
from renderers.inlining.selectors import digest, is_unused, renamed, safe_names
from renderers.inlining.stylesheet import Rule, Sheet, Stylesheets
from renderers.inlining.syntax import MARK, split_list
from renderers.inlining.tags import Tags, read_attributes, with_attributes, with_body
from renderers.limits import Budget
from renderers.markup.patterns import IN_TAG

#: Gmail ignores the `<style>` elements that go past this many characters in all.
GMAIL_CSS_LIMIT = 16_000

_STYLE = re.compile(rf"(style)({IN_TAG})>(.*?)(</style[^>]*+>|)\Z", re.I | re.S)
#: The opt-outs of juice, premailer and css-inline.
_OPT_OUT = re.compile(
    r"""\sdata-(?:embed(?:=(?:"[^"]*"|'[^']*'|[^\s>]*))?|(?:premailer|css-inline)=["']?ignore["']?)"""
    r"(?![\w-])",
    re.I,
)
_AMP = re.compile(r"(?:^|\s)(?:amp|⚡)(?:4email)?(?![^\s=/])", re.I)
#: Stands for "not in Outlook", which reads no `@media`.
_MOST_CLIENTS = "@media all"


class Inlined(NamedTuple):
    html: str
    #: It has rules for classes that it does not use, which `lean` would drop.
    has_unused_rules: bool = False


@dataclass(frozen=True, slots=True)
class _StyleElement:
    start_tag: str
    sheet: Sheet
    end_tag: str
    is_left_alone: bool

    def holding(self, css: str) -> str:
        return self.start_tag + css + self.end_tag


def inline_css(html: str, budget: Budget) -> str:
    return inline(html, budget, RepeatCache(0)).html


def inline(html: str, budget: Budget, cache: RepeatCache[Any], lean: bool = False) -> Inlined:
    """Inline what can be, and leave the other rules in their `<style>`. Nothing is read or fetched.

    `cache` keeps styles that come again. They may hold a recipient's values, so nothing else does.
    """
    tags = Tags(html)
    found = dict(_style_elements(tags))
    sheets = tuple(each.sheet for each in found.values() if not each.is_left_alone)
    has_variables = "var(--" in html and any("var(--" in (a or "") for a in tags.attributes)
    if is_amp(tags):
        return Inlined(html)
    if not sheets and not has_variables:
        return Inlined(tags.joined({n: each.holding(each.sheet.css) for n, each in found.items()}))
    if "body" not in tags.names and not any((n or "").lower() == "body" for n in tags.names):
        tags = Tags(with_body(html))
        found = dict(_style_elements(tags))

    key, styles, matcher = _read(sheets, cache, budget)
    unread = styles.unread + "".join(e.sheet.css for e in found.values() if e.is_left_alone)
    elements = Elements(tags, styles, matcher, unread, has_variables, (cache, key), budget)
    strengths = Strengths(elements.stylings, styles.rules)
    names = safe_names(styles.escaped_classes, tags.classes()) if styles.escaped_classes else {}
    restated = _Restated(strengths, names)
    changed = _start_tags(tags, elements, restated, names, "\\" in unread, budget)

    def remains(rule: Rule) -> bool:
        if rule.number not in elements.matched:
            # A layer is a framework's, and so are not its rules for mail clients.
            return not rule.layer and not (lean and is_unused(rule.selector.text, used))
        return rule.stays or rule.number in elements.without_tag

    def write() -> list[str]:
        head = HeadWriter(
            remains, elements.inlined, strengths, names, elements.scope, elements.keep_variables
        )
        return [head.sheet(s.css, each) for s, each in zip(sheets, styles.statements, strict=True)]

    used = tags.classes() if lean else set()
    added, written = restated.css(), write()
    size = len(added) + len(unread) - len(styles.unread) + sum(map(len, written))
    if size > GMAIL_CSS_LIMIT and not lean:
        lean, used = True, tags.classes()
        written = write()
    for index, each in found.items():
        css = each.sheet.css if each.is_left_alone else written.pop(0)
        changed[index] = each.holding(css) if css.strip() or each.is_left_alone else ""
    html = tags.joined(changed)
    if added:
        html = _with_style(html, added)
    unmatched = (rule for rule in styles.rules if rule.number not in elements.matched)
    return Inlined(html, not lean and any("." in rule.selector.text for rule in unmatched))


def keep_styles(html: str) -> str:
    """Mark each `<style>` so that `inline` leaves it in place, and only lowers modern CSS."""
    tags = Tags(html)
    changed = {}
    for index, element in _style_elements(tags):
        mark = MARK if may_need_lowering(element.sheet.css) else "data-embed"
        changed[index] = f"<style {mark}{tags.others[index][5:]}"
    return tags.joined(changed)


def is_amp(tags: Tags) -> bool:
    """AMP allows no `!important`, and its own stylesheet hides the body."""
    roots = (n for n, name in enumerate(tags.names[:20]) if name and name.lower() == "html")
    return any(_AMP.search(tags.attributes[index] or "") for index in roots)


class _Restated:
    """The classes that are made up for elements whose cascade must be restated."""

    def __init__(self, strengths: Strengths, safe_names: dict[str, str]) -> None:
        self._strengths = strengths
        self._safe_names = safe_names
        self._rules: dict[str, list[Wrapped]] = {}

    def class_for(self, element: Element) -> str | None:
        boxes = [(pseudo, self._strengths.restated(each)) for pseudo, each in element.boxes]
        if not any(entries for _, entries in boxes):
            return None

        def rules(name: str) -> list[Wrapped]:
            return [rule for box in boxes for rule in restatement(name, *box, element.states)]

        name = "ms-" + digest(repr(rules("")))
        self._rules[name] = [(at, self._renamed(css)) for at, css in rules(name)]
        return name

    def css(self) -> str:
        """An element has one such class, so only the order within each class matters."""
        numbered = (each for rules in self._rules.values() for each in enumerate(rules))
        return wrap(rule for _, rule in sorted(numbered, key=lambda each: (each[0], each[1][0])))

    def _renamed(self, css: str) -> str:
        return renamed(css, self._safe_names)


def _start_tags(
    tags: Tags,
    elements: Elements,
    restated: _Restated,
    safe: dict[str, str],
    keep_unsafe: bool,
    budget: Budget,
) -> dict[int, str]:
    """The tags that change, by index."""
    made_up = {element: restated.class_for(element) for element in set(elements.by_tag.values())}
    written: dict[tuple[str | None, str, Element], str] = {}
    changed = {}
    for index, element in elements.by_tag.items():
        name, text = tags.names[index], tags.attributes[index] or ""
        if (tag := written.get((name, text, element))) is None:
            changes: dict[str, str | None] = {}
            added = made_up[element]
            if element.attributes or added or safe:
                present = read_attributes(text)
                classes = present.get("class", "").split()
                new = [safe.get(each, each) for each in classes] + ([added] if added else [])
                if new != classes:
                    changes["class"] = " ".join(dict.fromkeys(classes * keep_unsafe + new))
                changes |= {n: value for n, value in element.attributes.items() if n not in present}
            if element.style is not None:
                changes["style"] = element.style or None
            tag = written[name, text, element] = f"<{name}{with_attributes(text, changes)}"
            budget.allocate(len(tag))
        changed[index] = tag
    if sum(map(len, changed.values())) > 2 * budget.limits.output_size:
        what = "the HTML is too long once its CSS is inlined"
        raise budget.limits.exceeded("output_size", what).at(phase="inline")
    return changed


def _read(
    sheets: tuple[Sheet, ...], cache: RepeatCache[Any], budget: Budget
) -> tuple[bytes, Stylesheets, Matcher]:
    known: tuple[bytes, Stylesheets, Matcher] | None = cache.get((Matcher, sheets))
    if known is None:
        css = "".join(sheet.css for sheet in sheets)
        check_length(css, budget.limits)
        styles = Stylesheets(sheets, budget)
        known = blake2b(repr(sheets).encode()).digest(), styles, Matcher(styles)
        cache.offer((Matcher, sheets), known, 16 * len(css) + 1500 * len(styles.rules) + 2000)
    return known


def _style_elements(tags: Tags) -> Iterator[tuple[int, _StyleElement]]:
    """Those that browsers see, by their index among the pieces."""
    for_outlook = {index for comment in tags.for_outlook for index in comment}
    # Between the halves of `<!--[if !mso]><!-->`, styles are for some clients only.
    conditional = False
    for index, text in tags.others.items():
        if text[0] == "!":
            if text.endswith(("endif]-->", "endif]>")):
                conditional = False
            elif text.startswith(("!--[if", "![if")):
                conditional = True
        elif index not in for_outlook and (found := _STYLE.match(text)):
            written, opted_out = _OPT_OUT.subn("", found[2])
            attributes = read_attributes(written)
            media = attributes.get("media", "")
            condition = _MOST_CLIENTS if conditional else ""
            if not {"", "all", "screen"} & set(split_list(media.lower())):
                condition = lower_media(f"@media {media}").replace("<", "")
            is_css = attributes.get("type", "").lower() in ("", "text/css")
            start_tag = f"<{found[1]}{written.replace(f' {MARK}', '')}>"
            sheet = Sheet(found[3], condition, stays=MARK in written)
            yield index, _StyleElement(start_tag, sheet, found[4], bool(opted_out) or not is_css)


def _with_style(html: str, css: str) -> str:
    """With one more `<style>`, just before the body or the end of the head."""
    tags = Tags(html)
    for_outlook = {index for comment in tags.for_outlook for index in comment}
    bodies = [n for n, name in enumerate(tags.names) if name and name.lower() == "body"]
    body = next((index for index in bodies if index not in for_outlook), bodies[0])
    before, end_tag, after = tags.texts[body].partition("</head>")
    tags.texts[body] = f"{before}<style>{css}</style>{end_tag}{after}"
    return tags.joined({})
