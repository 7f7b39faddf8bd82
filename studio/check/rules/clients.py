"""HTML and CSS that the chosen clients would drop."""

import re
from collections.abc import Collection, Iterator
from functools import lru_cache

from studio.check import features
from studio.check.caniemail import clients_without
from studio.check.css import Block, read_rules, read_style
from studio.check.features import Feature, Matcher
from studio.check.gmail import GMAIL_STYLE_BYTES
from studio.check.markup import Audience, Tag
from studio.check.rules.rule import Fault, rule
from studio.check.scopes import View
from studio.check.source_files import Spot

_DECLARATIONS = Matcher(features.DECLARATIONS)
_SELECTORS = Matcher(features.SELECTORS)
_TAGS = Matcher(features.TAGS)
_IMAGES = Matcher(features.IMAGES)

_TAG_NAMES = frozenset(re.findall(r"^<(\w+)", "\n".join(f.pattern for f in features.TAGS), re.M))
#: A client that lacks these properties loses only polish, whatever their values hold.
_POLISH = re.compile(
    r"-|mso-|.*(?:shadow|radius|spacing)|transition|animation|outline|filter|opacity|cursor"
)
_BACKGROUNDS = ("css-linear-gradient", "css-radial-gradient", "css-background-image")
_PAINT = re.compile(r"(?:url|[\w-]*gradient)\((?:[^()]|\([^()]*\))*\)", re.I)
_COLOUR = re.compile(r"#[0-9a-f]{3}|rgb\(|hsl\(|\b(?:white|black|gr[ae]y|navy|blue|red|green)\b")
_INTERACTIVE = re.compile(r":(?:hover|focus|active|checked|visited|target)")
_PSEUDO_ELEMENT = re.compile(r"::?(?:before|after)\b|::[\w-]+")
_STYLE = re.compile(r"<!--(?!>|<!).*?(?:-->|\Z)|<style\b[^>]*+>(.*?)(?:</style|\Z)", re.S | re.I)


@rule("unsupported-html", "warning", View, "Use something that these clients show.", per_file=True)
def unsupported_html(view: View) -> Iterator[Fault]:
    for tag in view.markup.named(*_TAG_NAMES):
        for feature in _TAGS.find(tag.text):
            if message := _unsupported(view, feature, tag):
                yield Fault(message, view.spot_of(tag), feature.slug, feature.advice)
    for url, kind, tag, _ in view.references:
        # A <source> is an offer, which a client that lacks the format passes over.
        if kind == "image" and tag.name != "source":
            for feature in _IMAGES.find(view.local_images.get(url, url)[:2000]):
                if message := _unsupported(view, feature, tag):
                    yield Fault(message, view.spot_of(tag), feature.slug, feature.advice)


@rule("unsupported-css", "warning", View, "Use something that these clients apply.", per_file=True)
def unsupported_css(view: View) -> Iterator[Fault]:
    for tag in view.markup.elements:
        if style := tag.attributes.get("style"):
            for feature, _ in _risks(read_style(style)):
                message = _unsupported(view, feature, tag)
                if message and not _has_fallback(tag.name, tag.attributes, feature):
                    yield Fault(message, view.spot_of(tag), feature.slug, feature.advice)
        if tag.name.endswith("style") and tag.attributes.get("media", "all") in ("all", "screen"):
            yield from _in_stylesheet(view, tag)


@rule("gmail-style-size", "warning", View, "Remove the rules that this email does not need.")
def gmail_style_size(view: View) -> Iterator[Fault]:
    chosen = any(client.startswith("gmail") for client in view.variant.settings.clients)
    if chosen and view.html_size > GMAIL_STYLE_BYTES:
        size = len("".join(_STYLE.findall(view.trace.email.html or "")).encode())
        if size > GMAIL_STYLE_BYTES:
            yield Fault(
                f"{size / 1024:.1f} KB of CSS stays in <style> after inlining, and Gmail drops "
                f"what passes {GMAIL_STYLE_BYTES // 1024} KB",
                key="",
            )


def _in_stylesheet(view: View, tag: Tag) -> Iterator[Fault]:
    for block, feature, name in _risky_rules(tag.content):
        if (message := _unsupported(view, feature, tag)) and _applies(view, block, feature):
            selector = " ".join(block.selector.split())
            rules = (each for each in view.source_map.rules if each.selector == selector)
            origins = [each.properties[name] for each in rules if name in each.properties]
            spot = Spot.of(origins[-1]) if origins else view.spot_of(tag)
            yield Fault(message, spot, feature.slug, feature.advice)


@lru_cache(maxsize=64)
def _risky_rules(stylesheet: str) -> tuple[tuple[Block, Feature, str], ...]:
    blocks = (b for b in read_rules(stylesheet) if not _INTERACTIVE.search(b.selector))
    return tuple((block, *risk) for block in blocks for risk in _risks(block))


@lru_cache(maxsize=4096)
def _risks(block: Block) -> tuple[tuple[Feature, str], ...]:
    """The features that a block relies on, each with its property."""
    values = dict(block.declarations)
    if generated := _SELECTORS.find(block.selector):
        # Without words in it, generated content is an ornament or a clearfix.
        content = re.sub(r"\\\w+|\bnone\b", "", values.get("content", ""))
        return ((generated[0], "content"),) if re.search(r"\w", content) else ()
    if values.get("display") == "none" or values.get("mso-hide") == "all":
        return ()
    plain = set()
    risks = []
    for name, value in block.declarations:
        found = _DECLARATIONS.find(f"{name}:{value}")
        if not found:
            plain.add(name.removesuffix("-color"))
        elif name.removesuffix("-color") not in plain and not _POLISH.match(name):
            risks += [(feature, name) for feature in found]
    backdrop = values.get("background-color") or _COLOUR.search(
        _PAINT.sub("", values.get("background", ""))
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
    from selectolax.lexbor import SelectolaxError

    try:
        nodes = view.document.css(_PSEUDO_ELEMENT.sub("", block.selector) or "*")
    except SelectolaxError:
        return False
    if feature.slug == "css-visibility":  # An empty cell is as good as hidden.
        nodes = [node for node in nodes if node.text().strip() or node.css_first("img")]
    return any(not _has_fallback(node.tag or "", node.attributes, feature) for node in nodes)


def _unsupported(view: View, feature: Feature, tag: Tag) -> str | None:
    if tag.audience is Audience.OUTLOOK:
        return None
    unseen = "outlook.windows" if tag.audience is Audience.OTHERS else ""
    lacking = clients_without(feature.slug, view.variant.settings.clients, unseen)
    return f"{feature.title} does not work in {lacking}" if lacking else None
