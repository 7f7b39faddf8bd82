import pytest
from hypothesis import given
from hypothesis import strategies as st

from renderers.text import derive_text, link_note, settle

U = "https://example.com/a"


@pytest.mark.parametrize(
    ("html", "text"),
    [
        ("", ""),
        ("<h1>A</h1><p>b\n  c</p><div>d</div><div>e</div>", "A\n\nb c\n\nd\ne"),
        ("a<b>b</b> <i> c </i>d", "ab c d"),
        ("O&#39;Leary&nbsp;&amp; Co &lt;3", "O'Leary & Co <3"),
        ("a<br>b<br><br><br>c<br>", "a\nb\n\nc"),
        ("a<p>&nbsp;&zwnj;&nbsp;</p><p></p>b", "a\n\nb"),
        ('a<span style="display:block">b</span>c', "a\nb\nc"),
        ('<i style="display:inline-block">a</i><i style="display:inline-block">b</i>', "a b"),
        (
            "<ul><li>a<ol start=9><li>b<br>c<li>d</ol><li><li>e</ul>f",
            "- a\n  9. b\n     c\n  10. d\n- e\n\nf",
        ),
        ('<ul style="list-style:none"><li>a<li>b</ul>', "a\nb"),
        ("<blockquote>a<br>b</blockquote>c", "> a\n> b\n\nc"),
        ("a<pre>\n  b\n\n\n c\n</pre>d", "a\n\n  b\n\n\n c\n\nd"),
        ('<p style="white-space:pre-wrap">a  <i style="white-space:normal">b  c</i>', "a  b c"),
        ("$12<sup>99</sup> 10<sub>2</sub>5 <s>20</s>15", "$12 99 10 2 5 20 15"),
        ('$12<span style="vertical-align: super">99</span>', "$12 99"),
        ("1<sup>st</sup> H<sub>2</sub>O Acme<sup>®</sup>", "1st H2O Acme®"),
        ("<p>a</p><p>&#847; &#847;&zwnj; &#8199;&shy;</p><p>b</p>", "a\n\nb"),
        (
            "<b>ご注文</b>\n<b>ありがとう</b>\nございます\n<i>OK</i>",
            "ご注文ありがとうございます OK",
        ),
        ('<img alt="Acme">a<img alt=""><img>', "Acme a"),
    ],
)
def test_markup_becomes_lines_and_paragraphs(html, text):
    assert derive_text(html) == text


@pytest.mark.parametrize(
    ("html", "text"),
    [
        (f'See <a href="{U}"> this </a>.', f"See this ({U}) ."),
        (f'<a href="{U}">this</a>.', f"this ({U})."),
        (f'a <a href="{U}">{U}</a> b', f"a {U} b"),
        (f'a<a href="{U}"><img></a>b', f"a {U} b"),
        (f'<a href="{U}"><img alt="Shop"></a>', f"Shop ({U})"),
        (f'<a href=" {U}\n"><p>a</p><p>b</p></a>c', f"a\n\nb ({U})\n\nc"),
        (f'<p>a<p><a href="{U}"><img></a><p><a href="{U}">Mug</a>.', f"a\n\nMug ({U})."),
        (f'<a href="{U}"><img></a><a href="{U}">Mug</a>', f"Mug ({U})"),
        (f'<a href="{U}">{U}</a> <a href="{U}"><img></a>', U),
        (f'<div><a href="{U}"><img></a></div>' * 3 + "b", f"{U}\nb"),
        (f'<a href="{U}"><img></a><p><a href="{U}b">Cup</a>', f"{U}\n\nCup ({U}b)"),
        ('a <a href="#"></a><a name="x">b</a>', "a b"),
    ],
)
def test_a_link_is_its_label_and_then_its_url(html, text):
    assert derive_text(html) == text


@pytest.mark.parametrize(
    ("rows", "text"),
    [
        ("<tr><th>Item<th>Price<tr><td>Mug<td><p>$5", "Item  Price\nMug  $5"),
        ("<tr><td>Mug<br>Blue<td>$5<tr><td>Cup<td><td>$4", "Mug  $5\n  Blue\nCup  $4"),
        ("<tr><td><img alt=Mug><td>Mug<td>$5", "Mug  $5"),
        ("<tr><td><img alt=Visa><td><img alt=Amex>", "Visa  Amex"),
        (f"<tr><td><a href={U}><img></a><td><a href={U}>Mug</a>", f"Mug ({U})"),
        (f"<tr><td><a href={U}><img></a><td>Mug", f"{U}  Mug"),
        ("<tfoot><tr><td>Total<td>$5<tbody><tr><td>Mug<td>$5", "Mug  $5\nTotal  $5"),
        ("<tr><td>a<tr><td><table><tr><td>b</table>", "a\n\nb"),
        ("<tr><td>a<br>b<td>c<br>d", "a\nb\n\nc\nd"),
        ("<tr><th>From<th>To<tr><td>a<br>b<td>c<br>d", "From\na\nb\n\nTo\nc\nd"),
        ("<tr><td>Items<td><ul><li>a<li>b</ul>", "Items\n\n- a\n- b"),
    ],
)
def test_a_row_of_data_is_one_line_and_layout_leaves_no_trace(rows, text):
    assert derive_text(f"<table>{rows}</table>") == text


@pytest.mark.parametrize(
    "unseen",
    [
        "<style>p{top:0}</style><script>x</script><title>x</title><!-- x -->",
        "<!--[if mso]><p>x</p><![endif]-->",
        "<p hidden>x</p><p aria-hidden=true>x</p>",
        '<p style="DISPLAY : None !important;display:block">x</p>',
        '<p style="visibility:hidden">x</p><p style="opacity:0">x</p>',
        '<p style="max-height:0px;overflow:hidden">x</p>',
        '<style>.a, .b {display:none}</style><p class="c b">x</p>',
    ],
)
def test_what_a_reader_cannot_see_is_left_out(unseen):
    assert derive_text(f"<p>a</p>{unseen}") == "a"


@pytest.mark.parametrize(
    "html",
    [
        '<p style="opacity:0.5;line-height:0;overflow:hidden;font-size:0;mso-hide:all">a</p>',
        "<style>@media (max-width:9px){.b{display:none}}</style><p class=b>a</p>",
        "<style media=print>.b{display:none}</style><p class=b>a</p>",
        "<style>.c .b{display:none}</style><p class=b>a</p>",
        '<style>.b{display:none}</style><p class=b style="display:block">a</p>',
    ],
)
def test_what_only_looks_hidden_is_kept(html):
    assert derive_text(html) == "a"


def test_callers_see_each_link_and_each_preformatted_run():
    html = "a <a href=u><b>x</b> y</a> b<pre> p </pre>"
    text = derive_text(html, lambda label, url: f"[{label}|{url}]", lambda run: f"<{run}>")
    assert text == "a x y[x y|u] b\n\n< p >"


def test_depth_is_not_limited_by_the_call_stack():
    assert derive_text("<span>" * 5000 + "a") == "a"


PIECES = st.sampled_from(
    [
        *(
            f"<{tag}>"
            for tag in ("sup", "p", "br", "table", "tr", "td", "th", "ul", "ol", "li", "pre")
        ),
        *(f"</{tag}>" for tag in ("p", "table", "ul", "a", "pre", "blockquote")),
        *("<blockquote>", f"<a href={U}>", "<img alt=picture>", " ", "\n", "{}", "{}", "{}"),
    ]
)


@given(st.lists(PIECES, max_size=40).map("".join))
def test_no_word_is_lost_and_no_word_changes_the_layout(html):
    tokens = [f"t{n}t" for n in range(html.count("{}"))]
    text = derive_text(html.format(*tokens))
    assert all(text.count(token) == 1 for token in tokens)
    words = [f"Many Words {n} " * 9 + "." for n in range(len(tokens))]
    for token, word in zip(tokens, words, strict=True):
        text = text.replace(token, word)
    assert derive_text(html.format(*words)) == text


@given(st.lists(PIECES, max_size=20).map("".join), st.data())
def test_what_depends_on_letters_is_settled_once_the_values_are_in(html, data):
    words = [data.draw(st.sampled_from(["1", "中", "a"])) for _ in range(html.count("{}"))]
    text = derive_text(html.format(*(f"Z{n}Z" for n in range(len(words)))), token="Z")
    pieces = text.split("Z")
    pieces[1::2] = [words[int(index)] for index in pieces[1::2]]
    assert settle("".join(pieces)) == derive_text(html.format(*words))


@pytest.mark.parametrize(
    ("label", "url"),
    [
        (U, U),
        (f"Go to {U} now", U),
        ("example.com", "https://example.com/"),
        ("a@example.com", "mailto:a@example.com"),
        ("Top", "#top"),
        ("Write", "mailto:"),
        ("Go", ""),
    ],
)
def test_a_url_that_adds_nothing_is_left_out(label, url):
    assert link_note(label, url) == ""


@pytest.mark.parametrize("label", ["a", "example.com", f"{U}bc", "/"])
def test_a_label_that_only_resembles_its_url_gets_the_url(label):
    assert link_note(label, U) == f" ({U})"
