import html
import re

import pytest

from tests.support.folders import in_memory

CONFIG = {"mailstudio.toml": 'link_parameters = { utm_source = "e mail", c = "1" }'}
CONTEXT = {"site": "https://a.example", "signed": "https://a.example/?sig=1", "id": "7"}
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
        ("{{ signed }}/a", "https://a.example/?sig=1/a"),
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
