"""Set MJML_DOCUMENTS to try more documents than CI does.

A few of those have so much CSS that the inliner drops unused rules, which shows as a difference.
"""

import os
import re
from collections import Counter

import pytest

from renderers import Limits
from renderers.limits import Budget
from renderers.mjml import compile_mjml
from renderers.mjml.components import COMPONENTS
from renderers.mjml.validation import structure_problems
from tests.support import corpus
from tests.support.inlining import inline_css
from tests.support.mjml_oracle import Generator, npm, npm_components, outline

pytestmark = pytest.mark.slow

SEEDS = range(int(os.environ.get("MJML_DOCUMENTS", "80")))


def ours(source):
    return inline_css(compile_mjml(source, Budget(Limits())), Budget(Limits()))


def assert_same_html(sources):
    for source, theirs in zip(sources, npm(sources), strict=True):
        assert outline(ours(source)) == outline(theirs["html"]), source


def test_components_have_the_same_attributes_and_children():
    for name, theirs in npm_components().items():
        assert COMPONENTS[name].attributes == set(theirs["attributes"]), name
        if name != "mj-attributes":
            assert COMPONENTS[name].children == set(theirs["children"]), name


def test_generated_documents_give_the_same_html():
    sources = [Generator(seed).document() for seed in SEEDS]
    used = set(re.findall(r"<(mj-[a-z-]+)", "".join(sources)))
    assert used >= npm_components().keys() - {"mj-html-attributes"}
    assert_same_html(sources)


def test_real_emails_give_the_same_html():
    sources = []
    for row in corpus.ROWS:
        if row["root"].startswith(("saleor", "dispatch", "notifo")):
            trace = corpus.renderer_for(row).trace(row["name"], corpus.context_of(row))
            if trace.authored and "<mjml" in trace.authored:
                sources.append(trace.authored.replace('inline="inline"', ""))
    assert len(sources) >= 5
    assert_same_html(sources)


def test_html_attributes_are_set_on_the_same_elements():
    head = """<mj-html-attributes><mj-selector path=".a div, td.b > table">
      <mj-html-attribute name="data-id">42</mj-html-attribute>
    </mj-selector></mj-html-attributes>"""
    content = '<mj-text css-class="a">a</mj-text><mj-button css-class="b">b</mj-button>'
    body = f"<mj-section><mj-column>{content}</mj-column></mj-section>"
    assert_same_html([f"<mjml><mj-head>{head}</mj-head><mj-body>{body}</mj-body></mjml>"])


def test_the_validator_reports_the_same():
    sources = [Generator(seed, wrong=0.3).document() for seed in SEEDS[: len(SEEDS) // 2]]
    total = 0
    for source, theirs in zip(sources, npm(sources), strict=True):
        if "crash" in theirs:
            continue
        expected = Counter()
        for error in theirs["errors"]:
            about = re.match(r"Attributes? (.*?) (?:is illegal|are illegal|has)", error["message"])
            expected.update(
                (error["tagName"], a) for a in (about[1].split(", ") if about else [None])
            )
        problems = structure_problems(source)
        found = Counter((re.match(r"<([\w-]+)", p.snippet)[1], p.attribute) for p in problems)
        assert found == expected
        total += len(problems)
    assert total > len(sources)
