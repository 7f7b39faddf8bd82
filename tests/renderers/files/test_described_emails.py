"""`[emails.NAME]` and `[aliases]` in the config."""

import pytest

from renderers import Renderer, TemplateError, TemplateSyntaxError
from renderers.bundle.archive import write_bundle
from renderers.packing import pack
from studio.check import Checker
from studio.extract.plan import plan_updates
from studio.project.folder import Project
from tests.support import node
from tests.support.folders import in_memory, write_files

CONFIG = """
[emails.login]
subject = "mail/login-head.html"
html = "mail/login-rich.txt"
text = "mail/login-plain.html"
engine = "{engine}"

[aliases]
Sign = "shared/signature.tpl"
"""
#: How each engine prints `name`, and includes `Sign`.
ENGINES = {
    "jinja": ("{{ name }}", "{% include 'Sign' %}"),
    "liquid": ("{{ name }}", "{% include 'Sign' %}"),
    "handlebars": ("{{name}}", "{{> Sign}}"),
    "mustache": ("{{name}}", "{{> Sign}}"),
    "django": ("{{ name }}", "{% include 'Sign' %}"),
    "nunjucks": ("{{ name }}", "{% include 'Sign' %}"),
    "ejs": ("<%= name %>", "<%- include('Sign') %>"),
    "eta": ("<%= it.name %>", "<%~ include('Sign') %>"),
}


def folder(engine="mustache"):
    name, sign = ENGINES[engine]
    return {
        "mailstudio.toml": CONFIG.format(engine=engine),
        "mail/login-head.html": f"For {name}",
        "mail/login-rich.txt": f'<p lang="en">Hi {name}, {sign}</p>',
        "mail/login-plain.html": f"Hello {name}, {sign}",
        "shared/signature.tpl": "Acme",
        "login.html": "<form>A page of the same name</form>",
        "login.json": '{"name": "A & B"}',
    }


def assert_renders(renderer):
    email = renderer.render("login", {"name": "A & B"})
    assert (email.subject, email.text.strip()) == ("For A & B", "Hello A & B, Acme")
    assert "Hi A &amp; B, Acme" in email.html


@pytest.mark.parametrize("engine", ENGINES)
def test_the_key_decides_the_part_in_a_folder_and_in_its_bundle(engine, tmp_path):
    if engine in ("nunjucks", "ejs", "eta"):
        node.require()
    renderer = in_memory(folder(engine))
    assert_renders(renderer)
    assert [(email.name, email.engine) for email in renderer.emails()] == [("login", engine)]
    assert Checker(renderer).check_folder().findings == []
    write_bundle(pack(renderer), tmp_path / "emails.bundle")
    assert_renders(Renderer(tmp_path / "emails.bundle", allow_code=True))


def test_it_works_untrusted_but_cannot_choose_an_engine_that_runs_code():
    assert_renders(in_memory(folder(), untrusted=True))
    with pytest.raises(TemplateError, match="untrusted"):
        in_memory(folder("django"), untrusted=True).render("login", {"name": "Ada"})


def test_a_named_file_and_an_alias_have_variants_in_other_locales():
    files = {
        "mailstudio.toml": 'emails.a.text = "x.html"\naliases.End = "end.html"',
        "x.html": "Hi {% include 'End' %}",
        "x.de.html": "Hallo {% include 'End' %}",
        "end.html": "bye",
        "end.de.html": "tschüss",
    }
    renderer = in_memory(files)
    assert renderer.render("a", locale="de").text == "Hallo tschüss"
    assert [(email.name, email.locales) for email in renderer.emails()] == [("a", ("de", "en"))]


def test_without_a_body_the_table_adds_to_what_the_naming_rules_find():
    config = '[emails.a]\nsubject = "titles/1.txt"\nengine = "mustache"'
    files = {"mailstudio.toml": config, "a.txt": "{{#b}}Hi{{/b}}", "titles/1.txt": "{{^c}}S{{/c}}"}
    renderer = in_memory(files)
    email = renderer.render("a", {"b": True})
    assert (email.subject, email.text) == ("S", "Hi")
    assert [email.name for email in renderer.emails()] == ["a"]


@pytest.mark.parametrize(
    ("file", "source", "layout"),
    [
        ("a.hbs", "{{#> Frame}}Hi{{/Frame}}", "[{{> @partial-block}}]"),
        (
            "a.j2",
            "{% extends 'Frame' %}{% block b %}Hi{% endblock %}",
            "[{% block b %}{% endblock %}]",
        ),
        (
            "a.dtl",
            "{% extends 'Frame' %}{% block b %}Hi{% endblock %}",
            "[{% block b %}{% endblock %}]",
        ),
        ("a.liquid", "---\nlayout: Frame\n---\nHi", "[{{ content }}]"),
    ],
)
def test_an_alias_serves_as_a_layout_and_is_no_email(file, source, layout):
    renderer = in_memory(
        {"mailstudio.toml": 'aliases.Frame = "full.html"', file: source, "full.html": layout}
    )
    assert renderer.render("a").text == "[Hi]"
    assert [email.name for email in renderer.emails()] == ["a"]


def test_a_mistyped_file_fails_its_own_email_only():
    files = folder() | {"other.txt": "Hi"}
    files["mail/login-riche.txt"] = files.pop("mail/login-rich.txt")
    renderer = in_memory(files)
    with pytest.raises(TemplateSyntaxError, match=r"no such file\. Did you mean 'mail/login-riche"):
        renderer.render("login")
    assert renderer.render("other").text == "Hi"
    found = Checker(renderer).check_folder().findings
    assert ("invalid-config", "mailstudio.toml") in [(each.rule, each.file) for each in found]


@pytest.mark.parametrize(
    ("config", "problem"),
    [
        ('emails.a.htm = "a.html"', "Did you mean 'html'"),
        ('emails.a = "a.html"', "under it any of"),
        ('emails.a.html = "../a.html"', "inside the template folder"),
        ('emails.a.html = ".env"', "no dotfile"),
        ('emails.a.text = "a.json"', "must name a template"),
        ('emails.a.engine = "jade"', "must be one of"),
        ('aliases.A = "mailstudio.toml"', "must name a template"),
        ("aliases.A = 1", "must be text"),
    ],
)
def test_a_wrong_table_says_what_is_wrong(config, problem):
    with pytest.raises(TemplateSyntaxError, match=problem):
        in_memory({"mailstudio.toml": config})


def test_extract_reads_the_named_files(tmp_path):
    files = folder("jinja") | {"shared/signature.tpl": "{{ _('Bye') }}"}
    files["mail/login-head.html"] = "{{ _('Sign in') }}"
    [update] = plan_updates(Project(write_files(tmp_path, files)), ["de"])
    assert sorted(update.added) == ["Bye", "Sign in"]


def test_a_mistyped_alias_never_loses_a_layout_in_silence():
    files = {"mailstudio.toml": 'aliases.Frame = "ful.hbs"', "a.hbs": "{{#> Frame}}Hi{{/Frame}}"}
    with pytest.raises(TemplateSyntaxError, match="no such file"):
        in_memory(files).render("a")


@pytest.mark.parametrize(
    ("file", "source"),
    [
        ("x.pug", "p\n  | Hi #{name},\n  include Sign"),
        ("x.tsx", "export default ({ name }) => <p>Hi {name}, Acme</p>"),
    ],
)
def test_pug_and_react_can_be_named_too(file, source):
    node.require()
    config = f'emails.a = {{ html = "{file}", subject = "s.txt" }}\naliases.Sign = "end.pug"'
    files = {"mailstudio.toml": config, file: source, "s.txt": "{{ name }}", "end.pug": "b Acme"}
    email = in_memory(files).render("a", {"name": "Ada"})
    assert (email.subject, email.text.replace(" ", "")) == ("Ada", "HiAda,Acme")
