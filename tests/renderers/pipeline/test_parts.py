import pytest

from renderers import TemplateNotFoundError, TemplateSyntaxError
from tests.support.folders import in_memory

ENGINES = pytest.mark.parametrize("engine", ["jinja", "django"])


def blocks(**contents):
    return "\n".join(f"{{% block {n} %}}{text}{{% endblock %}}" for n, text in contents.items())


def parts(files, **options):
    email = in_memory(files, **options).render("a", {"n": "&"})
    return email.subject, email.html and email.html.strip(), email.text.strip()


@ENGINES
@pytest.mark.parametrize("file", ["a.html", "a.email"])
@pytest.mark.parametrize(
    ("html", "text"), [("html", "plain"), ("html", "text"), ("html_body", "text_body")]
)
def test_the_blocks_of_one_file_are_its_parts(engine, file, html, text):
    source = blocks(subject=" S {{ n }} ", **{html: "<p>H {{ n }}</p>", text: "T {{ n }}"})
    assert parts({file: source}, engine=engine) == ("S &", "<p>H &amp;</p>", "T &")


@ENGINES
def test_a_body_block_is_html_or_text_as_its_file_is(engine):
    source = blocks(subject="S", body="{{ n }}")
    assert parts({"a.html": source}, engine=engine) == ("S", "&amp;", "&")
    assert parts({"a.txt": source}, engine=engine) == ("S", None, "&")
    both = {"a.html": source, "a.txt": blocks(subject="S", body="T")}
    assert parts(both, engine=engine) == ("S", "&amp;", "T")


@ENGINES
def test_blocks_in_a_page_of_html_stay_in_it(engine):
    files = {
        "base.html": f"<title>{blocks(subject='')}</title><p>{blocks(text='')}</p>",
        "a.html": "{% extends 'base.html' %}" + blocks(subject="S", text="T"),
    }
    subject, html, text = parts(files, engine=engine)
    assert (subject, text) == ("S", "T")
    assert "<title>S</title>" in html


@ENGINES
def test_the_blocks_may_all_be_a_bases(engine):
    files = {
        "base.txt": blocks(subject="S", body=f"Hi {blocks(news='')}"),
        "a.txt": "{% extends 'base.txt' %}" + blocks(news="{{ n }}"),
    }
    assert parts(files, engine=engine) == ("S", None, "Hi &")


def test_a_base_may_wrap_its_blocks_in_the_macros_get_subject_and_get_body():
    files = {
        "base.txt": f"{{% macro get_subject() %}}[Shop] {blocks(subject='')}{{% endmacro %}}\n"
        f"{{% macro get_body(footer) %}}Hello, {blocks(body='')}{{% endmacro %}}\n",
        "a.txt": "{% extends 'base.txt' %}" + blocks(subject="S", body="{{ n }}"),
    }
    assert parts(files) == ("[Shop] S", None, "Hello, &")


LAYOUT = {"mailstudio.toml": 'layout = "frame"', "frame.html": "<div>{{ content }}</div>"}


@pytest.mark.parametrize(
    ("front_matter", "html"),
    [("", "<div>x</div>"), ("layout: other", "<b>x</b>"), ("layout: none", "x")],
)
def test_the_configs_layout_is_for_html_that_names_none(front_matter, html):
    files = {
        "a.html": f"---\nsubject: S\n{front_matter}\n---\nx",
        "a.txt": "Text",
        "_other.html": "<b>{{ content }}</b>",
    }
    assert parts(LAYOUT | files) == ("S", html, "Text")
    assert [email.name for email in in_memory(LAYOUT | files).emails()] == ["a"]


def test_a_layout_that_is_missing_or_would_drop_the_message_is_an_error():
    with pytest.raises(TemplateNotFoundError, match="'frame'"):
        parts({"mailstudio.toml": LAYOUT["mailstudio.toml"], "a.html": "x"})
    with pytest.raises(TemplateSyntaxError, match="never prints"):
        parts(LAYOUT | {"frame.html": "<div></div>", "a.html": "x"})


ARABIC = {
    "_locales/ar.po": 'msgid "Bye"\nmsgstr "وداعا"\n\nmsgid "Hi"\nmsgstr "مرحبا"',
    "_footer.html": "<p>{{ _('Bye') }}</p>",
}


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ("Welcome", ("en", True, "ltr Welcome\n\nBye")),
        ("{{ _('Welcome') }}", ("en", True, "ltr Welcome\n\nBye")),
        ("{{ _('Hi') }}", ("ar", False, "rtl مرحبا\n\nوداعا")),
        ("{{ 7 }}", ("ar", False, "rtl 7\n\nوداعا")),
    ],
)
def test_an_email_whose_own_words_are_not_translated_is_wholly_in_the_default(words, expected):
    renderer = in_memory(
        ARABIC | {"a.html": f"<p>{{{{ dir }}}} {words}</p>{{% include 'footer' %}}"}
    )
    email = renderer.render("a", locale="ar")
    assert (email.locale, renderer.describe("a", "ar").fallback, email.text) == expected


@pytest.mark.parametrize(
    ("catalogues", "locale", "expected"),
    [
        (["de_DE"], "de", "de_DE"),
        (["de_DE"], "de-AT", "de_DE"),
        (["de_AT", "de_DE"], "de", "de_DE"),
        (["de", "de_DE"], "de", "de"),
        (["pt_BR"], "pt", "pt_BR"),
        (["zh_TW"], "zh-CN", "Hi"),
    ],
)
def test_a_language_takes_the_catalogue_of_one_of_its_regions(catalogues, locale, expected):
    files = {f"_locales/{tag}.po": f'msgid "Hi"\nmsgstr "{tag}"' for tag in catalogues}
    email = in_memory(files | {"a.txt": "{{ _('Hi') }}"}).render("a", locale=locale)
    assert email.text == expected
