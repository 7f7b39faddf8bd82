import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from selectolax.lexbor import LexborHTMLParser

from renderers.markup.attributes import read_attributes
from renderers.markup.tokens import Audience, Kind, Tokeniser, replace_spans, tokenise

#: The tags are ones that a parser neither moves, copies nor makes up, so its tree lists them all.
PIECES = [
    *("<x-a", "<X-B", "<span", "<img", "</x-a", "</span", "<span>", "<x-a b='c'>", "</x-b>"),
    *(
        "<style",
        "<style>",
        "<STYLE/>",
        "</style>",
        "</style",
        "</styles>",
        "<script>",
        "</script >",
    ),
    *("<title>", "</title>", "<textarea>", "</TEXTAREA>", "<xmp>", "</xmp>"),
    *("<svg><style/></svg>", "<svg><title /><g/></svg>", "<math><script/></math>", "<svg/>"),
    *("<svg><span>", "<svg><style a=b/>c</style></svg>"),
    *("<!--", "-->", "--!>", "<!-->", "<!--->", "--", "<!", "<?", "</", "<!doctype", "<![CDATA["),
    *("<!--[if mso]>", "<![endif]-->", "<!--[if !mso]><!-->", "<!--<![endif]-->", "<![if !mso]>"),
    *("<%", "%>", "<", ">", ">", ">", "/", "/>", "=", "=", '"', "'", '="', "='"),
    *(" ", " ", "\n", "\t", "\f", "\xa0", "\v", "a", " b", " C", "&amp;", "&copy=", "é"),
]
documents = st.lists(st.sampled_from(PIECES), max_size=25).map("".join)
SEEDED = settings(max_examples=400, derandomize=True, deadline=None)


@SEEDED
@given(documents)
def test_it_finds_the_elements_and_attributes_that_a_parser_does(html):
    # In a script, `<!-- <script>` hides the next end tag from a parser. No email relies on that.
    if any(tag.name == "script" and "<!--" in tag.content for tag in Tokeniser()(html)):
        return
    # A parser drops a tag that the end of the document cuts off. Here that is the last one.
    html = f"<body>{html}\"'>\"'><cut-off "
    tags = (tag for tag in Tokeniser()(html) if tag.audience is not Audience.OUTLOOK)
    ours = [
        (tag.name, read_attributes(tag.attributes), tag.content if tag.name == "style" else "")
        for tag in tags
        if tag.kind is Kind.START_TAG and tag.text != tag.opening + tag.attributes
    ]
    theirs = [
        (
            node.tag.lower(),
            {name.lower(): value or "" for name, value in node.attributes.items()},
            node.text() if node.tag == "style" else "",
        )
        for node in LexborHTMLParser(html).body.css("*")
    ]
    assert ours == theirs


@SEEDED
@given(documents)
def test_tokens_hold_all_that_they_cover_and_never_overlap(html):
    edits = [(t.start, t.end, t.text + t.content + t.end_tag) for t in tokenise(html)]
    assert replace_spans(html, edits) == html


@SEEDED
@given(documents)
def test_passing_over_tags_changes_no_other_token(html):
    def others(tokeniser):
        return [t for t in tokeniser(html) if t.kind is not Kind.END_TAG and t.text != "<span>"]

    assert others(Tokeniser(skip="<span>", skips_end_tags=True)) == others(Tokeniser())


def test_conditional_comments_decide_the_audience():
    html = "<a><!--[if mso]><b><![endif]--><c><!--[if !mso]><!--><d><!--<![endif]--><e>"
    html += "<![if !vml]><f><![endif]><!--[if mso]><g><!-- ends it --><h>"
    by_audience = {
        audience: "".join(tag.name for tag in tokenise(html) if tag.audience is audience)
        for audience in Audience
    }
    assert by_audience == {Audience.ALL: "aceh", Audience.OUTLOOK: "bg", Audience.OTHERS: "df"}


@pytest.mark.parametrize("code", ["<% track %>", "<%= a > b %>", "<?php echo $a->b ?>"])
def test_a_providers_code_does_not_end_a_tag(code):
    [image] = tokenise(f'<img src="a.png" {code} alt="A">')
    assert read_attributes(image.attributes).items() >= {"src": "a.png", "alt": "A"}.items()


@pytest.mark.parametrize(
    "piece",
    ["<a ", '<a b="', "<!--", "<!--[if mso]>", "<!--[if ", "<style>", "<svg><style/>", "<%"],
)
@pytest.mark.timeout(60)
def test_what_is_left_open_is_read_once(piece):
    html = piece * 30_000
    assert sum(token.end - token.start for token in tokenise(html)) <= len(html)
