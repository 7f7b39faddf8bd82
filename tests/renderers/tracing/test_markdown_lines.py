"""Every element of a Markdown email has its own line. A marker such as `L7` says which that is."""

import re

import pytest
from selectolax.lexbor import LexborHTMLParser

from renderers.inspection import NUMBER_ATTRIBUTE, number_elements
from tests.support.folders import in_memory

#: Each `@` becomes the marker of its line.
BLOCKS = {
    "heading": "# @ same",
    "underlined heading": "@ same\n===",
    "paragraph": "@ same *@*\nsame **@**  \n~~@~~ same\\\n`@`",
    "entities": "@ caf&eacute; &amp; &#x41;\n*@ é* &copy;\n**@**",
    "image by reference": "![@][logo]\n![@ same][]\n*@*\n\n[logo]: https://a.example/same.png",
    "image": '![@](https://a.example/a.png "same")\n*@*',
    "links": "[@](/same_(x)) same\n[@][site]\n<https://a.example/@>\n\n[site]: /same",
    "button": "[@](https://a.example/){.button}\n*@*",
    "list": "- @ same\n- @\n  1. @\n  2. @\n\n     @\n- **@**",
    "panel": "> @ same\n>\n> - @\n> > @",
    "table": "| @ | @ |\n|---|--:|\n| @ | *@* |\n| @ | @ |",
    "rule": "@\n\n***\n\n@",
    "fence": "```same\n@\n```",
    "html": '<div>@\n<b class="same">@</b>\n</div>',
    "inline html": '@ <span\nclass="a">same</span>\n<i>@</i>',
    "code over two lines": "@ `a\nb` same\n*@*",
    "comment": "<!-- same -->\n\n@",
    "values": "@ {{ name }}\n*@{{ name }}*\n[@]({{ url }})",
    "loop in a table": "| @ |\n|---|\n{% for i in [1, 2] %}\n| @ |\n{% endfor %}",
    "indented condition": "{% if name %}\n    - @\n    - @\n{% endif %}",
}


def planted(*blocks):
    lines = "\n\n".join(("---\nsubject: Hi\n---", *blocks)).split("\n")
    text = "\n".join(line.replace("@", f"L{number}") for number, line in enumerate(lines, 1))
    return re.sub(r"!\[(L\d+ same)\]\[\]", r"![\1][logo]", text)


def lines_of(files, selector):
    """For each element, the line of its first marker and the place that the map gives."""
    source_map = in_memory(files).source_map("a", {"name": "Ada", "url": "https://a.example/"})
    for node in LexborHTMLParser(number_elements(source_map.email.html)).css(selector):
        marker = re.search(r"L(\d+)", node.text() + (node.attributes.get("alt") or ""))
        first_image = node.css_first("img")
        if first_image and not node.text().split("\n")[0].strip():
            marker = re.search(r"L(\d+)", first_image.attributes["alt"])
        origin = source_map.element(int(node.attributes[NUMBER_ATTRIBUTE])).origin
        yield node.tag, marker and int(marker[1]), origin


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize("kind", BLOCKS)
def test_each_element_has_the_line_of_its_marker(kind, newline):
    text = planted(BLOCKS[kind], "@ same", BLOCKS[kind], *BLOCKS.values()).replace("\n", newline)
    found = list(lines_of({"a.md.j2": text}, f".content [{NUMBER_ATTRIBUTE}]"))
    assert all(origin for *_, origin in found)
    wrong = [
        (tag, line, origin.line) for tag, line, origin in found if line not in (None, origin.line)
    ]
    assert len(found) > 80
    assert not wrong


def test_a_rule_has_its_own_line():
    [(_, _, origin)] = lines_of({"a.md.j2": planted(BLOCKS["rule"])}, "hr")
    assert origin.line == 7


def test_the_logo_and_the_footer_have_their_lines_in_the_config():
    config = (
        '[globals]\nname = "x"\n[markdown]\nname = "L5"\nlogo = "https://a.example/a.png"\n'
        'footer = """\nL7 same\n\nL9 same\n[L10](https://a.example/)"""'
    )
    files = {"a.md.j2": "Hi", "mailstudio.toml": config}
    found = [(line, at.file, at.line) for _, line, at in lines_of(files, ".logo, .footer *")]
    assert found == [(line, "mailstudio.toml", line) for line in (5, 7, 9, 10)]
