import pytest

from renderers import TemplateError, TemplateNotFoundError, TemplateSyntaxError
from tests.support.folders import in_memory

TAGS = ["pt-BR", "pt", "de", "zh-Hant", "zh", "sr-Latn", "ar"]
FILES = {f"t.{tag}.html": f"{tag} {{{{ dir }}}}" for tag in TAGS} | {"t.html": "none {{ dir }}"}


@pytest.mark.parametrize(
    ("asked", "text", "effective"),
    [
        ("pt-BR", "pt-BR ltr", "pt-BR"),
        ("pt_br", "pt-BR ltr", "pt-BR"),
        ("pt-PT", "pt ltr", "pt"),
        ("de_DE.UTF-8", "de ltr", "de"),
        ("zh-TW", "zh-Hant ltr", "zh-Hant"),
        ("zh-CN", "zh ltr", "zh"),
        ("sr-ME", "sr-Latn ltr", "sr-Latn"),
        ("sr_RS.UTF-8@latin", "sr-Latn ltr", "sr-Latn"),
        ("zh-u-rg-tw", "zh ltr", "zh"),
        ("ar-EG", "ar rtl", "ar"),
        ("he", "none ltr", "en"),
        (None, "none ltr", "en"),
    ],
)
def test_the_closest_variant_is_chosen(asked, text, effective):
    email = in_memory(FILES).render("t", locale=asked)
    assert (email.text, email.locale) == (text, effective)


def test_the_default_locale_comes_before_the_file_with_none():
    files = {**FILES, "mailstudio.toml": 'default_locale = "de"'}
    assert in_memory(files).render("t", locale="fr").text == "de ltr"


def test_what_is_not_a_locale_is_refused():
    with pytest.raises(TemplateError, match="not a locale"):
        in_memory(FILES).render("t", locale="../x")


def test_parts_never_mix_languages():
    renderer = in_memory({"t.html": "Hello", "t.txt": "Plain", "t.de.html": "<p>Hallo</p>"})
    assert renderer.render("t", locale="de").text == "Hallo"
    assert renderer.render("t", locale="en-GB").text == "Plain"


def test_a_variant_without_a_subject_borrows_one():
    renderer = in_memory({"t.html": "---\nsubject: Hello\n---\n", "t.de.html": "Hallo"})
    assert renderer.render("t", locale="de").subject == "Hello"


def test_a_subject_file_is_for_where_front_matter_has_none():
    files = {"t.html": "---\nsubject: Matter\n---\n", "t.subject": "File", "t.de.subject": "Datei"}
    renderer = in_memory(files | {"t.de.html": ""})
    assert [renderer.render("t", locale=tag).subject for tag in ("en", "de")] == ["Matter", "Datei"]


def test_a_variant_keeps_the_sender_and_headers_that_it_does_not_set():
    matter = "---\nfrom: a@example.com\nreply_to: r@example.com\nheaders:\n  X-List: news\n---\n"
    files = {"t.html": matter, "t.de.html": "---\nfrom: de@example.com\n---\n"}
    email = in_memory(files).render("t", locale="de")
    assert (email.sender, email.reply_to) == ("de@example.com", "r@example.com")
    assert email.headers == {"X-List": "news"}


def test_an_email_in_other_languages_only_says_which():
    with pytest.raises(TemplateNotFoundError, match=r"only t\.de\.html"):
        in_memory({"t.de.html": ""}).render("t")


def test_a_folder_is_an_email_too():
    files = {"r/Body.html": "<p>H</p>", "r/body.txt": "T", "r/subject.txt": "S\n"}
    renderer = in_memory(files | {"r/content.de.html": "D", "r/subject.de.txt": "B"})
    english, german = renderer.render("r"), renderer.render("r", locale="de")
    assert (english.subject, english.text, german.subject, german.text) == ("S", "T", "B", "D")


def test_a_text_only_email_has_no_html_and_is_not_trimmed():
    email = in_memory({"t.txt": "---\nsubject: S\n---\n <b>{{ x }} "}).render("t", {"x": "&"})
    assert (email.html, email.subject, email.text) == (None, "S", " <b>& ")


@pytest.mark.parametrize("twin", ["t.hbs", "t.mjml", "t/index.html"])
def test_two_files_for_one_part_are_an_error_that_names_both(twin):
    with pytest.raises(TemplateSyntaxError) as raised:
        in_memory({"t.html": "", twin: ""}).render("t")
    assert "t.html" in str(raised.value) and twin in str(raised.value)


def test_a_variant_can_extend_the_file_with_no_locale():
    files = {
        "t.html": "[{% block b %}Hi{% endblock %}]",
        "t.de.html": "{% extends 't.html' %}{% block b %}Hallo{% endblock %}",
    }
    assert in_memory(files).render("t", locale="de").text == "[Hallo]"


def test_a_text_part_includes_the_text_partial():
    files = {"t.html": "{% include 'f' %}", "t.txt": "{% include 'f' %}"}
    email = in_memory(files | {"_f.html": "H", "_f.txt": "T"}, inline_css=False).render("t")
    assert (email.html, email.text) == ("H", "T")


def test_partials_layouts_and_files_that_are_only_included_are_not_listed():
    unlisted = ["_a.html", "_b/c.html", ".d.html", "partials/e.html", "x/layouts/f.html"]
    unlisted += ["node_modules/g.html", "README.txt", "row.html", "drafts/h.html", "s.css"]
    files = dict.fromkeys(unlisted, "") | {
        "mailstudio.toml": 'exclude = ["drafts"]',
        "base.html": "---\nsubject: An email too\n---\n",
        "t.html": "{% extends 'base.html' %}{% include 'row' %}",
        "t.de.hbs": "",
        "t.sms.txt": "",
        "r/body.liquid": "",
        "r/subject.txt": "",
    }
    listed = {email.name: email.locales for email in in_memory(files).emails()}
    assert listed == {"base": ("en",), "r": ("en",), "t": ("de", "en"), "t.sms": ("en",)}
