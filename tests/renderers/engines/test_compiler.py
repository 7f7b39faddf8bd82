import pytest

from renderers import MemoryLoader, Renderer, TemplateSyntaxError


@pytest.mark.parametrize(
    ("source", "engine"),
    [
        ("{{> header}}{{#list people}}x{{/list}}", "Handlebars"),
        ("{{> header}}{{#people }}x{{/people}}", "Mustache"),
    ],
)
def test_an_argument_tells_a_handlebars_block_from_a_mustache_section(source, engine):
    with pytest.raises(TemplateSyntaxError, match=f"looks like {engine}"):
        Renderer(MemoryLoader({"t.html": source})).render("t")
