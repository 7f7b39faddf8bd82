import pytest

from renderers import Limits, Renderer, TemplateSyntaxError
from tests.support import node
from tests.support.folders import in_memory, write_files


def test_a_written_text_part_is_mended_as_a_derived_one_is():
    renderer = in_memory({"written.txt": "a {{ v }}", "derived.html": "a {{ v }}"})
    written, derived = (renderer.render(n, {"v": "\ud800\0x"}).text for n in ("written", "derived"))
    assert written == derived == "a \ufffd\ufffdx"


@pytest.mark.parametrize(
    ("suffix", "printing"),
    [("ejs", "<%- content %>"), ("eta", "<%~ it.content %>"), ("pug", "div!= content")],
)
def test_a_layout_in_javascript_must_print_the_content_too(tmp_path, suffix, printing):
    node.require()
    files = {f"{name}.{suffix}": f"---\nlayout: _{name}\n---\n<p>Hi</p>" for name in "ab"}
    files |= {f"_a.{suffix}": printing, f"_b.{suffix}": "<p>Forgot</p>"}
    renderer = Renderer(write_files(tmp_path, files), limits=Limits(timeout=60))
    assert renderer.render("a").text == "Hi"
    with pytest.raises(TemplateSyntaxError, match="never prints"):
        renderer.render("b")
