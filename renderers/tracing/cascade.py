"""Which of the declarations that were written for an element won."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from renderers.inlining.properties import longhands
from renderers.markup.attributes import read_attributes
from renderers.markup.css import read_declarations
from renderers.markup.tokens import Kind, Token, tokenise
from renderers.mjml.components import COMPONENTS
from renderers.tracing.origins import Origin, Style, StyleRule
from renderers.tracing.output import Output

#: The selector of the rule that stands for what an element's own tag says.
OWN = "element"
_COUNTED = (r"#[\w-]", r"[.\[]|:(?!is\(|not\(|where\()\w", r"(?:^|[\s>+~(])[a-z]")
#: The inliner works such a value out, so it is no longer spelt as it was written.
_COMPUTED = re.compile(r"\(|rem\b")


def css_cascade(rules: Sequence[StyleRule], finished_style: str) -> list[StyleRule]:
    """`rules`, the weakest first, with the losers marked.

    The finished `style` decides wherever it can, since it knows of layers and of MJML's own styles.
    """
    ranked = sorted(rules, key=lambda rule: (rule.selector == OWN, _specificity(rule.selector)))
    finished = {each.key: each for each in read_declarations(finished_style)}
    covered: set[str] = set()
    winners = []
    # An important declaration beats the others, and otherwise a later one does.
    weakest_first = sorted(finished.values(), key=lambda each: each.important)
    for declaration in reversed(weakest_first):
        key = declaration.key
        rivals = [style for rule in ranked for style in rule.styles if style.name == key]
        rivals.sort(key=lambda style: style.value.endswith("!important"))
        alike = [style for style in rivals if _plain(style.value) == _plain(declaration.value)]
        computed = [style for style in rivals[-1:] if _COMPUTED.search(style.value)]
        if not longhands(key) <= covered:
            winners += (alike or computed)[-1:]
        covered |= longhands(key)
    # Such as a variable, or a logical property that became others.
    winners += {
        s.name: s for rule in ranked for s in rule.styles if s.name not in finished
    }.values()
    return _with_losers_marked(ranked, winners)


def own_rule(tag: Token, origin: Origin | None) -> Iterator[StyleRule]:
    """The `style` attribute of a start tag."""
    if styles := tuple(
        Style(each.key, each.value.strip() + " !important" * each.important, origin)
        for each in read_declarations(read_attributes(tag.attributes).get("style", ""))
    ):
        yield StyleRule(OWN, styles, origin)


def mjml_defaults(output: Output) -> list[StyleRule]:
    """What each `mj-attributes` declares. A class has a selector such as `mj-class big`."""
    rules, is_inside = [], False
    for tag in tokenise(output.text):
        if tag.name == "mj-attributes":
            is_inside = tag.kind is Kind.START_TAG
        elif is_inside and tag.kind is Kind.START_TAG:
            attributes = read_attributes(tag.attributes)
            name = f"mj-class {attributes.pop('name', '')}" if tag.name == "mj-class" else tag.name
            rules.append(_mjml_rule(name, attributes, output.origin(tag.start)))
    return rules


def mjml_cascade(tag: Token, origin: Origin | None, defaults: list[StyleRule]) -> list[StyleRule]:
    """The attributes of the component with this start tag, the weakest first."""
    if tag.name not in COMPONENTS:
        return []
    own = read_attributes(tag.attributes)
    classes = (f"mj-class {name}" for name in own.get("mj-class", "").split())
    selectors = ["mj-all", tag.name, *classes]
    rules = [rule for selector in selectors for rule in defaults if rule.selector == selector]
    known = COMPONENTS[tag.name].attributes
    rules = [
        replace(rule, styles=styles)
        for rule in (*rules, _mjml_rule(OWN, own, origin))
        if (styles := tuple(style for style in rule.styles if style.name in known))
    ]
    return _with_losers_marked(rules, {s.name: s for rule in rules for s in rule.styles}.values())


def _mjml_rule(selector: str, attributes: dict[str, str], origin: Origin | None) -> StyleRule:
    styles = (Style(name, value, origin) for name, value in reversed(attributes.items()))
    return StyleRule(selector, tuple(styles), origin)


def _with_losers_marked(rules: list[StyleRule], winners: Iterable[Style]) -> list[StyleRule]:
    won = set(map(id, winners))
    return [
        replace(rule, styles=tuple(replace(s, overridden=id(s) not in won) for s in rule.styles))
        for rule in rules
    ]


def _specificity(selector: str) -> list[int]:
    """Of the first in a list, and only roughly: it settles ties between equal values."""
    return [len(re.findall(pattern, selector.partition(",")[0])) for pattern in _COUNTED]


def _plain(value: str) -> str:
    return re.sub(r"""[\s"']|!important""", "", value.lower())
