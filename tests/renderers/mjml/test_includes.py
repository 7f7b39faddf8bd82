import pytest

from renderers import Limits, MemoryLoader, Renderer, TemplateError, TemplateLimitError
from renderers.errors import TemplateNotFoundError
from renderers.mjml import expand_includes
from tests.support.runaways.mjml import doubling, email, include

TEXT = "<mj-text>Hi {{ name }}</mj-text>"


def expand(text, files):
    def read(path, including_file):
        if path not in files:
            raise TemplateNotFoundError(f"no {path} for {including_file}")
        return path, files[path]

    return expand_includes("main", text, read, Limits())


def render(source, files):
    return Renderer(MemoryLoader({"t.mjml": source, **files})).render("t", {"name": "Ada"})


@pytest.mark.parametrize("wrapper", ["{}", "<mjml><mj-body>{}</mj-body></mjml>"])
def test_an_included_file_is_a_template_with_or_without_wrappers(wrapper):
    source = email('<mj-include path="a.mjml"></mj-include>')
    assert render(source, {"a.mjml": wrapper.format(TEXT)}).text == "Hi Ada"


def test_an_included_head_joins_the_head():
    files = {"a.mjml": email(TEXT, "<mj-title>From a</mj-title>")}
    assert "<title>From a</title>" in render(email(include("a.mjml")), files).html


def test_css_is_inlined_on_request_and_is_not_taken_for_template_tags():
    files = {"a.css": "i{top:0}", "b.css": "@media print{#b{left:0}}{#note#}i{right:0}"}
    head = include("a.css", 'type="css" css-inline="inline"') + include("b.css", 'type="css"')
    html = render(email("<mj-raw><i>a</i></mj-raw>", head), files).html
    assert '<i style="top: 0;">' in html
    assert "@media print{ #b{left:0}}i{right:0}" in html


@pytest.mark.parametrize("place", ["{}", "<mj-raw>{}</mj-raw>", "<mj-text>{}</mj-text>"])
def test_html_can_be_included_between_components_or_inside_one(place):
    source = email(place.format(include("a.html", 'type="html"')))
    html = render(source, {"a.html": "<p>{{ name }}"}).html
    assert "<p>Ada" in html
    assert "mj-raw" not in html


@pytest.mark.parametrize("comment", ["<!-- X -->", "(* X *)"])
def test_an_include_in_a_comment_is_not_read(comment):
    comment = comment.replace("X", include("missing"))
    text, read = comment + include("a"), lambda path, _: (path, {"a": "A"}[path])
    expanded = expand_includes("main", text, read, Limits(), r"\(\*.*?\*\)")
    assert expanded.text.split() == [*comment.split(), "A"]


def test_each_line_is_traced_to_its_file():
    files = {"a": f"<mjml\n>a2\n{include('b')}\na4</mjml>", "b": "b1\nb2\n", "c": "c1"}
    main = "main1\n<mj-include\npath='a' /> main3\n" + include("c", "type=css") + "\nmain5"
    expanded = expand(main, files)
    origins = {
        line.strip(): expanded.origin(number)
        for number, line in enumerate(expanded.text.split("\n"), 1)
    }
    for word in ("main1", "a2", "b1", "b2", "a4", "main3", "c1", "main5"):
        assert origins[word] == (word[:-1], int(word[-1]))


@pytest.mark.parametrize(
    ("tag", "message"),
    [
        (include("missing"), "no missing for a"),
        (include("{{ name }}"), "fixed path"),
        ("<mj-include />", "fixed path"),
        (include("a", 'type="pdf"'), "mjml, css or html"),
        (include("a"), "a includes a"),
    ],
)
def test_a_bad_include_names_the_including_file_and_line(tag, message):
    with pytest.raises(TemplateError, match=message) as raised:
        expand(include("a"), {"a": f"\n\n{tag}"})
    assert (raised.value.file, raised.value.line) == ("a", 3)


@pytest.mark.parametrize(("levels", "limit"), [(40, "include_depth"), (20, "source_size")])
def test_includes_are_bounded_in_depth_and_in_total_size(levels, limit):
    files = doubling(levels, "x" * 10_000)
    with pytest.raises(TemplateLimitError) as raised:
        expand(files["t.html"], files)
    assert raised.value.limit == limit
