import pytest

from renderers import TemplateLimitError, TemplateNotFoundError
from tests.support.folders import in_memory

LINK = '<link rel="stylesheet" href="{}">'


def test_a_local_stylesheet_is_inlined_with_its_imports_and_a_remote_one_is_left():
    remote = LINK.format("https://fonts.example.com/a.css")
    files = {
        "a/t.html": LINK.format("../css/main.css?v=2") + remote + "<p>x</p>",
        "css/main.css": '@import "./more.css"; p { top: 1px }',
        "css/more.css": "p { left: 2px }",
    }
    html = in_memory(files).render("a/t").html
    assert "top: 1px" in html and "left: 2px" in html
    assert html.count("<link") == 1 and remote in html


@pytest.mark.parametrize("href", ["absent.css", "../out.css", "t.html", "mailstudio.toml"])
def test_a_link_to_anything_but_a_stylesheet_in_the_root_is_an_error_with_its_line(href):
    files = {"t.html": "{% include 'p' %}", "_p.html": "\n" + LINK.format(href)}
    with pytest.raises(TemplateNotFoundError, match=r"_p\.html:2: "):
        in_memory(files | {"mailstudio.toml": ""}).render("t")


@pytest.mark.parametrize(
    ("rule", "imported", "expected"),
    [
        ('@import "my b.css";', "p{left:0}", '"left: 0;top: 0;"'),
        ("@import url( 'my b.css' )", "", '"top: 0;"'),
        ('@import "my b.css" layer(base);', "body p{top:1px;left:0}", '"left: 0;top: 0;"'),
        ('@import "my b.css" print;', "p{left:0}", "@media print {p{left:0}}"),
        ('@import "my b.css" supports(gap:0);', "p{left:0}", "@supports (gap:0) {p{left:0}}"),
        ('@import "my b.css";', "p{left:0 /* never closed", '"left: 0;top: 0;"'),
        ('@import "my b.css";', '\ufeff@charset "utf-8";\r\np{left:0}', '"left: 0;top: 0;"'),
    ],
)
@pytest.mark.parametrize("home", ["<style>{}</style>", LINK.format("a.css")])
def test_an_import_means_what_it_does_in_a_browser(home, rule, imported, expected):
    css = rule + "p{top:0}" if rule.endswith(";") else "p{top:0}" + rule
    files = {"t.html": home.format(css) + "<p>x", "a.css": css, "my b.css": imported}
    html = in_memory(files).render("t").html
    assert expected in html and "@import" not in html


def test_with_no_inlining_a_link_to_a_stylesheet_that_is_elsewhere_stays():
    source = LINK.format("/assets/s.css") + "<p>x"
    assert in_memory({"t.html": source}, inline_css=False).render("t").html == source


def test_a_link_in_a_comment_is_not_followed():
    assert in_memory({"t.html": f"<!-- {LINK.format('absent.css')} -->x"}).render("t").text == "x"


def test_stylesheets_that_import_each_other_are_an_error():
    with pytest.raises(TemplateLimitError):
        in_memory({"t.html": LINK.format("a.css"), "a.css": "@import 'a.css';"}).render("t")


IMAGES = {
    "t.html": LINK.format("s.css")
    + '<img src="img/my%20logo.PNG"><img src=img/my%20logo.PNG><p>x</p>'
    + '{% if more %}<img src="img/extra.gif">{% endif %}',
    "s.css": "p { background: url(img/tile.jpg) } .unused { background: url(img/extra.gif) }",
    "img/my logo.PNG": b"logo",
    "img/tile.jpg": b"tile",
    "img/extra.gif": b"extra",
}


def test_local_images_are_embedded_once_each():
    email = in_memory(IMAGES).render("t", {"more": False})
    embedded = {image.data: image for image in email.images}
    assert [embedded[data].media_type for data in (b"logo", b"tile")] == ["image/png", "image/jpeg"]
    assert email.html.count(f"cid:{embedded[b'logo'].content_id}") == 2
    assert all(f"cid:{image.content_id}" in email.html for image in email.images)


def test_with_a_base_url_images_are_linked_instead():
    files = IMAGES | {"mailstudio.toml": 'asset_base_url = "https://cdn.example.com/mail/"'}
    email = in_memory(files).render("t")
    assert 'src="https://cdn.example.com/mail/img/my%20logo.PNG"' in email.html
    assert not email.images


def test_images_follow_the_locale_and_their_edits():
    files = {"t.html": '<img src="a.png">', "t.de.html": '<img src="a.png">'}
    files |= {"a.png": b"en", "a.de.png": b"de"}
    renderer = in_memory(files)
    for _ in range(3):
        assert renderer.render("t", locale="de").images[0].data == b"de"
    files["a.de.png"] = b"neu"
    assert renderer.render("t", locale="de").images[0].data == b"neu"


def test_an_error_in_an_mj_include_names_the_included_file():
    files = {
        "t.mjml": '---\nsubject: S\n---\n<mjml><mj-body>\n<mj-include path="./_p.mjml" />\n'
        "<mj-raw>{{ late }}</mj-raw></mj-body></mjml>",
        "_p.mjml": "\n\n<mj-raw>{{ early }}</mj-raw>\n\n",
    }
    for context, where in (({}, r"_p\.mjml:3: "), ({"early": 1}, r"t\.mjml:6: ")):
        with pytest.raises(Exception, match=where):
            in_memory(files).render("t", context)


def test_an_edit_to_an_imported_stylesheet_is_followed():
    files = {"t.html": LINK.format("a.css") + "<p>x", "a.css": "@import 'b.css';"}
    renderer = in_memory(files)
    for size in ("1px", "1px", "1px", "22px"):
        files["b.css"] = f":root{{--a:{size}}} p{{top:var(--a)}}"
        assert f"top: {size}" in renderer.render("t").html
