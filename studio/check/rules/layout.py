"""What only a browser can show."""

import math
import re
from collections.abc import Iterator

from renderers import RenderedEmail
from renderers.inspection import Kind
from renderers.location import Location
from studio.check.browser.chromium import SCHEMES
from studio.check.browser.screen import NARROW, Lettering, Overflow, Screen
from studio.check.browser.snapshots import Snapshot
from studio.check.rules.rule import Fault, rule, shortened
from studio.check.scopes import View
from studio.samples.contexts import Path, covers, dotted

#: As long as real ones get: a name or a title that can wrap, and an address or a token that cannot.
_MORE_WORDS = " Featherstonehaugh and the rest of a rather long name"
_MORE_LETTERS = "averylongpartwithoutanyplacetobreakit"
_UNBROKEN = re.compile(r"\S+@\S+|https?://\S+")
_WORDS = re.compile(r"[^\W\d_]{2}")
_CODE = re.compile(r"[A-Z\d\W_]+|\S*\d\S*")


@rule("overflow", "warning", Screen, "Use max-width with width: 100%, and let long words break.")
def overflow(screen: Screen) -> Iterator[Fault]:
    if found := screen.overflow:
        message = f"the email is {found.width} px wide on a {NARROW} px screen{cause_of(found)}"
        yield Fault(message, _spot(screen.view, found), key="")


@rule(
    "long-value-overflow",
    "warning",
    Screen,
    "Give its table `table-layout: fixed`, and its cell `word-wrap: break-word`.",
)
def long_value_overflow(screen: Screen) -> Iterator[Fault]:
    view = screen.view
    if screen.overflow:
        return
    suffixes = _lengthenings(view)
    email = _lengthened(view, suffixes)
    if not email or not (found := screen.overflow_of(email)):
        return
    stretched = (
        p for p, text in view.samples if p in suffixes and text + suffixes[p] in found.text
    )
    path = next(stretched, None)
    uses = (
        s for s, v in view.variant.html_variables if path and v.printed and covers(v.path, path)
    )
    what = f"a long {dotted(path)} makes" if path else "longer values make"
    message = f"{what} the email {found.width} px wide on a {NARROW} px screen"
    yield Fault(message, next(uses, Location()), key="")


@rule("low-contrast", "warning", Screen, "Darken or lighten one of the two colours.")
def low_contrast(screen: Screen) -> Iterator[Fault]:
    seen = set()
    for scheme in SCHEMES:
        for each in screen.lettering(scheme):
            pair, needed = (each.colour, each.background), 3 if each.is_large else 4.5
            if each.contrast and each.contrast < needed and pair not in seen:
                seen.add(pair)
                yield Fault(
                    f"{shortened(each.text, 30)!r} is {each.colour} on {each.background}"
                    f"{' in dark mode' if scheme == 'dark' else ''}: a contrast of "
                    f"{math.floor(each.contrast * 10) / 10}, where it takes {needed}",
                    _spot_of_colour(screen.view, each),
                    key=pair,
                )


@rule("snapshot", "error", Snapshot, "If it looks right, approve it with --update.")
def snapshot(shot: Snapshot) -> Iterator[Fault]:
    if shot.changed:
        others = f" and {len(shot.changed) - 1} more" if len(shot.changed) > 1 else ""
        yield Fault(f"it no longer looks as approved: see {shot.changed[0]}{others}")
    if shot.unapproved:
        yield Fault(f"there is no approved screenshot {shot.unapproved[0]}")


def _lengthenings(view: View) -> dict[Path, str]:
    """What to add to each string that is shown. Numbers, dates and codes keep their length."""
    shown = "\0".join({at.value for at in view.trace.landings if at.place.kind is Kind.TEXT})
    suffixes = {}
    for path, text in view.samples:
        if _UNBROKEN.fullmatch(text) and text in shown:
            suffixes[path] = _MORE_LETTERS
        elif _WORDS.search(text) and not _CODE.fullmatch(text) and text in shown:
            suffixes.setdefault(path, _MORE_WORDS)
    return suffixes


def _lengthened(view: View, suffixes: dict[Path, str]) -> RenderedEmail | None:
    trace = view.retraced(suffixes) if suffixes else None
    if trace is None and len(suffixes) > 1:  # A helper refuses one of them.
        taken = {path: more for path, more in suffixes.items() if view.retraced({path: more})}
        trace = view.retraced(taken)
    return trace.email if trace else None


def cause_of(found: Overflow) -> str:
    if found.fixed_width:
        return f": a <{found.element}> has the fixed width {found.fixed_width}"
    if found.text:
        return f": {shortened(found.text, 40)!r} does not wrap"
    return ": an image does not shrink" if found.element == "img" else ""


def _spot(view: View, found: Overflow) -> Location:
    if found.fixed_width:
        width = re.escape(found.fixed_width.removesuffix("px"))
        return _spot_of_style(view, rf"""(?<!max-)width\s*[:=]["'\s]*{width}\b""") or Location()
    return Location.of(view.locator.match(re.escape(found.text)) if found.text else None)


def _spot_of_colour(view: View, lettering: Lettering) -> Location:
    """Where the less usual of the two colours is set, or else where the text is."""
    is_plain = lettering.colour in ("#ffffff", "#000000")
    colour = lettering.background if is_plain else lettering.colour
    setting = r"(?:background|bgcolor)[\w-]*" if is_plain else r"(?<![\w-])color"
    short = f"|{colour[::2]}" if colour[1::2] == colour[2::2] else ""
    pattern = rf"""(?i){setting}\s*[:=]["'\s]*(?:{colour}{short})\b"""
    return _spot_of_style(view, pattern) or Location.of(
        view.locator.match(re.escape(lettering.text))
    )


def _spot_of_style(view: View, pattern: str) -> Location | None:
    """The one line of a template or a stylesheet that sets something."""
    origins = [
        style.origin
        for each in view.source_map.rules
        for style in each.styles
        if style.origin and re.search(pattern, f"{style.name}: {style.value}")
    ]
    only = view.locator.match(pattern) or (origins[0] if len(origins) == 1 else None)
    return Location.of(only) if only else None
