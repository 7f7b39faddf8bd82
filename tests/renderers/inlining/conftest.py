"""Chromium as the judge of whether two documents look the same."""

import json
import re

import pytest

from tests.support.browser import chromium

SIDES = ("top", "right", "bottom", "left")
PROPERTIES = [
    *SIDES,
    *(f"{box}-{side}" for box in ("margin", "padding") for side in SIDES),
    *(f"border-{side}-{part}" for side in SIDES for part in ("width", "style", "color")),
    *(f"font-{part}" for part in ("size", "weight", "style", "family")),
    *(f"background-{part}" for part in ("color", "image", "repeat")),
    *("color", "display", "width", "height", "max-width", "line-height", "letter-spacing"),
    *("text-align", "text-transform", "text-decoration-line", "vertical-align", "white-space"),
    *("border-top-left-radius", "border-collapse", "box-shadow", "box-sizing", "opacity", "float"),
    *("visibility", "content"),
]
#: Colours are painted, so that all spellings of one are the same.
READ_STYLES = """(names) => {
    const paper = new OffscreenCanvas(1, 1).getContext("2d", {willReadFrequently: true});
    const known = {};
    const painted = (color) => {
        paper.fillStyle = "#fff";
        paper.fillRect(0, 0, 1, 1);
        paper.fillStyle = color;
        paper.fillRect(0, 0, 1, 1);
        return `rgb(${paper.getImageData(0, 0, 1, 1).data.slice(0, 3)})`;
    };
    const colors = /(?:rgba?|oklch|oklab|lab|lch|color)\\([^()]*\\)/g;
    const read = (style) => names.map((name) => style.getPropertyValue(name)).join("|")
        .replaceAll(" in oklab", "")  // A gradient of modern colours leaves this unsaid.
        .replace(colors, (color) => known[color] ??= painted(color));
    const rows = [];
    for (const element of document.querySelectorAll("body, body *:not(style)")) {
        const label = element.cloneNode().outerHTML;
        rows.push(label, read(getComputedStyle(element)));
        const before = getComputedStyle(element, "::before");
        if (before.content != "none") rows.push(label + "::before", read(before));
    }
    rows.push("the text", document.body.innerText.replaceAll("|", ""));
    return JSON.stringify(rows);
}"""
#: Not in a class name such as `dark:hover:underline`.
HOVER = re.compile(r":hover(?!\\|:(?!hover)\w)")
NUMBER = re.compile(r"(-?[\d.]*\d(?:e[+-]?\d+)?)")


class Judge:
    def __init__(self, browser):
        self.page = browser.new_page()

    def styles(self, html):
        # An attribute has the specificity of a pseudo-class, and can be on many elements at once.
        self.page.set_content(HOVER.sub("[data-hover]", html), wait_until="domcontentloaded")
        self.page.add_style_tag(content="*{transition:none!important;animation:none!important}")
        for width in (375, 800):
            self.page.set_viewport_size({"width": width, "height": 600})
            for scheme in ("light", "dark"):
                self.page.emulate_media(color_scheme=scheme)
                rows = json.loads(self.page.evaluate(READ_STYLES, PROPERTIES))
                yield f"{width} px, {scheme}", list(zip(rows[::2], rows[1::2], strict=True))

    def differences(self, original, changed):
        found = []
        expected = dict(self.styles(original))
        for screen, rows in self.styles(changed):
            for (_, before), (element, after) in zip(expected[screen], rows, strict=True):
                values = zip(PROPERTIES, before.split("|"), after.split("|"), strict=False)
                found += [(screen, element, *each) for each in values if not is_close(*each)]
        return found


def is_close(name, before, after):
    if before == after:
        return True
    # Mail clients lack `start`, so it is lowered to the side that it means.
    if name == "text-align" and before in ("start", "end"):
        return after in ("left", "right")
    ours, theirs = NUMBER.split(after), NUMBER.split(before)
    slack = 2 if "rgb" in before else 0.1
    return ours[::2] == theirs[::2] and all(
        abs(float(a) - float(b)) <= slack for a, b in zip(ours[1::2], theirs[1::2], strict=True)
    )


@pytest.fixture(scope="module")
def judge():
    with chromium() as browser:
        yield Judge(browser)
