"""The elements of MJML 5: what each may hold, and its attributes with their defaults."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

_ATTRIBUTE = re.compile(r"([\w-]+)(?:(=)(?:'([^']*)'|(\S+)))?")


@dataclass(frozen=True, slots=True)
class Component:
    """One kind of MJML element."""

    attributes: frozenset[str]
    defaults: Mapping[str, str]
    children: frozenset[str]
    #: An "ending tag": it holds HTML or text, and no components.
    ending: bool


def _component(attributes: str = "", children: str = "", *, ending: bool = False) -> Component:
    """Each of `attributes` is `name`, `name=default` or `name='the default'`."""
    found = _ATTRIBUTE.findall(attributes)
    defaults = {name: quoted or bare for name, equals, quoted, bare in found if equals}
    names = frozenset(name for name, *_ in found)
    return Component(names, defaults, frozenset(children.split()), ending)


def _sides(name: str) -> str:
    return f"{name} {name}-top {name}-right {name}-bottom {name}-left"


_PADDING = _sides("padding")
_BORDER = _sides("border")
_BOX = f"{_PADDING} container-background-color"
_BLOCK = f"{_BOX} padding='10px 25px'"
_FAMILY = "font-family='Ubuntu, Helvetica, Arial, sans-serif'"
_FONT = "color font-family font-size=13px font-weight"
_TYPE = f"{_FONT} {_FAMILY} font-style line-height text-decoration"
_LINK = "href name rel target=_blank"
_SECTION = (
    f"{_PADDING} {_BORDER} padding='20px 0' border-radius background-color background-url "
    "background-repeat=repeat background-size=auto background-position='top center' "
    "background-position-x background-position-y direction=ltr full-width gutter "
    "text-align=center text-padding"
)
_ACCORDION = (
    "border font-family icon-align icon-width icon-height icon-position "
    "icon-wrapped-url icon-wrapped-alt icon-unwrapped-url icon-unwrapped-alt"
)
_ACCORDION_PART = f"{_PADDING} {_FONT} padding=16px background-color"
_SOCIAL = (
    f"{_TYPE} text-decoration=none border border-radius=3px icon-size icon-height icon-padding "
    "text-padding vertical-align"
)
_CONTENT = (
    "mj-accordion mj-button mj-carousel mj-divider mj-image mj-navbar mj-raw mj-social "
    "mj-spacer mj-table mj-text"
)

COMPONENTS = {
    "mjml": _component("lang dir owa", "mj-head mj-body mj-raw"),
    "mj-head": _component(
        "",
        "mj-attributes mj-breakpoint mj-font mj-html-attributes mj-preview mj-raw mj-style "
        "mj-title",
    ),
    "mj-attributes": _component(),
    "mj-all": _component(),
    "mj-class": _component("name"),
    "mj-breakpoint": _component("width"),
    "mj-font": _component("name href"),
    "mj-html-attributes": _component("", "mj-selector"),
    "mj-selector": _component("path", "mj-html-attribute"),
    "mj-html-attribute": _component("name", ending=True),
    "mj-preview": _component(ending=True),
    "mj-style": _component("inline", ending=True),
    "mj-title": _component(ending=True),
    "mj-body": _component(
        "width=600px background-color id", "mj-hero mj-raw mj-section mj-wrapper"
    ),
    "mj-wrapper": _component(f"{_SECTION} gap", "mj-hero mj-raw mj-section"),
    "mj-section": _component(_SECTION, "mj-column mj-group mj-raw"),
    "mj-group": _component(
        "background-color direction=ltr vertical-align width", "mj-column mj-raw"
    ),
    "mj-column": _component(
        f"{_PADDING} {_BORDER} {_sides('inner-border')} border-radius inner-border-radius "
        "background-color inner-background-color direction=ltr vertical-align=top width",
        _CONTENT,
    ),
    "mj-hero": _component(
        f"{_PADDING} {_sides('inner-padding')} padding=0px background-color=#ffffff background-url "
        "background-width background-height background-position='center center' border-radius "
        "height=0px inner-background-color mode=fixed-height vertical-align=top",
        _CONTENT,
    ),
    "mj-raw": _component("position", ending=True),
    "mj-text": _component(
        f"{_BLOCK} {_TYPE} align=left color=#000000 line-height=1 background-color height "
        "letter-spacing text-transform vertical-align",
        ending=True,
    ),
    "mj-button": _component(
        f"{_BLOCK} {_BORDER} {_TYPE} {_LINK} align=center background-color=#414141 border=none "
        "border-radius=3px color=#ffffff font-weight=normal height inner-padding='10px 25px' "
        "letter-spacing line-height=120% text-align text-decoration=none text-transform=none "
        "title vertical-align=middle width",
        ending=True,
    ),
    "mj-image": _component(
        f"{_BLOCK} {_BORDER} {_LINK} align=center alt='' border=0 border-radius fluid-on-mobile "
        "font-size=13px height=auto max-height sizes src srcset title usemap width"
    ),
    "mj-divider": _component(
        f"{_BLOCK} align=center border-color=#000000 border-style=solid border-width=4px width=100%"
    ),
    "mj-spacer": _component(f"{_BOX} {_BORDER} height=20px"),
    "mj-table": _component(
        f"{_BLOCK} {_FONT} {_FAMILY} align=left border=none cellpadding=0 cellspacing=0 "
        "color=#000000 line-height=22px role table-layout=auto vertical-align width=100%",
        ending=True,
    ),
    "mj-social": _component(
        f"{_BLOCK} {_SOCIAL} align=center color=#333333 icon-size=20px inner-padding "
        "line-height=22px mode=horizontal table-layout",
        "mj-social-element mj-raw",
    ),
    "mj-social-element": _component(
        f"{_PADDING} {_SOCIAL} {_LINK} align=left alt='' background-color border=0 color=#000000 "
        "icon-position=left line-height=1 padding=4px sizes src srcset "
        "text-padding='4px 4px 4px 0' title vertical-align=middle",
        ending=True,
    ),
    "mj-navbar": _component(
        f"{_PADDING} {_sides('ico-padding')} align=center base-url hamburger ico-align=center "
        f"ico-close=&#8855; ico-color=#000000 ico-{_FAMILY} ico-font-size=30px ico-open=&#9776; "
        "ico-line-height=30px ico-padding=10px ico-text-decoration=none "
        "ico-text-transform=uppercase",
        "mj-navbar-link mj-raw",
    ),
    "mj-navbar-link": _component(
        f"{_PADDING} {_TYPE} {_LINK} color=#000000 font-weight=normal letter-spacing "
        "line-height=22px padding='15px 10px' text-decoration=none text-transform=uppercase",
        ending=True,
    ),
    "mj-accordion": _component(
        f"{_BLOCK} {_ACCORDION} {_FAMILY} border='2px solid black' icon-align=middle "
        "icon-height=32px icon-width=32px icon-position=right "
        "icon-wrapped-alt=+ icon-wrapped-url=https://i.imgur.com/bIXv1bk.png "
        "icon-unwrapped-alt=- icon-unwrapped-url=https://i.imgur.com/w4uTygT.png",
        "mj-accordion-element mj-raw",
    ),
    "mj-accordion-element": _component(
        f"{_ACCORDION} background-color", "mj-accordion-title mj-accordion-text mj-raw"
    ),
    "mj-accordion-title": _component(_ACCORDION_PART, ending=True),
    "mj-accordion-text": _component(f"{_ACCORDION_PART} letter-spacing line-height=1", ending=True),
    "mj-carousel": _component(
        f"{_BOX} align=center border-radius=6px icon-width=44px thumbnails=visible tb-width "
        "left-icon=https://i.imgur.com/xTh3hln.png right-icon=https://i.imgur.com/os7o9kz.png "
        "tb-border='2px solid transparent' tb-border-radius=6px tb-hover-border-color=#fead0d "
        "tb-selected-border-color=#cccccc",
        "mj-carousel-image",
    ),
    "mj-carousel-image": _component(
        "alt='' border-radius href rel src target=_blank tb-border tb-border-radius "
        "thumbnails-src title"
    ),
}

#: Elements that lay out whatever they are given, even where the validator objects to it.
CONTAINERS = frozenset({"mj-body", "mj-wrapper", "mj-section", "mj-group", "mj-column", "mj-hero"})
#: What they can be given.
BLOCKS = (CONTAINERS - {"mj-body"}) | frozenset(_CONTENT.split())

_URLS = (
    "href src srcset background-url thumbnails-src left-icon right-icon icon-wrapped-url "
    "icon-unwrapped-url base-url"
)
_WORDS = "alt title rel target sizes usemap icon-wrapped-alt icon-unwrapped-alt"
#: Attributes whose values are copied to the HTML. Only whether one is empty can change the rest.
COPIED_ATTRIBUTES = frozenset(f"{_URLS} {_WORDS}".split())
