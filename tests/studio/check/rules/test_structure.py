import pytest

from tests.support.checking import check, email, mjml_email, only

GHOST = "<!--[if mso]><table><tr><td><![endif]-->\nx\n<!--[if mso]>{}<![endif]-->"


@pytest.mark.parametrize(
    ("body", "message", "line"),
    [
        ("x\n</div>", "</div> closes nothing", 6),
        ("<p>\n<a href='https://example.com'>x</p>", "<a> is never closed", 6),
        ("<b><i>x</b></i>", "<i> is never closed", 5),
        ("<div/>", "<div> is never closed", 5),
        (GHOST.format("</td></tr>"), "<table> is never closed, as Outlook reads it", 5),
        ("x\n<!--[if mso]><p>", "<!--[if mso]> has no <![endif]-->", 6),
        ("x\n<![endif]-->", "<![endif]--> ends no conditional comment", 6),
        ("<!--[if mso]>x<![endif]>", "<![endif]> lacks the --> that ends the comment", 5),
        ("x\n<!-- note", "this comment never ends, and hides the rest of the email", 6),
    ],
)
def test_broken_markup_is_one_finding_at_its_line(body, message, line):
    finding = only(email(body))
    assert (finding.message, finding.line) == (message, line)


@pytest.mark.parametrize(
    "body",
    [
        GHOST.format("</td></tr></table>"),
        "<!--[if !mso]><!--><div>x</div><!--<![endif]-->",
        "<!--[if !mso]><!-- --><div>x</div><!--<![endif]-->",
        "<![if !mso]><div>x</div><![endif]>",
        '<!--[if mso]><v:rect><v:fill type="tile" /><w:anchorlock/></v:rect><![endif]-->',
        '<p title="a > b <div>">1 < 2</p><!-- <div> -->',
        '<script type="application/ld+json">{"a": "<div>"}</script>',
        "<DIV>x</div>",
    ],
)
def test_sound_markup_is_left_alone(body):
    assert check(email(body)) == []


@pytest.mark.parametrize(
    "css",
    ["a { top: 0 }\nb { top: 0;\ni { top: 0 }", "@media print {\nb { top: 0;\ni { top: 0 }\n}",
     "a { content: '}' } /* { */\n@media print {\na { top: 0 }"],
)  # fmt: skip
def test_an_unclosed_brace_is_found_where_it_opens(css):
    inline = only(email(f"<style>{css}</style>"))
    linked = only({**email('<link rel="stylesheet" href="s.css">'), "s.css": css})
    assert [(f.rule, f.file, f.line) for f in (inline, linked)] == [
        ("unclosed-brace", "a.html", 6), ("unclosed-brace", "s.css", 2)
    ]  # fmt: skip


def test_an_mjml_error_is_on_its_own_line_among_tags_that_look_alike():
    content = (
        "<mj-text>a</mj-text>\n</mj-column></mj-section>\n<mj-section>\n<mj-section><mj-column>"
    )
    assert only(mjml_email(content)).line in (7, 8)
    assert only(mjml_email("<mj-text>stray</mj-text>\n\nstray")).line == 7


def test_an_unclosed_brace_is_found_in_an_imported_stylesheet():
    files = email("<p>x</p>", head='<link rel="stylesheet" href="s.css">')
    finding = only({**files, "s.css": '@import "t.css";', "t.css": "\np { color: red\n\n"})
    assert (finding.rule, finding.file, finding.line) == ("unclosed-brace", "t.css", 2)
