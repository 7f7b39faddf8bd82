import pytest

from renderers import Limits, Renderer, TemplateLimitError, TemplateSyntaxError
from tests.support.folders import in_memory, write_files


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ('\ndefault_local = "de"', ":2: .*Did you mean 'default_locale'"),
        ("[limits]\ntimeot = 1", "Did you mean 'timeout'"),
        ("[limits]\ntimeout = 0", "positive number"),
        ('engine = "twig"', "must be one of .*jinja"),
        ('strict = "no"', "true or false"),
        ("locales = [1]", "list of texts"),
        ('locales = ["?"]', "not a locale"),
        ('translations = "../po"', "stay inside"),
        ('asset_base_url = "cdn"', "must be a URL"),
        ('from = "a@example.com\\nBcc: b@example.com"', "one line"),
        ("\n\nengine jinja", ":3: not valid TOML"),
    ],
)
def test_a_bad_config_says_what_and_where(text, problem):
    with pytest.raises(TemplateSyntaxError, match=f"mailstudio.toml.*{problem}"):
        in_memory({"mailstudio.toml": text})


def test_an_unknown_engine_argument_is_a_template_error():
    with pytest.raises(TemplateSyntaxError, match=r"must be one of .*jinja"):
        in_memory({}, engine="twig")


def test_paths_in_the_config_may_be_written_as_on_windows():
    files = {"mailstudio.toml": "exclude = ['old\\drafts']", "old/drafts/t.html": ""}
    assert in_memory(files).emails() == []


def test_the_config_applies_and_arguments_win_over_it():
    files = {
        "mailstudio.toml": 'engine = "Handlebars"\nstrict = false\n[globals]\na = 1\nb = 2\n'
        "[limits]\noutput_size = 20",
        "t.txt": "{{#if a}}{{a}}{{b}}{{c}}{{/if}}",
    }
    assert in_memory(files, globals={"b": 3}).render("t").text == "13"
    with pytest.raises(TemplateLimitError):
        in_memory(files).render("t", {"c": "x" * 30})
    assert len(in_memory(files, limits=Limits()).render("t", {"c": "x" * 30}).text) == 32


def test_each_folder_gets_its_own_helpers_module(tmp_path):
    for name in ("upper", "lower"):
        files = {
            "mailstudio.toml": '\ufeffhelpers = "filters:ALL"\r\n',
            "filters.py": f"ALL = {{'f': str.{name}}}",
            "t.txt": "{{ 'aB'|f }}",
        }
        text = Renderer(write_files(tmp_path / name, files)).render("t").text
        assert text == getattr("aB", name)()


@pytest.mark.parametrize(
    ("reference", "problem"),
    [("json", "module:attribute"), ("absent:X", "No module named"), ("json:loads", "a dict")],
)
def test_helpers_that_cannot_be_loaded_say_why(reference, problem):
    with pytest.raises(TemplateSyntaxError, match=problem):
        in_memory({"mailstudio.toml": f'helpers = "{reference}"'})


def test_text_can_be_markdown_of_what_is_shown():
    source = "---\npreheader: Soon\n---\n<p hidden><i hidden>No</i></p><b>{{ x }}</b>"
    files = {"mailstudio.toml": 'text = "markdown"', "t.html": source}
    assert in_memory(files).render("t", {"x": "hi"}).text.strip() == "**hi**"


def test_markdown_is_not_derived_from_html_that_nests_too_deeply():
    files = {"mailstudio.toml": 'text = "markdown"', "t.html": "<div>" * 1000}
    with pytest.raises(TemplateLimitError, match="markup_depth"):
        in_memory(files, inline_css=False).render("t")


def test_a_syntax_error_that_looks_like_another_engine_says_so():
    with pytest.raises(TemplateSyntaxError, match="looks like Handlebars"):
        in_memory({"t.html": "{{#if a}}x{{/if}}"}).render("t")
    with pytest.raises(TemplateSyntaxError, match="looks like Liquid"):
        in_memory({"t.html": "{% assign a = 1 %}"}).render("t")
