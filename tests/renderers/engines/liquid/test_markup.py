"""The author's literals may be markup, and data never is."""

from html import unescape

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markupsafe import Markup
from selectolax.lexbor import LexborHTMLParser

from renderers import MemoryLoader, Renderer, TemplateRenderError
from renderers.engines.liquid.filters import BUILT_IN

DATA = {"name": "<i>&", "names": ["<i>", "b"], "lines": "<i>\r\nb", "none": None}


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("{{ name }}", "&lt;i&gt;&amp;"),
        ("{% echo name %}", "&lt;i&gt;&amp;"),
        ("{{ names }}", "&lt;i&gt;b"),
        ("{% cycle name, '<hr>' %}{% cycle name, '<hr>' %}", "&lt;i&gt;&amp;<hr>"),
        ("{% ifchanged %}<b>{{ name }}</b>{% endifchanged %}", "<b>&lt;i&gt;&amp;</b>"),
        ("{{ '<b>' | append: name | append: '</b>' }}", "<b>&lt;i&gt;&amp;</b>"),
        ("{% assign x = name | prepend: '<br>' %}{{ x }}", "<br>&lt;i&gt;&amp;"),
        ("{{ names | join: '<br>' }}", "&lt;i&gt;<br>b"),
        ("{{ 'a,b' | split: ',' | join: name }}", "a&lt;i&gt;&amp;b"),
        ("{{ none | default: '&mdash;' }}", "&mdash;"),
        ("{{ none | default: name }}", "&lt;i&gt;&amp;"),
        ("{{ lines | newline_to_br }}", "&lt;i&gt;<br />\nb"),
        ("{{ name | replace: 'i', '<br>' }}", "&lt;<br>&gt;&amp;"),
        ("{{ '<b>X</b>' | replace: 'X', name }}", "<b>&lt;i&gt;&amp;</b>"),
        ("{{ '<b>X X</b>' | replace_last: 'X', name }}", "<b>X &lt;i&gt;&amp;</b>"),
        ("{{ name | truncate: 3, '&hellip;' }}", "&hellip;"),
        ("{{ 'a b' | truncatewords: 1, '&hellip;' }}", "a&hellip;"),
        ("{{ 'a&nbsp;' | append: name | upcase }}", "A&nbsp;&lt;I&gt;&amp;"),
        ("{{ '2026-03-04' | date: '%b&nbsp;%d' }}", "Mar&nbsp;04"),
        ("{{ name | date: '%b&nbsp;%d' }}", "&lt;i&gt;&amp;"),
        ("{{ 0 | date: name }}", "&lt;i&gt;&amp;"),
        ("{% assign tag = 'h1' %}<{{ tag }}>a</{{ tag }}>", "<h1>a</h1>"),
        ("{% assign s = 'color:red;top:0' %}<p style='{{ s }}'>", "<p style='color:red;top:0'>"),
        ("{{ name | safe }} {{ name | raw }}", "<i>& <i>&"),
        ("{{ name | escape }} {{ name | escape | escape }}", "&lt;i&gt;&amp; &lt;i&gt;&amp;"),
        ("{{ name | escape | newline_to_br }}", "&lt;i&gt;&amp;"),
        ("{{ '<b>' | append: name | escape }}", "&lt;b&gt;&lt;i&gt;&amp;"),
        ("{{ name | safe | escape }}", "&lt;i&gt;&amp;"),
        ("{{ '&lt;b> &' | escape_once }}", "&lt;b&gt; &amp;"),
        ("{{ '<p>a &amp; &lt;b&gt;</p>' | strip_html }}", "a &amp; &lt;b&gt;"),
        ("{{ '%3Cb%3E' | url_decode }}{{ 'PGI+' | base64_decode }}", "&lt;b&gt;&lt;b&gt;"),
    ],
)
def test_literals_are_markup_and_data_is_escaped(html, source, expected):
    assert html(source, DATA) == expected


@pytest.mark.parametrize(
    ("use", "expected"),
    [
        ("{{ x }}", " <b>&lt;i&gt;&amp;</b> "),
        ("{{ x | strip }}", "<b>&lt;i&gt;&amp;</b>"),
        ("{{ x | strip | safe }}", "<b>&lt;i&gt;&amp;</b>"),
        ("{{ x | slice: 4, 3 }}", "&lt;i&gt;"),
        ("{{ x | split: '&' | last }}", "</b> "),
        ("{{ x | size }}", "13"),
        ("{{ x | strip | url_encode }}", "%3Cb%3E%3Ci%3E%26%3C%2Fb%3E"),
        ("{% if x contains name %}yes{% endif %}", "yes"),
    ],
)
def test_a_capture_is_filtered_and_compared_as_its_real_text(html, use, expected):
    assert html("{% capture x %} <b>{{ name }}</b> {% endcapture %}" + use, DATA) == expected


@pytest.mark.parametrize(
    "source",
    [
        "{{ '<a href=\"' | append: url | append: '\">' }}",
        "{{ '<a href=\"URL\">' | replace: 'URL', url }}",
        '{% capture a %} <a href="{{ url }}"> {% endcapture %}{{ a | strip | downcase }}',
        '{% capture u %}{{ url }}{% endcapture %}<a href="{{ u }}">',
        '<a href="{{ url | escape }}">',
        '<a href="{{ url | escape | strip }}">',
        "<a href=\"{{ url | split: ':' | join: ':' }}\">",
        "{{ '<a href=\"%(url)s\">' | t: url: url }}",
        "{{ link | safe | replace: 'URL', url }}",
        '{% tablerow u in urls %}<a href="{{ u }}">{% endtablerow %}',
    ],
)
def test_data_is_guarded_for_the_place_where_it_lands(html, source):
    def render(url):
        return html(source, {"url": url, "urls": [url], "link": '<a href="URL">'})

    assert 'href="https://a.example/"' in render("https://a.example/")
    with pytest.raises(TemplateRenderError):
        render("javascript:alert(1)")


def test_a_value_that_is_trimmed_to_nothing_stays_in_its_attribute(html):
    source = "{% capture x %} {{ v }} {% endcapture %}<a title={{ x | strip }} id=b>"
    assert LexborHTMLParser(html(source, {"v": ""})).css_first("a").id == "b"


@pytest.mark.parametrize("name", sorted(BUILT_IN - {"safe", "raw"}))
def test_no_filter_makes_markup_of_data(html, name):
    evil = ["<img>", "&lt;img&gt;", "%3Cimg%3E", "PGltZz4=", "<<b>img>", ["<img>"], {"a": "<img>"}]
    shapes = ["", ": v", ": 1", ": 'size'", ": v, v", ": 'a', v", ": 0, 9", ": 9, v", ": '<br>'"]
    source = "{% capture c %}<p>a{{ v }}</p>{% endcapture %}{{ LEFT | NAME }}"
    outputs = []
    for left in ("v", "c", "v | escape", "'a'", "list"):
        for shape in shapes:
            template = source.replace("LEFT", left).replace("NAME", name + shape)
            renderer = Renderer(
                MemoryLoader({"t.html": template}), engine="liquid", inline_css=False
            )
            for value in evil:
                try:
                    outputs.append(renderer.render("t", {"v": value, "list": [value]}).html)
                except TemplateRenderError:
                    continue
    assert outputs
    assert not [output for output in outputs if "<img" in output.lower()]


STEPS = [
    "append: b",
    "prepend: 'x;'",
    "replace: ';', b",
    "replace: a, ':'",
    "remove_first: b",
    "replace_last: ' ', a",
    "split: ';' | reverse | join: ':'",
    "split: ' ' | join: b",
    "slice: -4, 3",
    "truncate: 6",
    "truncatewords: 2",
    "strip",
    "squish",
    "upcase",
    "capitalize",
]
WORDS = st.text("ab ;<&'", max_size=6)


@given(WORDS, WORDS, st.lists(st.sampled_from(STEPS), max_size=4))
def test_filters_give_the_same_text_in_html_as_in_a_text_part(a, b, steps):
    chain = " | ".join(["x", *steps])
    source = f"{{% capture x %}} p;{{{{ a }}}} {{{{ b }}}}; {{% endcapture %}}[{{{{ {chain} }}}}]"
    loader = MemoryLoader({"t.html": source, "t.txt": source})
    email = Renderer(loader, engine="liquid", inline_css=False).render("t", {"a": a, "b": b})
    assert unescape(email.html) == email.text


def test_a_text_part_escapes_only_when_asked(text):
    source = "{{ name }} {{ name | escape }} {{ name | safe }} {{ lines | newline_to_br }}"
    assert text(source, DATA) == "<i>& &lt;i&gt;&amp; <i>& <i><br />\nb"


def test_helpers_get_markup_only_where_there_is_some(html):
    helpers = {"kind": lambda value: f"{isinstance(value, Markup)}:{len(value)}"}
    source = "{{ 'a & b' | kind }} {{ '<b>' | append: name | kind }} {{ name | kind }}"
    assert html(source, DATA, helpers=helpers) == "False:5 True:17 False:4"


def test_a_layout_can_print_and_filter_its_content(html):
    files = {"layouts/base.html": "{{ content }}|{{ content | strip | replace: 'b>', 'u>' }}"}
    output = html("---\nlayout: base\n---\n<b>{{ name }}</b> ", DATA, files=files)
    assert output == "<b>&lt;i&gt;&amp;</b> |<u>&lt;i&gt;&amp;</u>"
