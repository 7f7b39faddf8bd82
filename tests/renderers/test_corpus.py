import pytest
from selectolax.lexbor import LexborHTMLParser

from renderers import Renderer
from renderers.bundle import write_bundle
from renderers.packing import pack
from tests.support.corpus import HELPERS, ROWS, context_of, renderer_for, row_id


def test_the_corpus_is_whole():
    assert len(ROWS) == 54


@pytest.mark.parametrize("row", ROWS, ids=row_id)
def test_real_templates_give_the_text_and_links_of_their_reference_engine(row):
    renderer = renderer_for(row)
    emails = [renderer.render(row["name"], context_of(row)) for _ in range(3)]
    page = LexborHTMLParser(emails[0].html)
    page.strip_tags(["style", "script"])

    assert "".join(page.body.text().split()) == "".join(row["text"].split())
    assert [link.attributes["href"] or "" for link in page.body.css("a[href]")] == row["links"]
    assert emails[0] == emails[1] == emails[2]
    listed = {file for email in renderer.emails() for file in email.files}
    assert renderer.describe(row["name"]).parts["html"] in listed


@pytest.mark.parametrize("root", sorted({row["root"] for row in ROWS}))
def test_real_templates_are_byte_for_byte_the_same_from_a_bundle(root, tmp_path):
    rows = [row for row in ROWS if row["root"] == root]
    folder = renderer_for(rows[0])
    write_bundle(pack(folder), tmp_path / "mail.bundle")
    bundled = Renderer(tmp_path / "mail.bundle", helpers=HELPERS)
    for row in rows:
        arguments = row["name"], context_of(row)
        assert bundled.render(*arguments) == folder.render(*arguments)
