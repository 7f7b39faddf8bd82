"""Inlining and minifying change no element's computed style, on any screen."""

import os
import random

import pytest

from renderers import Limits
from renderers.cache import RepeatCache
from renderers.finishing.minify import minify
from renderers.inlining import inline
from renderers.limits import Budget
from renderers.mjml import compile_mjml
from tests.support.corpus import ROWS, context_of, renderer_for, row_id
from tests.support.inlining import inline_css

pytestmark = pytest.mark.slow

#: Set INLINER_CASES for a longer search.
CASES = int(os.environ.get("INLINER_CASES", "15"))

SELECTORS = [
    *("p", "div", "td", "a", "h1", "*", "body", ".a", ".b", ".c", "#one", "p.a", ".a.b", "div p"),
    *(".a > *", ".b .c", "p + p", "h1 ~ *", "td:first-child", ":not(.a)", ":where(.b)", "[title]"),
    *("td[width]", "[bgcolor]", "td:not([align])", '[valign="top"] p', "[style]", "p:not([style])"),
    *('[style*="red"]', '[class="a"]', '[class$="b"] > *'),
    *("a:hover", ".a:hover", ".b:hover p", "h1, .c", r".sm\:x", ".unused", "u + .body p"),
]
NESTED = ["&.a", "& p", "> .b", ".c &", "&:hover", "a, .a", "& + &"]
CONDITIONS = [
    *("(max-width: 500px)", "screen and (min-width: 600px)", "(prefers-color-scheme: dark)"),
    *("print", "only screen"),
]
MODERN_CONDITIONS = ["(width < 40rem)", "(width >= 40rem)", "(300px < width <= 400px)"]
COLORS = ["red", "#123456", "#0a0", "rgb(9, 99, 199)", "gold"]
MODERN_COLORS = [
    *("var(--ink)", "var(--ink)", "var(--paper, teal)", "var(--own)", "oklch(60% 0.1 200)"),
    *("color-mix(in srgb, var(--ink) 40%, white)", "rgb(10 20 30 / 50%)"),
]
LENGTHS = ["0", "3px", "7px", "12px", "1em"]
MODERN_LENGTHS = ["1.5rem", "var(--gap)", "calc(var(--gap, 1px) * 2)", "calc(2px + .5rem)"]
DECLARATIONS = [
    *("color: {c}", "color: {c}", "background: {c}", "background-color: {c}", "margin: {n} {n}"),
    *("margin-top: {n}", "padding: {n}", "padding-left: {n}", "font-size: {n}", "width: 200px"),
    *("font: bold 15px/2 serif", "line-height: 1.2", "border: {n} solid {c}", "border-color: {c}"),
    *("border-top: 1px dashed", "text-align: center", "vertical-align: top"),
    # A browser drops these, and falls back on a weaker declaration.
    *("width: -moz-available", "color: -moz-hyperlinktext", "padding: 4", "line-height: 2unknown"),
    *("background-color: paint-it(red)", "text-align: -moz-center"),
]
MODERN_DECLARATIONS = [
    *("--ink: {k}", "--ink: {k}", "--paper: var(--ink)", "--own: {k}", "--gap: 5px", "--gap: 1rem"),
    *("background-color: color-mix(in oklab, currentcolor 10%, transparent)", "text-align: end"),
    *("padding-inline: {n} 2px", "margin-inline-start: {n}", "margin-block: {n}"),
]


class Generator:
    def __init__(self, seed, modern):
        self.chance = random.Random(seed)
        self.modern = modern

    def pick(self, plain, modern=()):
        return self.chance.choice([*plain, *modern] if self.modern else plain)

    def sometimes(self, share, text):
        return text if self.chance.random() < share else ""

    def declarations(self):
        return ";".join(
            self.pick(DECLARATIONS, MODERN_DECLARATIONS).format(
                c=self.pick(COLORS, MODERN_COLORS),
                k=self.pick(COLORS),
                n=self.pick(LENGTHS, MODERN_LENGTHS),
            )
            + self.sometimes(0.15, " !important")
            for _ in range(self.chance.randint(1, 3))
        )

    def media(self, css):
        return f"@media {self.pick(CONDITIONS, MODERN_CONDITIONS)} {{{css}}}"

    def rule(self):
        body = self.declarations()
        if self.modern:
            body += self.sometimes(0.15, f"; {self.pick(NESTED)} {{{self.declarations()}}}")
            body += self.sometimes(0.15, f"; {self.media(self.declarations())}")
        rule = f"{self.pick(SELECTORS)} {{{body}}}"
        rule = self.sometimes(0.4, self.media(rule)) or rule
        if self.modern:
            rule = self.sometimes(0.2, f"@layer {self.pick('xy')} {{{rule}}}") or rule
            rule = self.sometimes(0.1, f"@supports (color: oklch(0 0 0)) {{{rule}}}") or rule
            rule = self.sometimes(0.05, f"@supports (display: grid) {{{rule}}}") or rule
        return rule

    def sheet(self):
        rules = [self.rule() for _ in range(14)]
        if self.modern:
            rules[:0] = [
                ":root { --ink: navy; --gap: 4px }",
                "@property --own { syntax: '*'; inherits: false; initial-value: olive }",
                self.sometimes(0.6, self.media(":root { --ink: pink }")),
                self.sometimes(0.2, self.media("html { font-size: 62.5% }")),
                self.sometimes(0.3, '.a::before { content: "x"; color: var(--ink) }'),
            ]
        return "\n".join(rules)

    def element(self, name, inside="text"):
        classes = " ".join(self.chance.sample(["a", "b", "c", "sm:x"], self.chance.randint(0, 2)))
        attributes = (
            f' class="{classes}"'
            + self.sometimes(0.2, f' style="{self.declarations()}"')
            + self.sometimes(0.1, ' title="t"')
            + self.sometimes(0.1, ' id="one"')
            + self.sometimes(0.1, ' width="50"')
            + self.sometimes(0.1, ' dir="rtl"')
            + self.sometimes(0.3, " data-hover")
        )
        return f"<{name}{attributes}>{inside}</{name}>"

    def document(self):
        new = self.element
        cells = new("td", new("p")) + new("td", new("a"))
        body = (
            new("h1") + new("p") + new("p", new("a")) + new("div", new("p") + new("div", new("p")))
        )
        body += new("table", new("tbody", new("tr", cells)))
        extra = self.sometimes(0.3, f'<style media="{self.pick(CONDITIONS)}">{self.rule()}</style>')
        head = f"<head><style>{self.sheet()}</style>{extra}</head>"
        return f"<!doctype html><html>{head}<body>{body}</body></html>"


def inlined(html):
    return inline_css(html, Budget(Limits(timeout=60)))


@pytest.mark.parametrize("seed", range(CASES))
@pytest.mark.parametrize("modern", [False, True], ids=["plain", "modern"])
def test_over_generated_stylesheets(judge, modern, seed):
    original = Generator(seed, modern).document()
    result = minify(inlined(original)) if seed % 2 else inlined(original)
    assert judge.differences(original, result)[:5] == [], f"{original}\n\n{result}"
    modern_words = ("var(", "@layer", "@property", "&", "\\", "oklch", "-inline")
    assert not [word for word in modern_words if word in result]


@pytest.mark.parametrize("outer", ["", " data-hover"])
@pytest.mark.parametrize("inner", ["", " data-hover"])
def test_a_state_redefines_a_variable_on_an_element_or_on_its_ancestor(judge, outer, inner):
    css = ".a:hover { --ink: red } .a { color: var(--ink, blue) } .b { --ink: green }"
    body = f'<div class="a"{outer}><p class="a"{inner}>x</p><p class="a b"{inner}>y</p></div>'
    original = f"<!doctype html><style>{css}</style><body>{body}"
    assert judge.differences(original, inlined(original)) == []


@pytest.mark.parametrize("modern", [False, True], ids=["plain", "modern"])
def test_what_is_remembered_from_other_documents_changes_nothing(modern):
    cache = RepeatCache(10**8)
    for seed in range(CASES // 3):
        generator = Generator(seed, modern)
        head = generator.document().partition("<body>")[0]
        documents = [f"{head}<body>{generator.document().partition('<body>')[2]}" for _ in range(3)]
        expected = list(map(inlined, documents))
        for _ in range(3):
            assert [inline(each, Budget(Limits()), cache).html for each in documents] == expected


@pytest.mark.parametrize("row", {(r["root"], r["name"]): r for r in ROWS}.values(), ids=row_id)
def test_over_the_corpus(judge, row):
    trace = renderer_for(row).trace(row["name"], context_of(row))
    original = compile_mjml(trace.authored, Budget(Limits())) if trace.mjml else trace.authored
    assert judge.differences(original, minify(inlined(original)))[:5] == []
