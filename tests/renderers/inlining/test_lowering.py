"""Modern CSS comes out as CSS that mail clients read."""

import re

import pytest

from renderers import Limits, TemplateLimitError, TemplateSyntaxError
from renderers.limits import Budget
from tests.renderers.inlining.documents import head_of, inline, style_of
from tests.support.folders import in_memory
from tests.support.inlining import inline_css


@pytest.mark.parametrize(
    ("css", "expected"),
    [
        (":root{--ink:#123456} p{color:var(--ink)}", "color:#123456"),
        ("body{--a:var(--b);--b:2px} p{top:var(--a)}", "top:2px"),
        ("p{top:var(--none, var(--nor, 3px))}", "top:3px"),
        ("p{color:red;--x:1} p{color:var(--none)}", "color:unset"),
        (
            "@property --x{inherits:false;initial-value:1px} body{--x:2px} p{top:var(--x)}",
            "top:1px",
        ),
        ("@property --x{syntax:'<length>';initial-value:0} p{top:calc(2px + var(--x))}", "top:2px"),
        ("p{margin:1.5rem calc(.25rem * 2)}", "margin:24px 8px"),
        ("html{font-size:62.5%} p{top:2rem}", "top:20px"),
        ("p{width:calc(100% - 1rem)}", "width:calc(100% - 16px)"),
        ("p{content:'1rem var(--x)';top:1rem}", "content:'1rem var(--x)';top:16px"),
        ("p{color:oklch(54.6% .245 262.881)}", "color:#155dfc"),
        ("p{color:oklch(62.7% .194 149.214)}", "color:#00a63e"),
        ("p{color:color-mix(in oklab, #f00 50%, transparent)}", "color:rgba(255, 0, 0, .5)"),
        ("p{border:1px solid rgb(0 0 0 / 25%)}", "border:1px solid rgba(0, 0, 0, .25)"),
        ("p{padding-inline:1px 2px}", "padding-left:1px;padding-right:2px"),
        ("body{direction:rtl} p{margin-inline-start:1px}", "margin-right:1px"),
        ("p{padding:4px; &:hover{top:0} b{top:1px}}", "padding:4px"),
        ("body{& > p{top:0}}", "top:0"),
        ("@layer a,b; @layer b{p{top:0}} @layer a{body p{top:1px}}", "top:0"),
        ("p{top:0} @layer a{body p{top:1px}}", "top:0"),
        ("@supports (color:oklch(0 0 0)){p{top:0}} @supports not (--a:b){p{top:1px}}", "top:0"),
    ],
)
def test_what_is_inlined(css, expected):
    assert ";".join(style_of(inline(css))) == expected


@pytest.mark.parametrize(
    ("css", "expected"),
    [
        ("p{&:hover{top:1rem}}", "p:hover{top:16px;}"),
        ("@media (width >= 40rem){p{top:0}}", "@media(min-width:640px){p{top:0}}"),
        ("@media (width < 600px){p{top:0}}", "@media(max-width:599.98px){p{top:0}}"),
        ("p{@media screen{@media (color){top:0}}}", "@mediascreenand(color){p{top:0;}}"),
        ("@supports (display:grid){p{top:0}}", "@supports(display:grid){p{top:0}}"),
        ("@layer a{.none, q{top:0} #outlook a{top:1px}}", "#outlooka{top:1px}"),
        (
            "@layer a{u + .body p{top:0} [data-ogsc] p{top:1px}}",
            "u+.bodyp{top:0}[data-ogsc]p{top:1px}",
        ),
    ],
)
def test_what_stays_in_the_head(css, expected):
    assert head_of(inline(css)) == expected


def test_only_the_variables_that_an_animation_needs_are_kept():
    html = inline("@keyframes k{to{top:var(--a)}} p{--a:var(--b);--b:0;--c:0;left:var(--c)}")
    assert style_of(html) == ["--a:var(--b)", "--b:0", "left:0"]


def test_variables_that_a_stylesheet_left_alone_defines_stay_variables():
    html = inline("p{--b:0;top:var(--a,var(--b))}", head="<style data-embed>*{--a:0}</style>")
    assert style_of(html) == ["--b:0", "top:var(--a,var(--b))"]


def test_a_style_attribute_can_use_variables():
    assert style_of(inline(":root{--a:1rem}", '<p style="top:var(--a)">')) == ["top:16px"]


@pytest.mark.parametrize(
    ("css", "body"),
    [("p{color:var(--ink)}", "<p>"), ("", '<p style="color:var(--ink)!important">')],
)
def test_a_variable_that_dark_mode_redefines_still_gives_a_dark_mode(css, body):
    dark = "@media(prefers-color-scheme:dark)"
    html = inline(f":root{{--ink:#111}} {dark}{{:root{{--ink:#eee}}}} {css}", body)
    assert style_of(html) == ["color:#111"]
    name = re.search(r'class="([\w-]+)"', html)[1]
    assert head_of(html) == f"{dark}{{.{name}{{color:#eee!important;}}}}"


def test_the_classes_that_are_made_up_do_not_depend_on_what_was_rendered_before():
    css = ":root{--a:0} @media print{:root{--a:1px}} p{top:var(--a)} b{left:var(--a)}"
    files = {"t.html": f"<style>{css}</style>{{{{ body|safe }}}}"}
    used, context = in_memory(files), {"body": "<p><b>x"}
    for body in ["<b><p>x"] * 3:
        used.render("t", {"body": body})
    assert used.render("t", context).html == in_memory(files).render("t", context).html


def test_class_names_that_gmail_cannot_read_are_made_safe():
    html = inline(r"@media print{.sm\:w-1\/2{top:0}}", '<p class="sm:w-1/2 a">')
    assert '<p class="sm-w-1-2 a">' in html
    assert head_of(html) == "@mediaprint{.sm-w-1-2{top:0;}}"


def test_a_safe_name_is_never_one_that_the_email_uses():
    html = inline(r"@media print{.a\:b{top:0}}", '<p class="a:b"><i class="a-b">')
    assert html.count('class="a-b"') == 1 and ".a-b{" not in head_of(html)


def test_css_that_needs_no_lowering_is_left_as_written():
    css = (
        "/* mine */\n@media (max-width:9px) {\n  P { Margin:0 auto!important; color:RGB(1,2,3) }\n}"
    )
    assert f"<style>{css}</style>" in inline(css, head="<style>p{top:1rem}</style>")


CYCLE = "p { top: var(--b) }\n\n:root {\n  --a:var(--b);\n  --b: var(--a) }"
LINK = '<link rel="stylesheet" href="a.css"><p>x'


@pytest.mark.parametrize(
    ("files", "where"),
    [
        ({"t.html": f"\n<style>{CYCLE}</style><p>x"}, "t.html:5"),
        ({"t.html": LINK, "a.css": CYCLE}, "a.css:4"),
        ({"t.html": LINK, "a.css": "@import 'b.css';", "b.css": CYCLE}, "b.css:4"),
    ],
)
def test_a_cycle_of_variables_is_an_error_with_its_line(files, where):
    with pytest.raises(TemplateSyntaxError, match=f"^{where}: .* --a uses --b uses --a"):
        in_memory(files).render("t")


@pytest.mark.parametrize(
    ("css", "limit"),
    [
        ("a{" * 5000, "expression_depth"),
        ("p{" + "".join(f"--v{n}:var(--v{n + 1});" for n in range(900)), "expression_depth"),
        (
            "p{--v40:x;" + "".join(f"--v{n}:var(--v{n + 1})var(--v{n + 1});" for n in range(40)),
            "output_size",
        ),
    ],
    ids=["rules", "chain", "doubling"],
)
def test_css_that_grows_without_bound_is_refused(css, limit):
    with pytest.raises(TemplateLimitError) as raised:
        inline(css)
    assert raised.value.limit == limit


@pytest.mark.parametrize(
    "css",
    [
        "color: oklch(60% 0.1 200); margin: 1rem",
        "COLOR: RGB(1 2 3)",
        "padding-inline: 2px",
        "inset: 0",
        "text-align: end",
        "width: calc(2px * 3)",
    ],
)
def test_a_style_attribute_is_lowered_as_a_stylesheet_is(css):
    lowered = style_of(inline(f"p {{ {css} }}"))
    assert lowered != style_of(f'<p style="{css}">')
    assert style_of(inline_css(f'<p style="{css}">', Budget(Limits()))) == lowered


def test_a_style_attribute_with_nothing_to_lower_stays_as_written():
    tag = "<p style='width:calc(100% - 2px) ;top:0'>"
    assert tag in inline("a { top: 1rem }", tag)


def test_rem_stays_where_a_stylesheet_that_is_left_alone_sets_its_size():
    head = "<style data-embed>html { font-size: 62.5% }</style>"
    assert style_of(inline("", '<p style="margin: 1rem">', head)) == ["margin:1rem"]
