"""HTML and CSS that the chosen clients would drop."""

import re
from collections.abc import Collection, Iterator
from functools import lru_cache

from selectolax.lexbor import SelectolaxError

from renderers.inspection import NUMBER_ATTRIBUTE, number_elements, unescape
from renderers.location import Location
from renderers.markup.gmail import GMAIL_STYLE_BYTES
from renderers.markup.tokens import Audience, tokenise
from studio.check.features import ADVICE, essential
from studio.check.reading.css import Block, read_rules, read_style
from studio.check.reading.markup import Tag, read_markup
from studio.check.rules.rule import Fault, rule
from studio.check.scopes import View
from studio.clients import uses
from studio.clients.caniemail import Feature, clients_without
from studio.clients.removals import declaration_of, origins_in_stylesheet

#: A client that lacks these properties loses only polish, whatever their values hold.
_POLISH = re.compile(
    r"-|mso-|.*(?:shadow|radius|spacing)|transition|animation|outline|filter|opacity|cursor"
)
_BACKGROUNDS = ("css-linear-gradient", "css-radial-gradient", "css-background-image")
_COLOUR = re.compile(r"#[0-9a-f]{3}|rgb\(|hsl\(|\b(?:white|black|gr[ae]y|navy|blue|red|green)\b")
_INTERACTIVE = re.compile(r":(?:hover|focus|active|checked|visited|target)")
_PSEUDO_ELEMENT = re.compile(r"::?(?:before|after)\b|::[\w-]+")
_STYLE_ATTRIBUTE = re.compile(r"""=(?<=\s(?i:style)=)\s*+("[^"]*+"|'[^']*+'|[^\s>]++)""")
#: After its start tag. An empty cell is as good as hidden.
_EMPTY = re.compile(r"(?:\s|&nbsp;)*+</")


@rule("unsupported-html", "warning", View, "Use something that these clients show.", per_file=True)
def unsupported_html(view: View) -> Iterator[Fault]:
    for tag in view.markup.named(*filter(_is_risky_element, view.markup.names)):
        for feature in essential(uses.in_element(tag.name, tag.attributes), tag.text):
            if message := _unsupported(view, feature, tag):
                yield _fault(message, view.spot_of(tag), feature)
    for url, kind, tag, _ in view.references:
        # A <source> is an offer, which a client that lacks the format passes over.
        if kind == "image" and tag.name != "source":
            for feature in essential(uses.in_image(view.local_images.get(url, url)[:2000])):
                if message := _unsupported(view, feature, tag):
                    yield _fault(message, view.spot_of(tag), feature)


@rule("unsupported-css", "warning", View, "Use something that these clients apply.", per_file=True)
def unsupported_css(view: View) -> Iterator[Fault]:
    """It judges what is sent, since inlining rewrites variables, `rem` and much modern CSS."""
    html = view.trace.email.html or ""
    if any(map(_is_risky, set(_STYLE_ATTRIBUTE.findall(html)))):
        numbered = number_elements(html)
        for tag in read_markup(numbered).elements:
            yield from _in_attribute(view, tag, numbered)
    # By way of the author's own rules, since MJML adds some with fallbacks of their own.
    for tag in view.markup.named("style", "mj-style"):
        if tag.attributes.get("media", "all") in ("all", "screen") and _risky_rules(tag.content):
            yield from _in_stylesheet(view, tag, _kept_risks(html))


@rule("gmail-style-size", "warning", View, "Remove the rules that this email does not need.")
def gmail_style_size(view: View) -> Iterator[Fault]:
    chosen = any(client.startswith("gmail") for client in view.variant.settings.clients)
    if chosen and view.html_size > GMAIL_STYLE_BYTES:
        size = len("".join(_stylesheets(view.trace.email.html or "")).encode())
        if size > GMAIL_STYLE_BYTES:
            yield Fault(
                f"{size / 1024:.1f} KB of CSS stays in <style> after inlining, and Gmail drops "
                f"what passes {GMAIL_STYLE_BYTES // 1024} KB",
                key="",
            )


def _fault(message: str, spot: Location, feature: Feature) -> Fault:
    return Fault(message, spot, feature.slug, ADVICE[feature.slug])


def _stylesheets(html: str) -> list[str]:
    tags = tokenise.named(html, "style")
    return [tag.content for tag in tags if tag.audience is not Audience.OUTLOOK]


@lru_cache(maxsize=1)
def _kept_risks(html: str) -> set[tuple[Feature, str]]:
    return {(feature, name) for css in _stylesheets(html) for _, feature, name in _risky_rules(css)}


@lru_cache(maxsize=256)
def _is_risky_element(name: str) -> bool:
    return any(feature.slug in ADVICE for feature in uses.in_element(name, {}))


@lru_cache(maxsize=4096)
def _essential_in(name: str, value: str) -> list[Feature]:
    return essential(uses.in_declaration(name, value), f"{name}:{value}")


@lru_cache(maxsize=4096)
def _is_risky(quoted_style: str) -> bool:
    return bool(_risks(read_style(unescape(quoted_style.strip(quoted_style[0])))))


def _in_attribute(view: View, tag: Tag, html: str) -> Iterator[Fault]:
    """`tag` is in `html`, which is the finished HTML with its elements numbered."""
    for feature, name in _risks(read_style(tag.attributes.get("style", ""))):
        message = _unsupported(view, feature, tag)
        if not message or _has_fallback(tag.name, tag.attributes, feature):
            continue
        if feature.slug == "css-visibility" and _EMPTY.match(html, tag.start + len(tag.text)):
            continue
        element = view.source_map.element(int(tag.attributes.get(NUMBER_ATTRIBUTE, -1)))
        written = declaration_of(element, name, feature)
        # Otherwise MJML has written it, with a fallback of its own.
        if written or not view.trace.mjml:
            yield _fault(message, Location.of((written or element).origin), feature)


def _in_stylesheet(view: View, tag: Tag, kept: Collection[tuple[Feature, str]]) -> Iterator[Fault]:
    for block, feature, name in _risky_rules(tag.content):
        message = (feature, name) in kept and _unsupported(view, feature, tag)
        if message and _applies(view, block, feature):
            origins = origins_in_stylesheet(view.source_map, block.selector, name)
            yield _fault(
                message, Location.of(origins[0]) if origins else view.spot_of(tag), feature
            )


@lru_cache(maxsize=64)
def _risky_rules(stylesheet: str) -> tuple[tuple[Block, Feature, str], ...]:
    blocks = (b for b in read_rules(stylesheet) if not _INTERACTIVE.search(b.selector))
    return tuple((block, *risk) for block in blocks for risk in _risks(block))


@lru_cache(maxsize=4096)
def _risks(block: Block) -> tuple[tuple[Feature, str], ...]:
    """The features that a block relies on, each with its property."""
    values = dict(block.declarations)
    if generated := block.selector and essential(uses.in_selector(block.selector)):
        # Without words in it, generated content is an ornament or a clearfix.
        content = re.sub(r"\\\w+|\bnone\b", "", values.get("content", ""))
        return ((generated[0], "content"),) if re.search(r"\w", content) else ()
    if values.get("display") == "none" or values.get("mso-hide") == "all":
        return ()
    plain = set()
    risks = []
    for name, value in block.declarations:
        found = _essential_in(name, value)
        if not found:
            plain.add(name.removesuffix("-color"))
        elif name.removesuffix("-color") not in plain and not _POLISH.match(name):
            risks += [(feature, name) for feature in found]
    backdrop = values.get("background-color") or _COLOUR.search(
        uses.PICTURE.sub("", values.get("background", ""))
    )
    return tuple(risk for risk in risks if not (backdrop and risk[0].slug in _BACKGROUNDS))


def _has_fallback(element: str, attributes: Collection[str], feature: Feature) -> bool:
    """The element asks for the same in a way that old clients understand."""
    if feature.slug in (*_BACKGROUNDS, "css-rgba"):
        return "bgcolor" in attributes
    # An image that does not float still stands beside its text.
    return feature.slug == "css-float" and (element == "img" or "align" in attributes)


def _applies(view: View, block: Block, feature: Feature) -> bool:
    """A framework's stylesheet has many rules that match nothing in this email."""
    try:
        nodes = view.document.css(_PSEUDO_ELEMENT.sub("", block.selector) or "*")
    except SelectolaxError:
        return False
    return any(not _has_fallback(node.tag or "", node.attributes, feature) for node in nodes)


def _unsupported(view: View, feature: Feature, tag: Tag) -> str | None:
    if tag.audience is Audience.OUTLOOK:
        return None
    unseen = "outlook.windows" if tag.audience is Audience.OTHERS else ""
    lacking = clients_without(feature.slug, view.variant.settings.clients, unseen)
    return f"{feature.title} does not work in {lacking}" if lacking else None
