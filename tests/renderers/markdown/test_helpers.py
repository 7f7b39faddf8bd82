import pytest
from hypothesis import given
from hypothesis import strategies as st
from selectolax.lexbor import LexborHTMLParser

from renderers import MemoryLoader, Renderer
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
