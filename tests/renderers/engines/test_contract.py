"""What every engine must do. A new engine joins by adding its dialect."""

import pickle
import threading
from collections import namedtuple
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from decimal import Decimal
from html import unescape
from types import MappingProxyType, SimpleNamespace

import pytest
from django.utils.functional import SimpleLazyObject
from markupsafe import Markup

from renderers import (
    Limits,
    MemoryLoader,
    MissingVariableError,
    Renderer,
    TemplateError,
    TemplateLimitError,
    TemplateLoadError,
    TemplateNotFoundError,
    TemplateRenderError,
    TemplateSyntaxError,
    UnknownHelperError,
)
from renderers.engines import ENGINES
from tests.support.dialects import DIALECTS, every_engine

pytestmark = every_engine

GERMAN = 'msgid "Hello %(name)s"\nmsgstr "Hallo %(name)s"\n'


def test_every_engine_has_a_dialect(dialect):
    assert {one.engine for one in DIALECTS} == set(ENGINES)
    assert dialect.suffix in ENGINES[dialect.engine].suffixes


def test_a_value_is_escaped_in_the_html_and_nowhere_else(dialect):
    files = {
        "t.html": "---\nsubject: [[who]] joined\npreheader: [[who]]\n---\n<p>[[who]]</p>",
        "u.html": "<p>[[who]]</p>",
        "u.txt": "To [[who]]",
    }
    renderer = dialect.renderer(files)
    email = renderer.render("t", {"who": "O'Leary & Co"})

    assert "<p>O&#39;Leary &amp; Co</p>" in email.html
    assert "O'Leary" not in email.html
    assert email.subject == "O'Leary & Co joined"
    assert email.text == email.preheader == "O'Leary & Co"
    assert renderer.render("u", {"who": "O'Leary & Co"}).text == "To O'Leary & Co"


def test_the_suffix_chooses_the_engine(dialect):
    source = dialect.file(dialect.write("when", "on", "<p>yes</p>"))
    renderer = Renderer(MemoryLoader({f"t.{dialect.suffix.upper()}": source}), engine="mustache")
    assert renderer.render("t", {"on": True}).text == "yes"


def test_raw_output_is_the_authors_choice(dialect):
    html = dialect.html(dialect.write("raw", "x"), {"x": "<b>&amp;</b>"})
    assert html.removeprefix("<div>").removesuffix("</div>") == "<b>&amp;</b>"


def test_loops_and_conditions_work_between_mjml_components(dialect):
    rows = dialect.write("each", "rows", f"<mj-text>{dialect.item_title}</mj-text>")
    button = dialect.write("when", "url", "<mj-button href=[[url]]>Go</mj-button>")
    source = f"<mjml><mj-body><mj-section><mj-column>{rows}{button}</mj-column></mj-section>"
    context = {"rows": [{"title": "a<b"}, {"title": "c"}], "url": "https://x.example/?a=1&b=2"}

    email = dialect.renderer(source + "</mj-body></mjml>").render("t", context)

    assert "<mj-" not in email.html
    assert email.text.split() == ["a<b", "c", "Go", "(https://x.example/?a=1&b=2)"]


def test_a_relative_include_is_found_beside_each_file(dialect):
    include = dialect.write("include", "./footer")
    files = {"a/x.html": include, "b/y.html": include, "a/footer.html": "A", "b/footer.html": "B"}
    for order in (("a/x", "b/y"), ("b/y", "a/x")):
        renderer = dialect.renderer(files)
        assert {name: renderer.render(name).text for name in order} == {"a/x": "A", "b/y": "B"}


def test_includes_are_found_in_partials_and_follow_the_locale(dialect):
    files = {
        "t.html": dialect.write("include", "footer"),
        "t.de.html": dialect.write("include", "footer.html"),
        "partials/footer.html": "Bye",
        "partials/footer.de.html": "Tschüss",
    }
    renderer = dialect.renderer(files)
    assert [renderer.render("t", locale=tag).text for tag in ("en", "de-AT")] == ["Bye", "Tschüss"]


def test_an_endless_include_is_an_error(dialect):
    with pytest.raises(TemplateLimitError, match="include_depth"):
        dialect.html({"t.html": dialect.write("include", "t")})


def test_a_missing_include_names_the_including_file_and_line(dialect):
    files = {"t.html": "---\nsubject: x\n---\n\n" + dialect.write("include", "foter")}
    with pytest.raises(TemplateNotFoundError, match=r"t\.html:5: .*'foter'.*'footer'") as raised:
        dialect.html({**files, "footer.html": ""})
    assert "foter" in raised.value.tried


@pytest.mark.parametrize(
    "name", ["../x", "/etc/passwd", ".env", "t.json", "mailstudio.toml", "code.py", "a/../../x"]
)
def test_only_templates_and_assets_inside_the_root_can_be_included(dialect, name):
    files = {".env": "x", "t.json": "{}", "mailstudio.toml": "", "code.py": "x"}
    with pytest.raises(TemplateNotFoundError):
        dialect.html({**files, "t.html": dialect.write("include", name)})


def test_a_loader_outage_in_an_include_is_not_a_missing_file(dialect):
    class Flaky(MemoryLoader):
        def read(self, file):
            if file == "part.html":
                raise ConnectionError("the database is away")
            return super().read(file)

    loader = Flaky({"t.html": dialect.file(dialect.write("include", "part")), "part.html": ""})
    with pytest.raises(TemplateLoadError, match="database is away"):
        Renderer(loader, engine=dialect.engine, strict=False, allow_code=True).render("t")


def test_an_edited_include_is_seen(dialect):
    files = {
        "t.html": dialect.file(dialect.write("include", "part")),
        "part.html": dialect.file("old"),
    }
    renderer = Renderer(MemoryLoader(files), engine=dialect.engine)
    assert [renderer.render("t").text for _ in range(3)] == ["old"] * 3
    files["part.html"] = dialect.file("new")
    assert renderer.render("t").text == "new"


def test_error_lines_count_the_front_matter(dialect):
    with pytest.raises(TemplateSyntaxError) as raised:
        dialect.html(f"---\nsubject: Hi\n---\none\n{dialect.syntax_error}\n")
    error = raised.value
    assert (error.file, error.line, error.engine, error.phase) == (
        ("t.html", 5, dialect.engine, "compile")
    )


def test_printing_a_missing_variable_is_an_error_in_the_file_that_prints_it(dialect):
    dialect.needs("strictness")
    files = {"t.html": dialect.write("include", "part"), "part.html": "\n[[link]]"}
    with pytest.raises(MissingVariableError, match=r"part\.html:2: .*link"):
        dialect.html(files)
    with pytest.raises(MissingVariableError, match=r"t\.html:2: .*link"):
        dialect.html("---\nsubject: [[link]]\n---\n")


def test_testing_a_missing_variable_is_fine_and_none_prints_nothing(dialect):
    assert dialect.html(dialect.write("when", "vip", "VIP") + "([[x]])", {"x": None}) == "()"


def test_without_strictness_a_missing_variable_prints_nothing(dialect):
    assert dialect.html("([[x]])", strict=False) == "()"


def test_objects_and_decimals_are_values(dialect):
    @dataclass
    class Order:
        total: Decimal

    assert dialect.html("[[order.total]]", {"order": Order(Decimal("1.50"))}) == "1.50"


def test_what_a_helper_returns_is_escaped_unless_it_is_markup(dialect):
    helpers = {"plain": lambda x: f"<{x}>", "bold": lambda x: Markup("<b>{}</b>").format(x)}
    source = dialect.write("helper", "plain", "x") + dialect.write("helper", "bold", "x")
    assert dialect.html(source, {"x": "&"}, helpers=helpers) == "&lt;&amp;&gt;<b>&amp;</b>"


def test_one_renderers_helpers_are_unknown_to_another(dialect):
    source = dialect.write("helper", "shout", "x")
    assert dialect.html(source, {"x": "a"}, helpers={"shout": str.upper}) == "A"
    with pytest.raises(TemplateError, match=r"no \w+ named 'shout'\..* or --helpers$"):
        dialect.html(source, {"x": "a"})


def test_a_failing_helper_is_a_located_render_error(dialect):
    source = "\n" + dialect.write("helper", "invert", "x")
    words = r"t\.html:2: .*invert raised ZeroDivisionError$"
    with pytest.raises(TemplateRenderError, match=words) as raised:
        dialect.html(source, {"x": 0}, helpers={"invert": lambda x: 1 / x})
    assert isinstance(raised.value.__cause__, ZeroDivisionError)


def test_the_context_wins_over_helpers_globals_and_injected_names(dialect):
    context = {"length": 1, "price": 2, "brand": 3, "locale": 4}
    source = "[[length]] [[price]] [[brand]] [[locale]] [[dir]] [[year]]"
    options = {"helpers": {"price": lambda *_: "helper"}, "globals": {"brand": 0, "year": 2030}}
    assert dialect.html(source, context, **options) == "1 2 3 4 ltr 2030"


def test_numbers_follow_the_locale(dialect):
    source = dialect.write("helper", "format_number", "n")
    renderer = dialect.renderer({"t.html": source, "t.de.html": source})
    texts = [renderer.render("t", {"n": 1234.5}, tag).text for tag in ("en", "de", "de-CH")]
    assert [text.replace("’", "'") for text in texts] == ["1,234.5", "1.234,5", "1'234.5"]


def test_a_catalogue_translates_and_its_values_stay_escaped(dialect):
    files = {"t.html": dialect.write("translate", "name"), "_locales/de.po": GERMAN}
    renderer = dialect.renderer(files, inline_css=False)
    assert renderer.render("t", {"name": "<A>"}, "de").html == "Hallo &lt;A&gt;"
    assert renderer.render("t", {"name": "<A>"}, "fr").html == "Hello &lt;A&gt;"


def test_a_layout_in_any_engine_gets_the_content_and_never_runs_it(dialect):
    files = {
        "t.html.j2": "---\nlayout: frame\nsubject: S\n---\n<a href='{{ url }}'>{{ x }}</a>",
        f"layouts/frame.{dialect.suffix}": "<h1>[[subject]]</h1>[[content]]",
    }
    hostile = "{{ 6*7 }}{{secret}}<%= secret %>"
    html = dialect.html(files, {"x": hostile, "url": "/a", "secret": "leak"})
    assert unescape(html) == f"<h1>S</h1><a href='/a'>{hostile}</a>"
    with pytest.raises(TemplateRenderError, match="javascript:"):
        dialect.html(files, {"x": "", "url": "javascript:alert(1)"})


def test_captured_output_is_guarded_where_it_is_printed(dialect):
    source = f'<a href="{dialect.write("captured", "[[url]]")}">x</a>'
    assert dialect.html(source, {"url": "/a&b"}) == '<a href="/a&amp;b">x</a>'
    with pytest.raises(TemplateRenderError, match="javascript:"):
        dialect.html(source, {"url": "javascript:alert(1)"})


def test_line_breaks_in_a_subject_become_one_space(dialect):
    renderer = dialect.renderer({"t.txt": "", "t.subject": "Hi [[x]]\n"})
    assert renderer.render("t", {"x": "a\r\n\r\nBcc: b\u2028c"}).subject == "Hi a Bcc: b c"


def test_output_is_limited(dialect):
    source = dialect.write("each", "rows", dialect.item_title)
    with pytest.raises(TemplateLimitError, match=r"output_size.*Limits\(output_size="):
        dialect.html(source, {"rows": [{"title": "x" * 99}] * 99}, limits=Limits(output_size=5000))


def test_concurrent_renders_see_only_their_own_data_and_errors(dialect):
    failing = "[[absent.name]]" if "strictness" in dialect.lacks else "[[absent]]"
    renderer = dialect.renderer("<p>[[n]]</p>" + dialect.write("when", "fail", failing))
    start = threading.Barrier(4)

    def work(thread):
        start.wait()
        seen = []
        for n in range(thread * 100, thread * 100 + 100):
            try:
                seen.append(renderer.render("t", {"n": n, "fail": thread == 0}).text == str(n))
            except TemplateRenderError:
                seen.append("failed")
        return set(seen)

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(work, range(4))) == [{"failed"}, {True}, {True}, {True}]


def test_required_variables_are_those_that_every_render_prints(dialect):
    dialect.needs("outline of variables")
    files = {"t.html": "[[name]][[locale]]" + dialect.write("when", "vip", "[[tier]]")}
    assert dialect.renderer(files).describe("t").required == {"name"}


def test_a_name_reads_a_key_or_a_public_attribute(dialect):
    class Row:
        def __getitem__(self, key):
            return {"name": "Ada"}[key]

    holders = [
        MappingProxyType({"name": "Ada"}),
        SimpleLazyObject(lambda: {"name": "Ada"}),
        SimpleLazyObject(lambda: SimpleNamespace(name="Ada")),
        namedtuple("User", "name")("Ada"),
        type("User", (), {"name": property(lambda _: "Ada")})(),
        Row(),
    ]
    renderer = dialect.renderer("[[user.name]]")
    assert [renderer.render("t", {"user": one}).text for one in holders] == ["Ada"] * len(holders)


def test_an_error_names_the_missing_variable_or_helper(dialect):
    dialect.needs("strictness")
    with pytest.raises(MissingVariableError) as raised:
        dialect.html("[[user.nmae]]", {"user": {}})
    assert pickle.loads(pickle.dumps(raised.value)).name.endswith("user.nmae")
    with pytest.raises(UnknownHelperError) as raised:
        dialect.html(dialect.write("helper", "shout", "x"), {"x": 1})
    assert raised.value.name == "shout"


def test_a_helper_is_known_to_be_needed_without_running_its_branch(dialect):
    dialect.needs("outline of helpers")
    source = dialect.write("when", "vip", dialect.write("helper", "url_for", "x"))
    outline = dialect.renderer(source).describe("t").outlines["t.html"]
    assert [helper.name for helper in outline.helpers] == ["url_for"]


@pytest.mark.parametrize("url", ["[[url]]", "https://example.com/reset?t=[[url]]"])
def test_none_in_a_link_is_an_error(dialect, url):
    if dialect.engine == "react" and url != "[[url]]":
        url = "{`https://example.com/reset?t=${props.url}`}"
    source = f"<a href={url}>Reset</a>"
    with pytest.raises(TemplateRenderError, match="href"):
        dialect.html(source, {"url": None})
    assert "Reset" in dialect.html(source, {"url": None}, strict=False)
