import pytest

from renderers import Limits, TemplateLimitError
from renderers.finishing.nesting import check_nesting
from renderers.limits import Budget
from tests.support.folders import in_memory


@pytest.mark.parametrize(
    "html",
    [
        "<div>" * 300,
        "<div></span>" * 300,
        "<div><!--</div>-->" * 300,
        "<div><!--[if mso]></div><![endif]-->" * 300,
        "<table><tr><td>" * 100,
        "<div/>" * 2000,
        "".join(f"<p><b id={n}>x" for n in range(3000)),
        "".join(f"<table><b id={n}></table>x" for n in range(3000)),
        "<style><!--</style>" + "<div>" * 300,
        "<svg><style>" + "<g>" * 300 + "</style>",
    ],
    ids=lambda html: html[:20],
)
def test_deep_markup_is_refused(html):
    with pytest.raises(TemplateLimitError, match="markup_depth"):
        in_memory({"t.html": "{{ html|safe }}"}).render("t", {"html": html})


@pytest.mark.parametrize(
    "html",
    [
        "<p>x<br><img>" * 1000,
        "<ul>" + "<li><span>x" * 1000,
        "<p><b>x" * 1000,
        "<table>" + "".join(f"<tr><td><p><font size={n}>x</p></td>" for n in range(1000)),
        "<table>" + "<tr><td><font>x<td>" * 1000,
        "<svg>" + '<path d="M0 0"/>' * 1000 + "</svg>" + "<p>x" * 1000,
    ],
    ids=lambda html: html[:20],
)
def test_sloppy_flat_markup_is_not_deep(html):
    assert in_memory({"t.html": html}).render("t").text.count("x") == 1000


def test_formatting_left_open_cannot_multiply_the_tree():
    left_open = "<p>" + "".join(f"<b a={n}>" for n in range(200)) + "</p>"
    with pytest.raises(TemplateLimitError, match="left open"):
        in_memory({"t.html": left_open + "<p>x</p>" * 20_000}).render("t")


def test_a_tag_with_endless_attributes_is_refused():
    with pytest.raises(TemplateLimitError, match="attributes"):
        in_memory({"t.html": '<p a=">" ' + " ".join(f"a{n}" for n in range(10**5))}).render("t")


def test_ten_thousand_rows_render():
    row = '<tr><td><a href="{{ r.url }}">{{ r.n }}</a></td><td>{{ r.n }}</td></tr>'
    source = "<style>td{top:0}</style><table>{% for r in rows %}" + row + "{% endfor %}</table>"
    rows = [{"n": n, "url": f"https://x.example/{n}x"} for n in range(10_000)]
    email = in_memory({"t.html": source}, limits=Limits(timeout=60)).render("t", {"rows": rows})
    assert email.html.count("<tr>") == len(email.text.splitlines()) == 10_000


def test_css_that_makes_the_html_too_long_is_refused():
    source = "<style>p{a:" + "x" * 10_000 + "}</style>" + "<p>" * 900
    with pytest.raises(TemplateLimitError, match="once its CSS is inlined"):
        in_memory({"t.html": source}).render("t")


def test_many_short_values_count_for_their_own_length_alone():
    source = "<style>p{top:0}</style><p>{% for n in range(1000) %}{{ n }} {% endfor %}"
    email = in_memory({"t.html": source}, limits=Limits(output_size=10_000)).render("t")
    assert email.text.split() == list(map(str, range(1000)))


def test_a_long_table_may_leave_an_element_open_in_every_cell():
    html = "<table>" + "<tr><td><span>x</td><td><b><i>y</b></i></td></tr>" * 20_000
    budget = Budget(Limits(timeout=1))
    budget.deadline += 600
    check_nesting(html, budget)
    with pytest.raises(TemplateLimitError, match="left open"):
        check_nesting(html.removeprefix("<table>"), budget)
