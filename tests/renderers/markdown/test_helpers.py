import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st
from selectolax.lexbor import LexborHTMLParser

from renderers import MemoryLoader, Renderer, TemplateLimitError
from renderers.markdown.helpers import clean_html, markdown

U = "https://example.com/a"


@pytest.mark.parametrize(
    ("name", "source"),
    [
        ("t.html.j2", "{{ v|markdown }}{{ clean_html(w) }}"),
        ("t.html.liquid", "{{ v | markdown }}{{ w | clean_html }}"),
        ("t.html.hbs", "{{markdown v}}{{clean_html w}}"),
    ],
)
def test_every_engine_has_both_helpers(name, source):
    email = Renderer(MemoryLoader({name: source})).render("t", {"v": "*a*", "w": "<b id=x>b"})
    assert email.html == "<p><em>a</em></p><b>b</b>"


@pytest.mark.parametrize(
    ("text", "html"),
    [
        ("a\nb", "<p>a<br>\nb</p>"),
        ("<b>a</b>", "<p>&lt;b&gt;a&lt;/b&gt;</p>"),
        (f"[a]({U}){{.button}}", f'<p><a href="{U}">a</a>{{.button}}</p>'),
        ("![a](logo.png)[b](/c)", "<p><a>b</a></p>"),
        (None, ""),
    ],
)
def test_markdown_is_read_as_in_a_comment_box(text, html):
    assert markdown(text) == html


@pytest.mark.parametrize(
    ("html", "clean"),
    [
        ("<style>p{display:none}</style><script>a</script>b", "b"),
        ('<p class="footer" id="a" style="color:red" hidden dir=rtl lang=x>a', "<p>a</p>"),
        ("</td></table></div><!--[if mso]>a", ""),
        ('<link rel="stylesheet" href="a.css"><base href="//a"><meta charset=x>', ""),
        ('<img src="logo.png"><img src="cid:a@b"><img src="file:///a"><img src="//a/b">', ""),
        (f'<img src="{U}" width="9999">', f'<img src="{U}" style="max-width:100%">'),
        (
            '<a href="javascript:a">b</a><a href="mailto:c">d</a>',
            '<a>b</a><a href="mailto:c">d</a>',
        ),
        ("<li>a</li><li>b</li>", "a<br>b<br>"),
        ("a\0\ud800", "a\ufffd\ufffd"),
    ],
)
def test_what_could_harm_the_email_is_removed(html, clean):
    assert clean_html(html) == clean


@pytest.mark.parametrize("helper", ["clean_html", "markdown"])
@pytest.mark.parametrize("opening", ["<div>", "<b>", "<table><td>", ">", "- "])
def test_deep_nesting_becomes_plain_text_and_the_email_is_still_sent(helper, opening):
    renderer = Renderer(MemoryLoader({"t.html": f"<div>{{{{ v|{helper} }}}}</div>"}))
    assert renderer.render("t", {"v": opening * 3000 + "words"}).text.endswith("words")


NAMES = "a b div li p pre table td tr ul style textarea title svg plaintext noscript form h1 xmp"
PIECES = [f"<{slash}{name}>" for name in NAMES.split() for slash in ("", "/")]
PIECES += [
    "<!--",
    "-->",
    '<a href="',
    "<![endif]-->",
    "<img src=",
    " style=display:none",
    "x",
    "\n",
]
AROUND = Renderer(
    MemoryLoader(
        {
            "t.html": "<style>i{top:0}</style><table><tr><td><ul><li><div id=a>"
            "<div>{{ v|clean_html }}{{ v|markdown }}</div><i id=b>after</i></div></ul></table>"
        }
    )
)


@given(st.lists(st.sampled_from(PIECES), max_size=12).map("".join))
def test_what_follows_a_users_text_is_as_it_was(text):
    email = AROUND.render("t", {"v": text})
    after = LexborHTMLParser(email.html).css_first("td > ul > li > #a > #b")
    assert after.attributes == {"id": "b", "style": "top: 0;"}
    assert email.text.endswith("after")


@pytest.mark.parametrize(
    "html",
    [
        f'<p class=a>A <a href={U}/ title="a < b">b</a> < c<br/><img src="{U}" alt=x></p>',
        "<style>p{}</style><svg><text>a</text></svg><svg/><select><option>b</select><span>c</span>",
        "<!--[if mso]><b>a</b><![endif]-->b<!-- <i> --><table><tr><td colspan=2>c</table>",
    ],
)
def test_long_html_is_cleaned_as_short_html_is(html):
    assert clean_html(html * 500) == clean_html(html) * 500


@pytest.mark.parametrize(("helper", "longest"), [("clean_html", 2**20), ("markdown", 2**18)])
def test_text_past_the_limit_is_refused(helper, longest):
    renderer = Renderer(MemoryLoader({"t.html": f"<div>{{{{ v|{helper} }}}}</div>"}))
    assert len(renderer.render("t", {"v": "a" * longest}).text) == longest
    with pytest.raises(TemplateLimitError, match="source_size"):
        renderer.render("t", {"v": "a" * (longest + 1)})


UNDER_A_CAP = """
import resource
from renderers import Limits, MemoryLoader, Renderer

def open_ids(n): return "".join(f"<p><b id={i}>x" for i in range(n // 14))
SHAPES = {
    "clean_html": [
        open_ids,
        lambda n: "<noembed><!--</noembed>" + open_ids(n),
        lambda n: "<!--><svg><style><p>" + open_ids(n),
        lambda n: "<p>" + "<b><i><u><s><em><strong><code><small>" * 3 + "<p>x" * (n // 4),
        lambda n: f'<p><a href="https://e.test/{"a" * (n // 2)}">' + "<p>x" * (n // 8),
        lambda n: "<noframes><!--</noframes>" + "<div>" * (n // 5),
    ],
    "markdown": [
        lambda n: f"[a]: https://e.test/{'a' * (n // 2)}\\n\\n" + "[a] " * (n // 8),
        lambda n: "|a" * (n // 8) + "\\n" + "|-" * (n // 8) + "\\n" + "a\\n" * (n // 4),
        lambda n: ("|a" * 250 + "\\n" + "|-" * 250 + "\\n" + "a\\n" * 250 + "\\n") * (n // 1500),
        lambda n: "*a_ " * (n // 4),
    ],
}
files = {f"{name}.html": "<div>{{ v|%s }}</div>" % name for name in SHAPES}
renderer = Renderer(MemoryLoader(files), limits=Limits(timeout=20))
renderer.render("markdown", {"v": "a"})
pages = int(open("/proc/self/statm").read().split()[0])
resource.setrlimit(resource.RLIMIT_AS, (pages * resource.getpagesize() + 128 * 2**20,) * 2)
resource.setrlimit(resource.RLIMIT_CPU, (30, 30))
for helper, shapes in SHAPES.items():
    for number, shape in enumerate(shapes):
        for size in (10_000, 100_000):
            html = renderer.render(helper, {"v": shape(size)}).html
            assert len(html) < 6 * size, (helper, number)
print("all were sent")
"""


@pytest.mark.parametrize(
    ("helper", "start", "repeated"),
    [
        *[("markdown", "", each) for each in ("[", "![", "[a][", "- a\n", "a\r", "> a\n\n")],
        ("markdown", "|a|b|c|\n|-|-|-|\n", "|1|2|3|\n"),
        ("clean_html", "<table>", "<tr><td><td>"),
    ],
)
def test_a_text_that_would_take_too_long_is_shown_as_plain_text(helper, start, repeated):
    renderer = Renderer(MemoryLoader({"t.html": f"<div>{{{{ v|{helper} }}}}</div>"}))
    email = renderer.render("t", {"v": start + repeated * (260_000 // len(repeated)) + "*the end*"})
    assert email.text.endswith("*the end*")


def test_the_texts_of_one_email_share_its_time():
    source = "{% for v in vs %}<div>{{ v|markdown }}</div>{% endfor %}"
    html = (
        Renderer(MemoryLoader({"t.html": source})).render("t", {"vs": ["*a*\n" * 5000] * 20}).html
    )
    assert html.startswith("<div><p><em>a</em><br>")
    assert "<div>*a*<br>" in html


def test_a_text_of_little_but_entities_is_shown_as_plain_text():
    """The sanitiser would take time by the square of its length."""
    assert clean_html("<b>" + "&" * 200_000) == " " + "&amp;" * 200_000
    assert clean_html("<b>" + "&" * 20_000).startswith("<b>&amp;")


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="needs a cap on memory")
def test_costly_shapes_stay_linear_under_a_cap_on_memory_and_time():
    run = subprocess.run([sys.executable, "-c", UNDER_A_CAP], capture_output=True, text=True)
    assert run.stdout == "all were sent\n", run.stderr
