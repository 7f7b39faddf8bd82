"""What looks right in a browser, and goes wrong once a client has dropped what it lacks."""

from collections import Counter
from collections.abc import Iterator
from difflib import SequenceMatcher

from renderers.location import Location
from studio.check.browser.screen import Lettering, Screen
from studio.check.rules.layout import cause_of
from studio.check.rules.rule import Fault, rule, shortened
from studio.clients import Client, find_client

#: The room that an email has on a phone, and in a reading pane.
_PHONE, _DESKTOP = 375, 800
#: Text below the first contrast cannot be read. From the second on, it was meant to be.
_UNREADABLE, _READABLE = 2, 3

#: A fault's kind, the number of its element, and what to say.
_Break = tuple[str, int, str]

_ADVICE = {
    "unreadable": "Give it a plain background-color that the text can be read on.",
    "shows": "Hide it with display:none and mso-hide:all in its own style, and in each table's.",
    "lost": "Give this client the same words in plain HTML.",
    "overflows": "Give it a width attribute that fits, or put it in a table that has one.",
}


@rule("client-breaks", "warning", Screen, "See it in the preview, with that client chosen.")
def client_breaks(screen: Screen) -> Iterator[Fault]:
    """Each kind is reported once for a client, at the first element that has it."""
    clients: dict[_Break, list[str]] = {}
    for client in dict.fromkeys(map(find_client, screen.view.variant.settings.clients)):
        first = {found[0]: found for found in reversed(list(_breaks(screen, client)))}
        for found in first.values():
            clients.setdefault(found, []).append(client.title)
    for (kind, number, problem), titles in clients.items():
        spot = Location.of(screen.view.source_map.element(number).origin)
        yield Fault(f"in {', '.join(titles)}, {problem}", spot, (kind, *titles), _ADVICE[kind])


def _breaks(screen: Screen, client: Client) -> Iterator[_Break]:
    email = screen.in_client(client)
    if email is None:
        return
    width = _PHONE if client.is_on_a_phone else _DESKTOP
    # A client that reads no media query may show the layout for either screen.
    on_phone, on_desktop = screen.numbered_lettering(_PHONE), screen.numbered_lettering(_DESKTOP)
    meant = on_phone if client.is_on_a_phone else on_desktop
    seen = [each for each in screen.lettering_of(email, width) if each.is_shown]
    overflow = screen.overflow_of(email, width)

    readable = {each.key for each in meant if each.is_shown and not _is_below(each, _READABLE)}
    for each in seen:
        if each.key in readable and _is_below(each, _UNREADABLE):
            colours = f"{each.colour} on {each.background}"
            yield "unreadable", each.element, f"{_named(each)} is {colours}"

    # What a reader can unfold is meant to show where there is no way to.
    hidden = {each.key for each in meant if not each.is_shown and not each.is_toggled}
    shown = _shown(on_phone) | _shown(on_desktop)
    extra = _shown(seen) - shown
    for each in seen:
        if each.key in hidden and each.text in extra and not _is_below(each, _UNREADABLE):
            yield "shows", each.element, f"{_named(each)} is meant to be hidden, and shows"

    always, words = _shown(on_phone) & _shown(on_desktop), " ".join(each.text for each in seen)
    for each in _dropped([each for each in meant if each.is_shown], seen):
        if each.text in always and not each.is_image and each.text not in words:
            yield "lost", each.element, f"{_named(each)} is lost"
            break

    if overflow and not screen.overflow_of(screen.numbered, width):
        problem = f"the email is {overflow.width} px wide in a {width} px window"
        yield "overflows", overflow.number, problem + cause_of(overflow)


def _dropped(meant: list[Lettering], seen: list[Lettering]) -> Iterator[Lettering]:
    """What has gone with nothing in its place, such as other words that only this client has."""
    matcher = SequenceMatcher(None, [each.key for each in meant], [each.key for each in seen])
    for change, start, end, *_ in matcher.get_opcodes():
        yield from meant[start:end] if change == "delete" else ()


def _shown(lettering: list[Lettering]) -> Counter[str]:
    return Counter(each.text for each in lettering if each.is_shown)


def _is_below(lettering: Lettering, contrast: float) -> bool:
    return lettering.contrast is not None and lettering.contrast < contrast


def _named(lettering: Lettering) -> str:
    return "the image " * lettering.is_image + repr(shortened(lettering.text, 30))
