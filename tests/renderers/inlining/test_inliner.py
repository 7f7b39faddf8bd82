import pytest
from selectolax.lexbor import LexborHTMLParser

from renderers import Limits
from renderers.inlining import MARK, inline_css, keep_styles
from renderers.limits import Budget


def inline(css, body="<p>x</p>", head=""):
    html = inline_css(
        f"<html><head><style>{css}</style>{head}</head><body>{body}", Budget(Limits())
    )
    assert MARK not in html
    return html


def style_of(html, selector="p"):
    style = LexborHTMLParser(html).css_first(selector).attributes.get("style") or ""
    return [each.replace(": ", ":").strip() for each in style.split(";") if each.strip()]


@pytest.mark.parametrize(
    ("css", "attributes", "expected"),
    [
        (".a{color:red} p{color:blue}", 'class="a"', ["color:red"]),
        ("p{color:blue}", 'style="color:red"', ["color:red"]),
        ("p{color:red!important}", 'style="color:blue"', ["color:red"]),
        ("p{color:blue!important}", 'style="color:red!important"', ["color:red!important"]),
        ("p{color:red!important;color:blue}", "", ["color:red"]),
        (".a{margin-top:1px} p{margin:0}", 'class="a"', ["margin:0", "margin-top:1px"]),
        ("p{color:red;color:rgba(1,2,3,.5)}", "", ["color:red", "color:rgba(1,2,3,.5)"]),
        ("p{top:0;top:1px} .a{top:2px}", 'class="a"', ["top:2px"]),
        ("p{color:red;;oops; top:0} q{", "", ["color:red", "top:0"]),
        ("/* } */ p{content:'}';top:0", "", ["content:'}'", "top:0"]),
        ("p{color:red}", 'data-css-inline="ignore"', []),
        ("p{color:red}", 'title="<!-- <style>"', ["color:red"]),
    ],
)
def test_the_cascade_decides_what_is_inlined(css, attributes, expected):
    assert style_of(inline(css, f"<p {attributes}>x</p>")) == expected


@pytest.mark.parametrize(
    "rule",
    [
        "@media (max-width:600px){p{top:0;top:1px}}",
        "@media (prefers-color-scheme:dark){p{color:#fff!important}}",
        "@font-face{font-family:A;src:url(https://example.com/a.woff)}",
        "@import url(https://example.com/a.css);",
        "p:hover { top: 0; top: 1px; }",
        "p::before { top: 0; }",
        "#outlook a { padding: 0; }",
        ".ExternalClass { width: 100%; }",
        "u + .body { top: 0; }",
        "[data-ogsc] p { top: 0; }",
        ":root{--ink:black}",
    ],
)
def test_what_cannot_be_inlined_stays_in_the_head(rule):
    html = inline(rule + "p{color:red}")
    assert rule in html
    assert style_of(html) == ["color:red"]


@pytest.mark.parametrize(
    ("written", "kept"),
    [
        ("<style data-embed>p{top:0}</style>", "<style>p{top:0}</style>"),
        ('<STYLE data-premailer="ignore" id=a>p{top:0}</STYLE>', "<STYLE id=a>p{top:0}</STYLE>"),
        ("<style data-css-inline='ignore'>p{top:0}</style>", "<style>p{top:0}</style>"),
        ('<style media="print">p{top:0}</style>', None),
        ('<style media="screen and (max-width:9px)">p{top:0}</style>', None),
        ('<style type="text/less">p{top:0}</style>', None),
        ("<!--[if mso]><style>p{top:0}</style><![endif]-->", None),
        ("<!--[if !mso]><!--><style>p{top:0}</style><!--<![endif]-->", None),
        ('<link rel="stylesheet" href="https://example.com/a.css">', None),
    ],
)
def test_a_stylesheet_that_is_not_for_inlining_is_left_as_it_is(written, kept):
    html = inline("", head=written + "<style>p{color:red}</style>")
    assert (kept or written) in html
    assert style_of(html) == ["color:red"]


@pytest.mark.parametrize("junk", [";", "}", ")", "a:b;", "@import 'a';", "@layer a{", "@layer a{}"])
def test_what_comes_before_a_nested_rule_does_not_spoil_the_next_one(junk):
    assert style_of(inline(junk + "a:hover{b{top:0}} p{color:red}")) == ["color:red"]


def test_a_linked_file_is_not_read(tmp_path):
    (tmp_path / "a.css").write_text("p{top:0}")
    link = f'<link rel="stylesheet" href="{(tmp_path / "a.css").as_uri()}">'
    assert style_of(inline("p{color:red}", head=link)) == ["color:red"]


def test_the_doctype_survives():
    doctype = '<!DOCTYPE html PUBLIC "-//W3C//DTD XHTML 1.0 Strict//EN" "http://example.com/a.dtd">'
    assert inline_css(doctype + "<style>p{top:0}</style><p>", Budget(Limits())).startswith(doctype)


@pytest.mark.parametrize(
    "markup",
    [
        '<!--[if mso]><v:roundrect href="a"><w:anchorlock/><![endif]-->',
        "<![if !mso]><i>x</i><![endif]>",
        "<pre>\n\nx</pre>",
        '<v:fill src="a"/><i>x</i>',
    ],
)
def test_markup_that_a_parser_could_rewrite_survives(markup):
    assert markup in inline("p{top:0}", markup)


def test_a_rule_for_everything_leaves_the_head_alone():
    html = inline("*{top:0} a:hover{top:1px}", head='<meta charset="utf-8"><title>t</title>')
    assert "style=" not in html[html.index("<head") : html.index("</head>")]
    assert style_of(html) == ["top:0"]


def test_a_document_with_nothing_to_inline_keeps_its_spelling():
    html = "<style>p{top:0}</style><!-- <style> --><P a=b>&copy;<br/>"
    assert inline_css(keep_styles(html), Budget(Limits())) == html
