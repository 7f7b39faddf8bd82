"""Links and images that lead nowhere from an inbox."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from urllib.parse import unquote

from renderers.inspection import Origin, parse_file_name, unescape
from renderers.location import Location
from studio.check.reading.locating import WrittenUrl
from studio.check.reading.references import Reference
from studio.check.rules.leftovers import LEFT_TAG
from studio.check.rules.rule import Fault, listed, rule, shortened
from studio.check.scopes import View
from studio.samples.contexts import dotted
from studio.samples.stand_ins import has_stand_in

_EMPTY = re.compile(r"#?|(?:mailto|tel|sms|https?):/*+|https?:///.*|https?://[?#].*", re.I | re.S)
_SCHEME = re.compile(r"[a-z][a-z0-9+.-]*+:", re.I)
_LOCAL_HOST = (
    r"(?:(?:[\w-]{1,63}\.){0,5}localhost|127(?:\.\d{1,3}){3}|0\.0\.0\.0|\[::1\])(?![\w-]|\.\w)"
)
_LOCAL = re.compile(
    rf"(?:(?:https?:)?//(?:[^/@\s]*+@)?){_LOCAL_HOST}|localhost:\d|file:|[a-z]:[\\/]", re.I
)
_LOCAL_IN_TEXT = re.compile(rf"https?://{_LOCAL_HOST}\S*+", re.I)
_PLACEHOLDER = re.compile(r"\[.+\]|%.+%|-\w+-")
_FOR_PLACEHOLDER = "Give it a full URL. If your provider fills it in, add it to `provider_tags`."
_FOOTER = re.compile(r"""<footer\b|\b(?:class|id)=["'][^"']{0,200}(?:footer|social)""", re.I)
_ANCHOR_END = re.compile(r"</(?:a|mj-button|mj-navbar-link)\b|<a\s", re.I)
_LINKS_COMPARED = 200
_TAG_OR_BLANK = re.compile(r"<[^<>]*+>|\s++")


@rule("empty-url", "error", View, "Give it a URL, or leave it out when there is none.")
def empty_url(view: View) -> Iterator[Fault]:
    for reference in view.references:
        if _EMPTY.fullmatch(reference.url):
            what = f"is only {shortened(reference.url)}" if reference.url else "is empty"
            yield from _fault(view, reference, f"the URL of this {reference.kind} {what}")


@rule("relative-url", "error", View, "Start it with https:// and a host: an inbox has no base URL.")
def relative_url(view: View) -> Iterator[Fault]:
    for reference in view.references:
        if _is_relative(view, reference.url) and not _names_local_image(view, reference):
            advice = _FOR_PLACEHOLDER if _PLACEHOLDER.fullmatch(reference.url) else None
            for fault in _fault(view, reference, f"{_named(reference)} is relative"):
                yield replace(fault, advice=advice)


@rule("missing-image", "error", View, "Correct the name, add the file, or give a full URL.")
def missing_image(view: View) -> Iterator[Fault]:
    for reference in view.references:
        if _is_relative(view, reference.url) and _names_local_image(view, reference):
            message = f"there is no image {shortened(reference.url)} in the template folder"
            yield from _fault(view, reference, message)


@rule("localhost-url", "error", View, "Use an address that recipients can reach.")
def localhost_url(view: View) -> Iterator[Fault]:
    for reference in view.references:
        if _LOCAL.match(reference.url):
            yield from _fault(view, reference, f"{_named(reference)} is on the sender's machine")
    if not view.trace.derived_text and _LOCAL_IN_TEXT.search(view.trace.email.text):
        in_html = {reference.url for reference in view.references}
        for found in _LOCAL_IN_TEXT.finditer(view.source_map.text.text):
            origin = view.source_map.text.origin(found.start(), len(found[0]))
            # A value that is in the HTML too is one fault.
            if (origin and not origin.code) or found[0] not in in_html:
                message = f"the link {shortened(found[0])} in the text is on the sender's machine"
                spot = (
                    Location.of(origin)
                    if origin
                    else Location(view.variant.description.parts["text"])
                )
                yield Fault(message, spot, key="")


@rule("insecure-url", "warning", View, "Use https://.", per_file=True)
def insecure_url(view: View) -> Iterator[Fault]:
    for reference in view.references:
        url = reference.url
        if url[:5].lower() == "http:" and not _LOCAL.match(url) and not _EMPTY.fullmatch(url):
            yield from _fault(view, reference, f"{_named(reference)} uses http:", key="")


@rule("text-lacks-link", "warning", View, "Add it, or delete the text part to have one derived.")
def text_lacks_link(view: View) -> Iterator[Fault]:
    if view.trace.derived_text or view.drafted:
        return
    text = unquote(unescape(view.trace.email.text))
    links = {
        reference.url: reference
        for reference in view.references
        if reference.kind == "link" and reference.url.lower().startswith(("http:", "https:"))
        if _has_label(view, reference) and not has_stand_in(reference.url)
    }
    footer = _FOOTER.search(view.markup.text)
    lacking = [
        shortened(url)
        for url, link in islice(links.items(), _LINKS_COMPARED)
        if _essence(url) not in text
        if _is_part_of_message(view, link, in_footer=bool(footer and footer.start() < _end(link)))
    ]
    if lacking:
        spot = Location(view.variant.description.parts["text"])
        yield Fault(f"the text part lacks the HTML's link to {listed(lacking, 3)}", spot, key="")


def _essence(url: str) -> str:
    """Without what two parts may spell differently: the scheme, tracking, a final slash."""
    bare = re.split(r"[?&]utm_", url.partition("//")[2])[0]
    return unquote(bare).rstrip("/?")


def _end(reference: Reference) -> int:
    return reference.tag.start + len(reference.tag.text)


def _has_label(view: View, link: Reference) -> bool:
    """A linked logo or icon has no counterpart in plain text."""
    if link.tag.name not in ("a", "mj-button"):
        return False
    inside = _ANCHOR_END.split(view.markup.text[_end(link) : _end(link) + 2000], 1)[0]
    return bool(_TAG_OR_BLANK.sub("", inside))


def _is_part_of_message(view: View, link: Reference, in_footer: bool) -> bool:
    """It is made for the recipient, or else is neither in a layout nor in the footer."""
    written = view.locator.url(link)
    if written.value and any(text and text in link.url for _, text in view.samples):
        return True
    return Location.of(written.origin).file in (view.variant.body, None) and not in_footer


def _is_relative(view: View, url: str) -> bool:
    if not url or url[0] == "#" or _SCHEME.match(url) or _LOCAL.match(url) or LEFT_TAG.match(url):
        return False
    return not view.variant.settings.expects(url)


def _names_local_image(view: View, reference: Reference) -> bool:
    """The renderer has replaced those that exist, and looks only for those that templates name."""
    url = reference.url
    is_image = reference.kind != "link" and parse_file_name(url.partition("?")[0]).is_asset
    return is_image and not url.startswith("//") and not view.locator.url(reference).value


def _source_of(view: View, written: WrittenUrl) -> tuple[str, Origin] | None:
    """The context's value that is in the URL, and the innermost tag that names it."""
    if written.value and (printed := written.value.origin) and not written.is_spelt_out:
        paths = [path for path, text in view.samples if text == written.value.text]
        for origin in (printed, *printed.calls):
            words = set(re.findall(r"\w+", origin.code))
            named = [path for path in paths if path[-1] in words]
            if named:
                return dotted(max(named, key=lambda path: len(words.intersection(path)))), origin
    return None


def _named(reference: Reference) -> str:
    return f"the {reference.kind} {shortened(reference.url)}"


def _fault(
    view: View, reference: Reference, message: str, key: str | None = None
) -> Iterator[Fault]:
    written = view.locator.url(reference)
    if (view.drafted and not written.is_spelt_out) or has_stand_in(reference.url):
        return
    # A computed URL differs with each fixture, but two that are written out are two faults.
    if key is None:
        key = reference.url if written.is_spelt_out else reference.kind
    origin = written.origin
    if source := _source_of(view, written):
        message += f" (it comes from {source[0]})"
        # A call that passes a value on is where a better one can be passed.
        origin = source[1] if reference.url.startswith(written.value.text) else origin  # type: ignore[union-attr]
    elif written.value and written.value.origin and written.value.text == reference.url:
        quoted = re.compile(rf"""(["']){re.escape(reference.url)}\1""")
        origin = next((at for at in written.value.origin.calls if quoted.search(at.code)), origin)
    yield Fault(message, Location.of(origin), key=key, habit=written.is_spelt_out and reference.url)
