import html
import re

import pytest

from tests.support.folders import in_memory

CONFIG = {"mailstudio.toml": 'link_parameters = { utm_source = "e mail", c = "1" }'}
CONTEXT = {"site": "https://a.example", "signed": "https://a.example/?sig=1", "id": "7"}
CONTEXT["odd"] = "#?"
ADDED = "utm_source=e%20mail&c=1"


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        ("https://a.example/", f"https://a.example/?{ADDED}"),
        ("http://a.example/?q=1#top", f"http://a.example/?q=1&{ADDED}#top"),
        ("https://a.example/#/a?b", f"https://a.example/?{ADDED}#/a?b"),
        ("https://a.example/?UTM_Source=mine", "https://a.example/?UTM_Source=mine&c=1"),
        ("https://a.example/{{ id }}?n={{ id }}", f"https://a.example/7?n=7&{ADDED}"),
        ("{{ site }}/orders/{{ id }}", f"https://a.example/orders/7?{ADDED}"),
        ("{{ site }}", "https://a.example"),
        ("{{ signed }}", "https://a.example/?sig=1"),
        ("{{ signed }}&a=b", "https://a.example/?sig=1&a=b"),
        ("https://a.example/{{ odd }}/b", f"https://a.example/%23%3F/b?{ADDED}"),
        ("https://a.example/wiki/東京_(a)", f"https://a.example/wiki/東京_(a)?{ADDED}"),
        ("https://a.example/?{{ id }}", "https://a.example/?7"),
        ("https://a.example/*|ID|*/a", "https://a.example/*|ID|*/a"),
        ("mailto:a@example.com", "mailto:a@example.com"),
    ],
)
def test_web_links_get_the_parameters_in_both_parts(written, expected):
    files = CONFIG | {"t.html": f'<a href="{written}">Go</a>'}
    email = in_memory(files).render("t", CONTEXT)
    assert html.unescape(re.search('href="(.*)"', email.html)[1]) == expected
    assert expected.removeprefix("mailto:") in email.text
    written_text = in_memory(files | {"t.txt": f"Go to {written}."}).render("t", CONTEXT).text
    assert written_text == f"Go to {expected}."


@pytest.mark.parametrize("link", ["<A\nHREF={}>", "<a href='{}'/>", '<v:roundrect href="{}">'])
def test_however_the_link_is_spelt(link):
    email = in_memory(CONFIG | {"t.html": link.format("https://a.example/") + "Go"}).render("t")
    assert email.html == link.format(html.escape(f"https://a.example/?{ADDED}")) + "Go"


def test_images_and_stylesheets_are_not_links():
    source = '<link rel=stylesheet href="https://a.example/a"><img src="https://a.example/a" alt=a>'
    assert in_memory(CONFIG | {"t.html": source}).render("t").html == source


@pytest.mark.parametrize("url", ["https://a.example/a", "{{ site }}/a", "https://a.example/a?b=1"])
def test_a_link_whose_label_is_its_url_is_in_the_text_once(url):
    email = in_memory(CONFIG | {"t.html": f'<a href="{url}">{url}</a>.'}).render("t", CONTEXT)
    assert email.text == html.unescape(re.search('href="(.*)"', email.html)[1]) + "."
    assert ADDED in email.text


@pytest.mark.parametrize("label", ["a.example/a#b", "https://a.example/a#b"])
def test_a_label_that_says_its_url_another_way_stands_alone(label):
    files = CONFIG | {"t.html": f'<a href="https://a.example/a#b">{label}</a>'}
    assert in_memory(files).render("t").text == label


@pytest.mark.parametrize(
    "after", ["。次に", "، ثم", "» dit", "…", "”", "।", "）", "を見て", "에서", "—x", ")."]
)
def test_the_parameters_go_before_punctuation_of_any_script(after):
    email = in_memory(CONFIG | {"t.txt": f"https://a.example/é{after}"}).render("t")
    assert email.text == f"https://a.example/é?{ADDED}{after}"


@pytest.mark.parametrize(
    "path",
    ["wiki/東京の歴史", "商品-東京", "ไทย", "☃/a", "a–b/c", "a|b", "שָׁלוֹם", "می\u200cخواهم"],
)
def test_the_parameters_never_go_into_the_middle_of_a_url(path):
    url = f"https://a.example/{path}"
    assert in_memory(CONFIG | {"t.txt": url}).render("t").text in (url, f"{url}?{ADDED}")


def test_front_matter_adds_to_the_configs_parameters_and_wins_over_its_layout():
    files = {
        "t.html": "---\nlayout: _base\nlink_parameters:\n  utm_campaign: 2027\n  c: 2\n---\n"
        '<a href="https://a.example/">Go</a>',
        "_base.html": "---\nlink_parameters: {utm_campaign: any, d: 3}\n---\n{{ content }}",
        "t.txt": "https://a.example/",
        "other.txt": "https://a.example/",
    }
    renderer = in_memory(CONFIG | files)
    expected = "https://a.example/?utm_source=e%20mail&c=2&utm_campaign=2027&d=3"
    assert renderer.render("t").text == expected
    assert html.escape(expected) in renderer.render("t").html
    assert renderer.render("other").text == f"https://a.example/?{ADDED}"
