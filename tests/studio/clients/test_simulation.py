import re

import pytest

from renderers.inspection import number_elements
from renderers.markup.gmail import GMAIL_CLIP_BYTES
from studio.clients import MENU, find_client, origins_of, simulate
from studio.clients.outlook import holds
from tests.support.corpus import ROWS, context_of, renderer_for
from tests.support.folders import in_memory


def left(client, html):
    return simulate(html, find_client(client)).html


def titles(client, html):
    return [each.feature.title for each in simulate(html, find_client(client)).removals]


@pytest.mark.parametrize(
    ("client", "element", "style", "kept"),
    [
        ("outlook", "td", "color:red;border-radius:4px;top:0", "color:red;"),
        ("outlook", "td", "BORDER-TOP-LEFT-RADIUS: 4px", ""),
        ("outlook", "td", "width:9px;width:calc(1% - 2px)", "width:9px;"),
        ("outlook", "td", "padding-top:4px", "padding-top:4px"),
        ("outlook", "div", "padding-top:4px;width:9px;margin:0 auto", ""),
        ("outlook", "div", "display:none", "display:none"),
        ("outlook", "img", "display:none", ""),
        ("outlook", "div", "display:flex;color:red !important", ""),
        ("outlook", "td", "background:#123 url(a.png)", "background: #123 none;"),
        ("outlook", "td", "mso-hide:all", "display:none!important;"),
        ("outlook", "td", "font-family:'1rem calc(x)'", "font-family:'1rem calc(x)'"),
        ("gmail", "td", "mso-hide:all;border-radius:4px", "mso-hide:all;border-radius:4px"),
        ("gmail", "p", "margin:0 -4px;margin-top:4px;position:absolute", "margin-top:4px;"),
        ("gmail", "p", "background-image:url(a.svg);color:var(--a)", ""),
        ("gmail.no-styles", "a", "display:block;display:contents", "display:block;"),
        ("gmail.ios", "a", "display:contents", "display:contents"),
        ("yahoo", "p", "position:relative;position:fixed", "position:relative;"),
        ("apple-mail", "p", "display:grid;gap:1rem", "display:grid;gap:1rem"),
    ],
)
def test_declarations_go_as_the_data_and_its_notes_say(client, element, style, kept):
    assert left(client, f'<{element} style="{style}">') == f'<{element} style="{kept}">'


@pytest.mark.parametrize(
    ("client", "css", "kept"),
    [
        ("gmail", "a:hover,a:focus{color:red}p::before{content:'x'}", "a:hover{color:red}"),
        ("gmail", "p:after{color:red}[class~=a]{color:red}[a]{color:red}", "[class~=a]{color:red}"),
        ("gmail", "@import 'a';@font-face{src:x}@-webkit-keyframes a{to{color:red}}", ""),
        (
            "gmail",
            "@media (max-width:9px){p{color:red;top:0}}",
            "@media (max-width:9px){p{color:red;}}",
        ),
        ("gmail", "@media (max-height:9px){p{color:red}}", ""),
        ("gmail", "@media (prefers-color-scheme:dark){p{color:red}}", ""),
        ("gmail", "p{color:red;& a{color:blue}}", "p{color:red;}"),
        ("outlook", "@media screen{p{color:red}}a>b{color:red}a b{color:red}", "a b{color:red}"),
        ("outlook.outlook-com", "a:hover,.a:hover{color:red}", "a:hover{color:red}"),
        ("yahoo", "@media (max-device-width:9px){p{color:red}}", ""),
        ("apple-mail", "@media (prefers-color-scheme:dark){p{top:0}}", None),
    ],
)
def test_selectors_and_at_rules_go(client, css, kept):
    assert (
        left(client, f"<style>{css}</style>") == f"<style>{css if kept is None else kept}</style>"
    )


@pytest.mark.parametrize(
    ("client", "html", "kept"),
    [
        ("gmail", "a<svg><svg></svg><text>b</text></svg>c", "ac"),
        ("gmail", "<video><source src=a.mp4>Watch</video>", "<source src=a.mp4>Watch"),
        ("gmail", "<nav>a</nav><header>b</header>", "a<header>b</header>"),
        ("gmail", '<img src="a.SVG?v=1" alt="A">', '<img  alt="A">'),
        ("gmail", '<img src="data:image/png;base64,AA">', "<img >"),
        ("gmail", "<body><style>p{color:red}</style><p hidden>", "<body><p >"),
        ("gmail.no-styles", "<style>p{color:red}</style><p>", "<p>"),
        ("outlook", '<style media="(min-width:9px)">p{color:red}</style>', ""),
        ("outlook", '<td background="a.png"><img src="a.webp">', "<td ><img >"),
        ("outlook", '<div style="display:none"><table>', '<div style=""><table>'),
        ("outlook", '<p style="display:none"></p><table>', None),
        ("apple-mail", '<svg></svg><img src="a.webp"><!--[if mso]><p>a<![endif]-->', None),
    ],
)
def test_elements_attributes_and_images_go(client, html, kept):
    assert left(client, html) == (html if kept is None else kept)


def test_an_embedded_image_is_judged_by_its_file():
    email = in_memory({"t.html": '<img src="a.svg">', "a.svg": b"x"}).render("t")
    [removal] = simulate(email.html, find_client("gmail"), email.images).removals
    assert (removal.feature.slug, removal.feature.tested) == ("image-svg", "2023-01-15")


@pytest.mark.parametrize(
    "condition", ["mso", "gte mso 9", "(gte mso 9)|(IE)", "mso | IE", "!IE", "true"]
)
def test_outlook_meets_these_conditions(condition):
    assert holds(f"<!--[if {condition}]>")


@pytest.mark.parametrize(
    "condition", ["!mso", "IE", "lte mso 11", "mso 12", "(!mso)&(!IE)", "!(mso | IE)", "!vml", "(("]
)
def test_outlook_does_not_meet_these(condition):
    assert not holds(f"<!--[if {condition}]>")


def test_outlook_opens_its_comments_and_drops_what_is_for_others():
    html = (
        "<!--[if mso]><xml><o:PixelsPerInch>96</o:PixelsPerInch></xml>a<![if IE]>b<![endif]>c"
        "<![endif]--><!--[if lte mso 11]>d<![endif]-->e<!--[if !mso]><!-->f<!--<![endif]-->g"
    )
    assert left("outlook", html) == "aceg"
    assert left("outlook.outlook-com", html) == html


def test_vml_is_marked_and_keeps_its_words():
    shape = '<v:roundrect fillcolor="#123456" style="width:200px"><w:anchorlock/>Pay</v:roundrect>'
    html = left("outlook", f"<!--[if mso]>{shape}<![endif]-->")
    assert re.fullmatch(r"<div data-vml [^>]*#123456[^>]*width:200px[^>]*>Pay</div>", html)


@pytest.mark.parametrize("numbered", [False, True])
def test_gmail_cuts_at_its_limit_in_bytes(numbered):
    row = "<p>ééé</p>"
    rows = GMAIL_CLIP_BYTES // len(row.encode())
    assert titles("gmail", row * rows) == titles("yahoo", row * 2 * rows) == []
    html, [removal] = simulate(row * 2 * rows, find_client("gmail"), numbered=numbered)
    assert html.count("ééé</p>") == rows
    assert "[Message clipped]" in html
    assert removal.element == rows


def test_gmail_drops_the_style_that_passes_its_limit_and_those_after():
    small, large = "<style>p{color:red}</style>", f"<style>{'a{color:red}' * 1400}</style>"
    assert left("gmail", small + large + small) == small
    assert left("yahoo", small + large + small) == small + large + small


def test_each_removal_names_the_line_that_wrote_it():
    files = {
        "t.html": '<link rel="stylesheet" href="s.css">\n<style>\n@import "https://a.example";\n'
        '</style>\n<p style="top:0">a</p>\n<p class="a">b</p>\n<svg></svg>',
        "s.css": ".a {\n  box-shadow: 0 0 red }\n@media (max-width: 9px) {\np {\nleft: 1rem }}\n"
        "@media (prefers-color-scheme: dark) { p { color: red } }\np:focus { color: red }",
    }
    source_map = in_memory(files).source_map("t")
    removals = simulate(source_map.email.html, find_client("gmail")).removals
    origins = [(each.feature.title, *origins_of(each, source_map)) for each in removals]
    assert [(title, at.file, at.line) for title, at in origins] == [
        ("left", "s.css", 5),
        ("@media (prefers-color-scheme)", "s.css", 6),
        (":focus", "s.css", 7),
        ("@import", "t.html", 3),
        ("top", "t.html", 5),
        ("box-shadow", "s.css", 2),
        ("<svg>", "t.html", 7),
    ]
    assert source_map.email.html[removals[0].start :].startswith("left")


@pytest.mark.parametrize("root", sorted({row["root"] for row in ROWS}))
def test_real_emails_keep_their_numbers_and_lose_nothing_more_a_second_time(root):
    row = next(row for row in ROWS if row["root"] == root)
    html = renderer_for(row).render(row["name"], context_of(row)).html

    def numbers(text):
        return set(re.findall(r'<(\w+)[^<>]* data-mailstudio="(\d+)"', text))

    for client in MENU:
        assert numbers(simulate(html, client, numbered=True).html) <= numbers(number_elements(html))
        if not client.is_word:
            assert simulate(simulate(html, client).html, client).removals == ()


def test_a_rule_that_stays_is_told_from_an_inlined_one_with_its_selector():
    css = "p { top: 0 }\n@media (max-width: 9px) { p { top: 1px } }"
    source_map = in_memory({"t.html": f"<style>{css}</style><p>a</p>"}).source_map("t")
    removals = simulate(source_map.email.html, find_client("gmail")).removals
    assert [at.line for each in removals for at in origins_of(each, source_map)] == [2, 1]


FOR_OTHERS = "<!--[if !mso]><!--><p>a</p><!--<![endif]-->"
SHAPE = '<!--[if mso]><v:rect href="{{ url }}">a</v:rect><![endif]-->'


@pytest.mark.parametrize(
    ("client", "lines", "expected"),
    [
        ("outlook", ["<p>a</p>", FOR_OTHERS, "<p>b</p>", FOR_OTHERS], {2, 4}),
        ("outlook", ["<p>a</p>", SHAPE, "<p>b</p>", SHAPE], {2, 4}),
        ("gmail", ["<style>", "p{top:0!important}", "p.a{top:1px}</style><p class=a>"], {2}),
        ("gmail", ["<style>", "p{top:0!important}</style>", '<p style="top:1px">'], {2}),
        ("gmail", ["<style>@media screen{p{top:0}}", "@media all{p{top:1px}}</style><p>"], {1, 2}),
    ],
)
def test_a_removal_is_told_from_its_like_on_another_line(client, lines, expected):
    source_map = in_memory({"t.html.j2": "\n".join(lines)}).source_map("t", {"url": "https://a.b"})
    removals = simulate(source_map.email.html, find_client(client)).removals
    assert {at.line for each in removals for at in origins_of(each, source_map)} == expected


def test_a_removal_leads_to_the_mj_attributes_that_gave_it():
    head = '<mj-head><mj-attributes>\n<mj-section border-radius="9px" /></mj-attributes></mj-head>'
    files = {"t.mjml": f"<mjml>{head}\n<mj-body><mj-section></mj-section></mj-body></mjml>"}
    source_map = in_memory(files).source_map("t")
    removals = simulate(source_map.email.html, find_client("outlook")).removals
    rounded = [each for each in removals if each.property == "border-radius"]
    assert {at.line for each in rounded for at in origins_of(each, source_map)} == {2}
