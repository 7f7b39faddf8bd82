"""Filling holes in a cached result gives what the steps give on the finished document."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from selectolax.lexbor import LexborHTMLParser

from renderers import Limits, MemoryLoader, Renderer, TemplateRenderError
from renderers.finishing import finisher
from renderers.limits import Budget
from renderers.mjml import compile_mjml
from renderers.text import derive_text
from tests.support.corpus import ROWS, context_of, renderer_for, row_id
from tests.support.dialects import JINJA, every_dialect
from tests.support.inlining import inline_css


def assert_same_as_with_literal_values(renderer, name, context):
    try:
        trace = renderer.trace(name, context)
    except TemplateRenderError as error:
        assert "would lead nowhere" in error.message
        for _ in range(3):
            with pytest.raises(TemplateRenderError, match="would lead nowhere"):
                renderer.render(name, context)
        return
    html = compile_mjml(trace.authored, Budget(Limits())) if trace.mjml else trace.authored
    html = inline_css(html, Budget(Limits()))
    # The third render is the first that the cache serves.
    for email in (trace.email, renderer.render(name, context), renderer.render(name, context)):
        assert dom(email.html) == dom(html)
        assert not trace.derived_text or email.text == derive_text(html)


def dom(html):
    return LexborHTMLParser(html).html


@pytest.mark.parametrize("row", ROWS, ids=row_id)
def test_over_the_corpus(row):
    assert_same_as_with_literal_values(renderer_for(row), row["name"], context_of(row))


STYLE = """<style>
.red { color: red } #a { top: 0 } p+p { margin: 0 } tr:last-child td, li:last-child { border: 0 }
span:empty, td:empty { display: none } a[href^="https"] { color: blue } [title="a"] { left: 0 }
.pre { white-space: pre-wrap } .none { display: none }
</style>"""
BLOCKS = [
    "<p>[[a]]</p>",
    "<p>x [[a]] y[[b]]z</p>",
    "<p>[[a]][[b]]</p>",
    "<span>[[a]]</span>",
    '<p class="[[a]]" id="[[b]]">styled [[a]]</p>',
    '<p title="[[a]]">titled</p>',
    '<a href="[[a]]">[[b]]</a>',
    '<a href="[[a]]">[[a]]</a>',
    '<a href="https://x.example/[[a]]">see [[b]]</a>,',
    '<a href="[[a]]"><img alt="[[b]]" src="https://x.example/a"></a>',
    '<a href="[[a]]"></a>',
    '<a href="https://x.example/?q=[[a]]">https://x.example/?q=[[a]]</a>',
    "<pre>[[a]]|[[b]]</pre>",
    '<div class="pre">[[a]]</div>',
    "<table><tr><td>[[a]]</td><td>[[b]]</td></tr><tr><td>end</td></tr></table>",
    "<table>[[a]]<tr>[[b]]<td>cell</td></tr></table>",
    "<ul><li>[[a]]</li><li>[[b]]</li></ul>",
    "<blockquote><pre>[[a]]</pre>[[b]]</blockquote>",
    "<h1>[[a]]</h1>[[b]]<br>[[a]]",
    "a &[[a]] &#[[b]];",
]
VALUES = [
    *("", " ", "\n", "\xa0", "\u200b", "a", "red", "none", "pre", "65", "amp;", "<&>\"'", "#"),
    *(" a", "a ", "a  b", "a\nb", "\na\n\n b\t", "a\r\nb", "12,00\xa0€", "https://x.example/"),
    *("x.example", "mailto:a@x.example", "a@x.example", "\0", "z0123456789q0z0123456789q"),
]
values = st.sampled_from(VALUES)


@every_dialect
def test_over_generated_templates_and_contexts(dialect):
    @settings(max_examples=60)
    @given(
        st.lists(st.tuples(st.sampled_from(BLOCKS), st.booleans()), min_size=1, max_size=4),
        st.lists(
            st.fixed_dictionaries({"a": values, "b": values, "on": st.booleans()}),
            min_size=3,
            max_size=3,
        ),
    )
    def check(blocks, contexts):
        body = "".join(dialect.write("when", "on", b) if maybe else b for b, maybe in blocks)
        renderer = dialect.renderer(STYLE + body)
        for context in contexts:
            assert_same_as_with_literal_values(renderer, "t", context)

    check()


@pytest.mark.parametrize("block", BLOCKS)
def test_over_every_value_in_every_block(block):
    raw = block.replace("[[a]]", "{{ a|safe }}")
    for source in (block, raw):
        renderer = JINJA.renderer(source)
        for value in VALUES:
            assert_same_as_with_literal_values(renderer, "t", {"a": value, "b": "b"})


@given(values, st.sampled_from(["50%", "200px"]), st.sampled_from(["", "https://x.example/?a&b"]))
@settings(max_examples=30)
def test_over_mjml_that_computes_with_values(text, width, url):
    source = """<mjml><mj-body><mj-section><mj-column width="{{ width }}">
        <mj-image src="https://x.example/a" href="{{ url }}" alt="A" />
        <mj-text color="{{ color }}">{{ text }}</mj-text>
        <mj-button href="{{ url }}">{{ text }}</mj-button>
        </mj-column></mj-section></mj-body></mjml>"""
    context = {"text": text, "width": width, "url": url, "color": "#123456"}
    assert_same_as_with_literal_values(JINJA.renderer(source), "t", context)


def test_captured_output_that_is_filtered_or_measured_sees_real_values():
    source = (
        "{% set s %} {{ v }} {% endset %}{{ s|length }} {{ s|trim|upper }} {{ s|trim == 'ab' }}"
    )
    renderer = JINJA.renderer(source)
    texts = [renderer.render("t", {"v": v}).text for v in ("ab", "ab", "ab", "xyz")]
    assert texts == ["4 AB True"] * 3 + ["5 XYZ False"]


def test_an_edited_stylesheet_is_seen():
    files = {"t.html": '<link rel="stylesheet" href="s.css"><p>{{ v }}</p>', "s.css": "p{top:1px}"}
    renderer = Renderer(MemoryLoader(files))
    assert all("1px" in renderer.render("t", {"v": n}).html for n in range(3))
    files["s.css"] = "p{top:2px}"
    assert "2px" in renderer.render("t", {"v": 3}).html


def test_the_same_markup_with_two_stylesheets_gives_two_results():
    markup = '<link rel="stylesheet" href="./s.css"><p>{{ v }}</p>'
    files = {
        "a/t.html": markup,
        "b/t.html": markup,
        "a/s.css": "p{top:1px}",
        "b/s.css": "p{top:2px}",
    }
    renderer = JINJA.renderer(files)
    for _ in range(3):
        assert "1px" in renderer.render("a/t", {"v": "x"}).html
        assert "2px" in renderer.render("b/t", {"v": "x"}).html


@pytest.fixture
def plans(monkeypatch):
    made = []
    make_plan = finisher.make_plan
    monkeypatch.setattr(finisher, "make_plan", lambda *a: made.append(1) or make_plan(*a))
    return made


@every_dialect
def test_the_costly_steps_run_twice_for_a_skeleton_and_never_again(dialect, plans):
    link = f'<a href="{dialect.write("raw", "url")}">{dialect.write("translate", "name")}</a>'
    renderer = dialect.renderer(f"<style>a{{top:0}}</style>{link}")
    for n in range(20):
        email = renderer.render("t", {"url": f"https://x.example/{n}?a&b", "name": f"N{n}\nx"})
        assert email.text == f"Hello N{n} x (https://x.example/{n}?a&b)"
    assert len(plans) == 2


def test_a_macro_keeps_its_holes(plans):
    renderer = JINJA.renderer(
        '{% macro b(u) %} <a href="{{ u }}">{{ caller() }}</a> {% endmacro %}'
        "{% set kept %}{% call b(url) %}{{ name }}{% endcall %}{% endset %}{{ kept|trim }}"
    )
    for n in range(20):
        assert renderer.render("t", {"url": f"/{n}", "name": f"N{n}"}).text == f"N{n} (/{n})"
    assert len(plans) == 2


def test_a_one_off_document_is_not_kept_in_memory():
    import gc

    renderer = JINJA.renderer('<p class="{{ a }}">{{ b|safe }}</p>')
    renderer.render("t", {"a": "SEC" + "RET1", "b": "<b>SECRET2</b>"})
    seen, pending = set(), [renderer._pipeline._services.finisher]
    while pending:
        item = pending.pop()
        assert not (isinstance(item, str) and "SECRET" in item)
        if id(item) not in seen and not callable(item):
            seen.add(id(item))
            pending += gc.get_referents(item)
    assert len(seen) > 5


def test_a_value_printed_in_a_stylesheet_is_not_kept_in_memory():
    import gc

    secret = "".join(["hush", "hush"])
    renderer = JINJA.renderer(
        "<style>p { top: {{ v }} } @media print { p { display: none } }</style><p>"
    )
    assert secret in renderer.render("t", {"v": secret}).html
    gc.collect()
    held = (item for holder in gc.get_objects() for item in gc.get_referents(holder))
    assert not [item for item in held if type(item) is str and f"top: {secret} }}" in item]
