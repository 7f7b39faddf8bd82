"""That nothing looks different is tested against Chromium, with the inliner."""

import pytest

from renderers.finishing.minify import minify
from tests.support.folders import in_memory


@pytest.mark.parametrize(
    ("html", "expected"),
    [
        ("<p>\n    a  <b>b</b>\t <i>c</i>\n</p>", "<p>\na <b>b</b> <i>c</i>\n</p>"),
        ("a<!-- note -->b", "ab"),
        ('<a  title="a  b"\n  style="top: 0; left: 0;">', '<a title="a  b" style="top:0;left:0">'),
        ("<style>\n/* c */ a , b :hover { top: 0; }\n</style>", "<style>a,b :hover{top:0}</style>"),
        (
            "<!--[if mso]>\n  <td  width=1>\n<![endif]-->",
            "<!--[if mso]>\n<td width=1>\n<![endif]-->",
        ),
        ("<pre>a  <pre></pre>  b</pre><p>  c", "<pre>a  <pre></pre>  b</pre><p> c"),
    ],
)
def test_what_shrinks(html, expected):
    assert minify(html) == expected


@pytest.mark.parametrize(
    "html",
    [
        "<!--[if !mso]><!--><p>a</p><!--<![endif]-->",
        "<!-- *|IF:VIP|* --><!-- {{#each rows}} -->",
        "<textarea>a  b</textarea><script>a  =  1</script>",
        '<p style="white-space:pre-wrap">a  <b>b  c</b></p>',
        "<style>@media print{p{white-space:pre}}</style><p>a  b</p>",
        '<style>p{content:"a ;  }";width:calc(1px + 2%)}</style>',
        "a\xa0\xa0\u3000\u3000b",
    ],
)
def test_what_must_stay(html):
    assert minify(html) == html


def test_the_setting_changes_neither_values_nor_the_text_part():
    files, context = {"t.html": "<p>\n  Hello,   {{ name }}\n</p>"}, {"name": "Ada"}
    small = in_memory(files | {"mailstudio.toml": "minify = true"}).render("t", context)
    assert small.html == "<p>\nHello, Ada\n</p>"
    assert small.text == in_memory(files).render("t", context).text
