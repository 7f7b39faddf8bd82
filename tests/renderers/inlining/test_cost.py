import pytest

from renderers import Limits, TemplateLimitError
from renderers.limits import Budget
from tests.support.inlining import inline_css

DEEP = "<div>" * 200


@pytest.mark.parametrize(
    ("css", "body", "limit"),
    [
        (":is(:is(:is(:is(x div) div) div) div) div{a:b}", DEEP, "timeout"),
        ("p:empty ~ p{a:b}", "<p>x" * 50_000, "timeout"),
        ("a{}" * 200_000, "", "timeout"),
        ("p{a:" + "x" * 100_000 + "}", "<p>" * 9000, "output_size"),
        (".\\61{a:" + "x" * 100_000 + "}", "<p class=a>" * 9000, "output_size"),
        (".zz{a:" + "x" * 100_000 + "}", "<p class=&#122;z>" * 9000, "output_size"),
        (" " * 2_000_000, "", "source_size"),
    ],
    ids=lambda value: value[:20],
)
def test_css_that_would_cost_too_much_is_refused(css, body, limit):
    with pytest.raises(TemplateLimitError) as raised:
        inline_css(f"<style>{css}</style>{body}", Budget(Limits()))
    assert (raised.value.limit, raised.value.phase) == (limit, "inline")


def test_a_table_of_ten_thousand_rows_is_inlined():
    css = "".join(f".rows .c{n}, .rows tr > td{{padding:{n}px}}" for n in range(20))
    rows = "<tr><td>a</td><td>b</td><td>c</td></tr>" * 10_000
    html = inline_css(
        f"<style>{css}</style><table class=rows>{rows}</table>", Budget(Limits(timeout=60))
    )
    assert html.count('<td style="padding: 19px') == 30_000


def test_a_long_rule_for_one_element_of_many_is_inlined():
    css = ".banner{background:url(data:image/png;base64," + "A" * 200_000 + ")}"
    html = inline_css(f"<style>{css}</style><p class=banner>" + "<p>" * 5000, Budget(Limits()))
    assert html.count('style="background') == 1
