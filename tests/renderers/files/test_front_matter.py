import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from renderers import TemplateLimitError, TemplateNotFoundError, TemplateSyntaxError
from renderers.files.front_matter import split_front_matter
from tests.support.folders import in_memory


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("{{ name }} joined", "{{ name }} joined"),
        ("Re: order #12", "Re: order #12"),
        ("No", "No"),
        ("007", "007"),
        ("[Shop] *Sale* 🎉 \\o/", "[Shop] *Sale* 🎉 \\o/"),
        ('"Hi," she said', '"Hi," she said'),
        ('"Quoted: yes"  # a comment', "Quoted: yes"),
        ("'It''s'", "It's"),
        (">-\n  folded\n  lines", "folded lines"),
        (">-\n  from: Ada", "from: Ada"),
        ("goes\n  on", "goes on"),
        ("\n  {{ name }}: order #12", "{{ name }}: order #12"),
        ("Order\n  #12\n  # a comment", "Order #12"),
        ("> # a comment\n\n  #1 deal", "#1 deal"),
    ],
)
def test_a_subject_means_what_it_says(written, meant):
    for newline in ("\n", "\r\n"):
        text = f"\n---\nSubject: {written}\n\nlayout: x\n---\nbody".replace("\n", newline)
        matter, body = split_front_matter("t", text)
        assert (matter.subject, matter.layout, body) == (meant, "x", "body")


@pytest.mark.parametrize(
    "text",
    ["\ufeff---\nsubject: A #1\n---\n", "---\n  subject: A #1\n---", '---\n"subject": A #1\n---'],
)
def test_front_matter_may_have_a_bom_an_indent_or_quoted_keys(text):
    matter, body = split_front_matter("t", text)
    assert (matter.subject, body) == ("A #1", "")


def test_a_comment_after_an_address_is_not_part_of_it():
    matter, _ = split_front_matter("t", "---\nfrom: Shop #1 <a@example.com>  # sales\n---\n")
    assert matter.sender == "Shop #1 <a@example.com>"


@pytest.mark.parametrize("heading", ["Your receipt", "From the team", "Subjects of the week"])
def test_a_ruler_at_the_top_of_a_text_is_not_front_matter(heading):
    text = f"---\n{heading}\n---\nThanks"
    assert split_front_matter("t", text)[1] == text


@pytest.mark.parametrize(
    ("block", "problem"),
    [
        ("subject: a\nsubjct: b\n---", ":3: .*Did you mean 'subject'"),
        ("subject: a\nsubject: b\n---", ":3: .*given twice"),
        ("subject: a", ":1: .*no closing"),
        ("layout: [a\n---", "not valid YAML"),
        ("layout: [a]\n---", ":2: .*must be text"),
        ('from: "a@example.com\\nBcc: b@example.com"\n---', "one line"),
        ("headers:\n  X-Id: a {{ id }}\n---", "not a template"),
        ("headers:\n  X Id: 1\n---", "header's name"),
        ("headers:\n  X-A: 1\n  x-a: 2\n---", "header is given twice"),
        ("reply_to: [a@example.com, b@example.com]\n---", "must be text"),
        ("subject Welcome\n---", ":2: .*colon"),
        ("Subject {{ name }}\nlayout: a\n---", ":2: .*colon"),
        ("subjct Welcome\nlayout: a\n---", ":2: .*colon"),
        ("From a@example.com\n---", ":2: .*colon"),
        ("subject: a\nlayout base\nfrom: a@example.com\n---", ":3: .*colon"),
        ("subject: a\n\nlayout = base\n---", ":4: .*colon"),
        ("headers:\n  A: 1\n  X-Id 2\n  B: 3\n---", ":4: .*colon"),
        ("headers:\n  List-Help <https://example.com>\n  B: 3\n---", ":3: .*colon"),
        ("subject: a\nlayout:base\nfrom: a@example.com\n---", ":3: .*':'"),
        ("link_parameters:\n  a: 1\n  from: a@example.com\n---", ":4: .*from is indented"),
        ("subject: a\n  layout: base\n---", ":3: .*layout is indented"),
        ('subject: "a"\n\tReply-To: a@example.com\n---', ":3: .*is indented"),
        ("layout: a\n subject: b\n---", ":3: .*subject is indented"),
        (" subject: a\nlayout: base\n---", ":2: .*subject is indented"),
        ("headers:\n  A: 1\n  layout: base\n---", ":4: .*layout is indented"),
        ("link_parameters:\n  a: {{ b }}\n---", "must be text"),
        ("headers: no\n---", "name: value"),
    ],
)
def test_bad_front_matter_says_what_and_where(block, problem):
    with pytest.raises(TemplateSyntaxError, match=problem):
        split_front_matter("t", f"---\n{block}\n")


def test_a_character_that_yaml_forbids_is_blamed_on_its_own_line():
    with pytest.raises(TemplateSyntaxError) as caught:
        split_front_matter("t", "---\nlayout: a\nsubject: It\x92s here\n---\n")
    assert caught.value.line == 3


def test_what_only_looks_like_a_slip_is_read():
    block = "headers:\n  X-Note: one\n    two\nlink_parameters:\n  from: email"
    matter, _ = split_front_matter("t", f"---\n{block}\n---\n")
    assert (matter.headers, matter.link_parameters) == ({"X-Note": "one two"}, {"from": "email"})


def test_addresses_and_headers_come_from_the_part_then_its_layout_then_the_config():
    files = {
        "mailstudio.toml": 'from = "c@example.com"\nreply_to = "r@example.com"',
        "t.html": '---\nlayout: l\nfrom: "Shop, Inc" <t@example.com>\nheaders:\n  A: 01\n---\n',
        "_l.html": "---\nfrom: l@example.com\nheaders:\n  a: 2\n  B: yes\n---\n{{ content }}",
    }
    email = in_memory(files).render("t")
    assert (email.sender, email.reply_to) == ('"Shop, Inc" <t@example.com>', "r@example.com")
    assert email.headers == {"A": "01", "B": "yes"}


def test_a_layout_gives_the_subject_and_preheader_that_a_part_lacks():
    files = {
        "t.html": "---\nlayout: l\nsubject: Own\n---\n",
        "u.html": "---\nlayout: l\n---\n",
        "_l.html": "---\nsubject: News\npreheader: For {{ x }}\n---\n{{ content }}",
    }
    own, other = (in_memory(files).render(name, {"x": "Ada"}) for name in "tu")
    assert (own.subject, own.preheader, other.subject) == ("Own", "For Ada", "News")


def test_a_layout_that_would_leave_the_message_out_is_an_error():
    files = {"t.html": "---\nlayout: l\n---\nHi", "_slot.html": "{{ content }}"}
    with pytest.raises(TemplateSyntaxError, match=r"t\.html:2: the layout _l\.html never prints"):
        in_memory(files | {"_l.html": "{% block content %}{% endblock %}"}).render("t")
    for layout in ("{% include 'slot' %}", "{% set c = content %}{{ c }}"):
        assert in_memory(files | {"_l.html": layout}).render("t").text == "Hi"


def test_the_preheader_is_hidden_first_in_the_body_and_left_out_of_the_text():
    source = "---\npreheader: For {{ x }}\n---\n<style>p:first-child{top:0}</style><body><p>Hi</p>"
    email = in_memory({"t.html": source}).render("t", {"x": "<A>"})
    assert '<body><div data-preheader style="display:none;' in email.html
    assert "For &lt;A&gt;</div>" in email.html and '<p style="top' in email.html
    assert email.text == "Hi"


def test_layouts_nest_and_a_missing_or_endless_one_is_located():
    files = {
        "t.html": "---\nlayout: a\n---\nt",
        "layouts/a.hbs": "---\nlayout: b\n---\na{{{content}}}",
        "layouts/b.liquid": "b{{ content }}",
    }
    assert in_memory(files).render("t").text == "bat"
    with pytest.raises(TemplateLimitError, match="without end"):
        in_memory(files | {"layouts/b.liquid": "---\nlayout: a\n---\n"}).render("t")
    del files["layouts/b.liquid"]
    with pytest.raises(TemplateNotFoundError, match=r"layouts/a\.hbs:2"):
        in_memory(files).render("t")


PIECES = [*"\n\n :-#\"'[]{}&*!|>%@\t\\\0\x85", "---", "subject:", "headers:", "from:", "a", "\\U1"]


@settings(max_examples=1000)
@given(st.lists(st.sampled_from(PIECES), max_size=20).map("".join))
def test_any_front_matter_is_read_or_is_a_syntax_error(block):
    text = f"---\nlayout: a\n{block}\n---\nbody"
    try:
        matter, body = split_front_matter("t", text)
    except TemplateSyntaxError as error:
        assert error.file == "t" and error.line
    else:
        assert text.split("\n")[matter.body_line - 1 :] == body.split("\n")
