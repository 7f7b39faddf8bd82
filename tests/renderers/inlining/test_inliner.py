import pytest

from renderers import Limits
from renderers.inlining import keep_styles
from renderers.limits import Budget
from tests.renderers.inlining.documents import head_of, inline, style_of
from tests.support.folders import in_memory
from tests.support.inlining import inline_css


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


PHONE = "@media(max-width:500px)"


@pytest.mark.parametrize(
    ("css", "own", "importance"),
    [
        (f"p{{top:0}} {PHONE}{{p{{top:1px}}}}", "", "!important;"),
        (f"p{{inset:0}} {PHONE}{{p{{top:1px}}}}", "", "!important;"),
        (f"{PHONE}{{p{{top:1px}}}} p{{top:0}}", "", ""),
        (f"body p{{top:0}} {PHONE}{{p{{top:1px}}}}", "", ""),
        (f"p{{top:0}} {PHONE}{{p{{top:1px}}}}", "top:2px", ""),
        (f"p{{left:0}} {PHONE}{{p{{top:1px}}}}", "", ""),
    ],
)
def test_a_media_query_beats_what_was_inlined_only_where_it_did_before(css, own, importance):
    assert head_of(inline(css, f'<p style="{own}">')) == f"{PHONE}{{p{{top:1px{importance}}}}}"


@pytest.mark.parametrize(
    ("css", "tag", "added"),
    [
        ("table{width:600px}", "<table>", 'width="600"'),
        ("table{width:100%}", "<table>", 'width="100%"'),
        ("td{background-color:#eee}", "<td>", 'bgcolor="#eeeeee"'),
        ("td{background:rgb(1,2,3)}", "<td>", 'bgcolor="#010203"'),
        ("td{text-align:right;vertical-align:top}", "<td>", 'align="right" valign="top"'),
        ("img{width:6.25rem;height:auto}", "<img>", 'width="100"'),
        ("img{width:100%}", "<img>", ""),
        ("td{background-color:transparent}", "<td>", ""),
        ("td{background:#eee}", '<td BGCOLOR="red">', ""),
        ("td{width:9px}", '<td style="width:auto">', ""),
        ("div{width:9px;background:red}", "<div>", ""),
    ],
)
def test_outlook_gets_attributes_where_there_are_none(css, tag, added):
    html = inline(css, f"<table><tr>{tag}" if "td" in tag else tag)
    written = html[html.rindex("<") : -1].partition(" style=")[0]
    assert written == f"{tag[:-1].partition(' style=')[0]} {added}".strip()


def test_markup_for_outlook_is_styled_too():
    link = '<a class="cta">x</a>'
    html = inline(
        "td .cta{color:teal}",
        f"<!--[if mso]><table><tr><td>{link}</td></tr></table><![endif]-->"
        f"<!--[if !mso]><!--><table><tr><td>{link}</td></tr></table><!--<![endif]-->{link}",
    )
    assert html.count('<a class="cta" style="color: teal;">') == 2 and html.endswith(link)


def test_offices_settings_are_not_styled():
    settings = "<!--[if mso]><xml><o:PixelsPerInch>96</o:PixelsPerInch></xml><![endif]-->"
    assert settings in inline("*{top:0}", "<!--[if mso]><p><![endif]-->", head=settings)


@pytest.mark.parametrize(
    ("opening", "closing"),
    [
        ("*|IF:VIP|*", "*|END:IF|*"),
        ("{{#each rows}}", "{{/each}}"),
        ("{% if a < b %}", "{% endif %}"),
        ("<% if (a > 1 && b) { %>", "<% } %>"),
    ],
)
def test_a_providers_tags_come_out_as_and_where_they_were_written(opening, closing):
    def table(style):
        cell = f'<td style="{style}{opening}top: 0;{closing}">'
        return f"<table>{opening}<tr>{cell}</tr>{closing}</table>"

    assert inline("td{left:0}", table("")).endswith(table("left: 0;"))


@pytest.mark.parametrize("mark", ["amp4email", "⚡4email"])
def test_an_amp_document_is_left_alone(mark):
    html = f"<html {mark}><style amp4email-boilerplate>body{{visibility:hidden}}</style><body>x"
    assert inline_css(html, Budget(Limits())) == html


@pytest.mark.parametrize(
    "meta",
    ['<meta charset="{}">', '<meta http-equiv=content-type content="text/html; charset={}">'],
)
def test_the_meta_says_utf_8(meta):
    html = in_memory({"t.html": meta.format("iso-8859-1") + "£"}).render("t").html
    assert html == meta.format("utf-8") + "£"


UNUSED = ".unused{top:0}"
WANTED = (
    ".ExternalClass{top:0}u+.body{top:0}#outlook{top:0}.used:hover{top:0}p:not(.a):hover{top:0}"
)
BODY = '<body class="body"><p class="used">{{ text }}</p>'


@pytest.mark.parametrize(
    ("rules", "letters", "kept"), [(100, 100, True), (2000, 100, False), (100, 110_000, False)]
)
def test_unused_rules_are_dropped_when_gmail_would_cut_the_css_or_the_email(rules, letters, kept):
    renderer = in_memory({"t.html": f"<style>{UNUSED * rules}{WANTED}</style>{BODY}"})
    html = renderer.render("t", {"text": "x" * letters}).html
    assert head_of(html) == UNUSED * rules * kept + WANTED


@pytest.mark.parametrize("empty", ["<style/>", "<title />", "<script/>"])
def test_an_empty_element_in_svg_does_not_end_the_styling(empty):
    html = inline("p{top:0}", f"<svg>{empty}</svg><p>x</p>")
    assert style_of(html) == ["top:0"]
    assert f"<svg>{empty}</svg>" in html


@pytest.mark.parametrize(
    "value",
    [
        "-moz-available",
        "fit-content",
        "calc(100% - 2px)",
        "50dvw",
        "100",
        "env(safe-area-inset-top)",
    ],
)
def test_a_value_that_a_client_may_drop_keeps_its_fallback(value):
    rules = "* { width: 1px } p { width: 100px }"
    expected = ["width:100px", f"width:{value}"]
    assert style_of(inline(f"{rules} .a {{ width: {value} }}", '<p class="a">')) == expected
    assert style_of(inline(rules, f'<p style="width: {value}">')) == expected


def test_tailwinds_fallback_for_a_mixed_colour_stays():
    mixed = "background-color: color-mix(in oklab, currentcolor 10%, transparent)"
    test = "@supports (color: color-mix(in lab, red, red))"
    style = style_of(inline(f"p {{ background-color: currentcolor; {test} {{ {mixed} }} }}"))
    assert style == ["background-color:currentcolor", mixed.replace(": ", ":")]


def test_an_attribute_for_outlook_wakes_no_rule():
    cell, rule = "<table><tr><td>x</td></tr></table>", "td[width] { color: red }"
    html = inline(f"td {{ width: 9px }} {rule}", cell)
    assert 'width="9"' in html
    assert "red" not in html
    # A stylesheet that is left alone keeps its rule, so the attribute gives way.
    assert 'width="9"' not in inline("td { width: 9px }", cell, f"<style data-embed>{rule}</style>")


def test_a_rule_for_a_clients_own_markup_stays():
    hack = 'div[style*="margin: 16px 0"] { margin: 0 !important }'
    assert hack in inline(f"p {{ margin: 1px }} {hack}")
