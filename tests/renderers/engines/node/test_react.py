import subprocess
import zipfile
from datetime import UTC, date, datetime
from decimal import Decimal

import pytest
from markupsafe import Markup
from selectolax.lexbor import LexborHTMLParser

from renderers import (
    MemoryLoader,
    MissingVariableError,
    Renderer,
    TemplateError,
    TemplateLoadError,
    TemplateNotFoundError,
    TemplateRenderError,
    TemplateSyntaxError,
    UnknownHelperError,
)
from renderers.bundle import write_bundle
from renderers.finishing import finisher
from renderers.inspection.fixtures import parse_context
from renderers.packing import pack
from studio.web.preview.fixtures import as_yaml
from tests.support import node

CONTEXT = {"name": "O'Leary & Co", "url": "https://x.example/?a&b", "since": date(2031, 1, 2)}


@pytest.fixture
def folder(tmp_path):
    return node.react_emails(tmp_path / "emails")


def component(jsx, before=""):
    return {"t.tsx": f"{before}export default (props: any) => <>{jsx}</>;"}


def export(folder, path):
    write_bundle(pack(Renderer(folder)), path)
    return path


def test_a_component_with_tailwind_is_a_whole_email(folder):
    email = Renderer(folder).render("welcome", CONTEXT)

    page = LexborHTMLParser(email.html)
    assert email.subject == "Welcome, O'Leary & Co"
    assert "background-color:rgb(20,83,45)" in page.css_first("a").attributes["style"]
    assert "@media" in page.css_first("style").text()
    assert page.css_first("img").attributes["src"] == f"cid:{email.images[0].content_id}"
    assert "Hello O'Leary & Co" in email.text
    assert "With us since Jan 2, 2031." in email.text
    assert email.text.strip().endswith("Get started (https://x.example/?a&b)")
    assert "plants are waiting" not in email.text


@pytest.mark.parametrize("kind", ["", "async"])
def test_the_page_is_the_one_that_react_email_gives_by_itself(kind):
    source = """
        import { Button, Head, Html, Img, Markdown, Preview, Tailwind, Text } from "react-email";
        export default KIND ({ v }) => <Html><Tailwind><Head /><Preview>{v}</Preview>
          <Img src="https://x.example/a.png" className="sm:w-4" />
          <Text className="p-2" title={v}>{v} has {v.length}, {v.toUpperCase()}&nbsp;{" "}</Text>
          <Button href={`https://x.example/${v}`} style={{ padding: 8 }}>{v}</Button>
          <Markdown>{`*${v}* &copy; [a](https://x.example/?a&b)`}</Markdown>
          <div dangerouslySetInnerHTML={{ __html: "<p title='a>b' id=c>1 < 2 &amp d</p>" }} />
          <pre>{" a\\n  b"}</pre>
        </Tailwind></Html>""".replace("KIND", kind)
    by_itself = """
        const [source, v] = process.argv.slice(1);
        const options = { loader: "jsx", jsx: "automatic", format: "cjs" };
        eval(require("esbuild").transformSync(source, options).code);
        const element = require("react").createElement(module.exports.default, { v });
        require("react-email").render(element).then(console.log);"""
    value = 'O\'Leary & "Co" é'
    command = ["node", "-e", by_itself, source, value]
    expected = subprocess.check_output(command, cwd=node.HOME, encoding="utf-8").strip()
    for marker in ("$", "/$", " ", "html", "head", "body"):
        expected = expected.replace(f"<!--{marker}-->", "")

    renderer = Renderer(MemoryLoader({"t.jsx": source}), inline_css=False)

    # Whether it suspends or not, every render is the same.
    [html] = {renderer.render("t", {"v": value}).html for _ in range(4)}
    assert LexborHTMLParser(html).html == LexborHTMLParser(expected).html


@pytest.mark.parametrize(
    "raw",
    [
        "<br clear=all>",
        "a < b &copy;",
        "</3>",
        """<i title='a="b" >'></i>""",
        "<![if !mso]>",
        "<?xml ?>",
    ],
)
def test_values_are_guarded_after_raw_html_too(render, raw):
    jsx = """<p dangerouslySetInnerHTML={{ __html: props.raw }} />
        <a href={props.v}><img src={props.v} /></a>"""
    files = {**component(jsx), "private.png": b"P"}

    email = render(files, {"raw": raw, "v": "private.png"})

    assert email.images == ()
    written, expected = (LexborHTMLParser(h).css_first("p").html for h in (email.html, f"<p>{raw}"))
    assert written == expected
    with pytest.raises(TemplateRenderError, match="data: URL"):
        render(files, {"raw": raw, "v": "data:text/html,x"})


def test_a_part_that_suspends_is_waited_for(render):
    before = 'import { Suspense } from "react"; const Late = async () => <b>late</b>;'
    assert render(component("<Suspense fallback='…'><Late /></Suspense>", before)).text == "late"


def test_new_values_do_not_repeat_the_costly_steps(folder, monkeypatch):
    plans, make_plan = [], finisher.make_plan
    monkeypatch.setattr(finisher, "make_plan", lambda *a: plans.append(a) or make_plan(*a))
    renderer = Renderer(folder)
    for n in range(8):
        email = renderer.render("welcome", {**CONTEXT, "name": f"N{n}", "url": f"https://x/{n}"})
        assert f"Hello N{n}" in email.text
        assert f'href="https://x/{n}"' in email.html
    assert len(plans) == 2


def test_imports_are_tracked_and_not_listed(folder):
    (folder / "notes.tsx").write_text("export const Note = () => <p />;")
    renderer = Renderer(folder)
    assert [email.name for email in renderer.emails()] == ["welcome"]
    assert "components/action.tsx" in renderer.trace("welcome", CONTEXT).files

    action = folder / "components/action.tsx"
    action.write_text(action.read_text().replace("Get started", "Come in"))

    assert "Come in" in renderer.render("welcome", CONTEXT).text


def test_preview_props_are_the_default_fixture_until_a_file_is(folder):
    renderer = Renderer(folder)
    [fixture] = renderer.fixtures("welcome")
    context = renderer.read_fixture(fixture)
    assert (fixture.name, fixture.is_embedded) == ("default", True)
    assert (context["name"], context["since"]) == ("Sample Sam", datetime(2030, 3, 14, tzinfo=UTC))
    assert parse_context("a.yaml", as_yaml(context)) == context

    (folder / "welcome.json").write_text("{}")
    assert [f.file for f in Renderer(folder).fixtures("welcome")] == ["welcome.json"]


def test_preview_props_never_fill_in_for_a_context(folder):
    email = Renderer(folder).render("welcome", {**CONTEXT, "name": None})
    assert "Sam" not in email.html + email.subject


def test_preview_props_must_be_data():
    source = "export default function T() {}\nT.PreviewProps = { a: () => 1 };"
    renderer = Renderer(MemoryLoader({"t.jsx": source}))
    with pytest.raises(TemplateSyntaxError, match=r"t\.jsx: PreviewProps must be data"):
        renderer.read_fixture(*renderer.fixtures("t"))


def test_a_bundle_holds_the_compiled_component_and_no_sample(folder, tmp_path):
    bundle = export(folder, tmp_path / "mail.bundle")
    elsewhere = export(node.react_emails(tmp_path / "a/b"), tmp_path / "again.bundle")

    names = zipfile.ZipFile(bundle).namelist()
    assert names == ["manifest.json", "files/static/logo.png", "files/welcome.tsx"]
    assert b"Sample Sam" not in bundle.read_bytes()
    assert bundle.read_bytes() == elsewhere.read_bytes()
    from_bundle = Renderer(bundle, allow_code=True).render("welcome", CONTEXT)
    assert from_bundle == Renderer(folder).render("welcome", CONTEXT)


@pytest.mark.parametrize(
    "files",
    [
        {"t.ejs": "a"},
        {"t.html": "a", "t.txt.eta": "a"},
        {"t.html": "---\nlayout: frame\n---\na", "layouts/frame.pug": "= content"},
    ],
)
def test_a_bundle_with_a_program_says_so_when_it_is_opened(tmp_path, files):
    bundle = export(MemoryLoader(files), tmp_path / "mail.bundle")
    for options in ({}, {"allow_code": True, "untrusted": True}):
        with pytest.raises(TemplateError, match=r"mail\.bundle: .*programs.*allow_code=True"):
            Renderer(bundle, **options)
    assert Renderer(bundle, allow_code=True).render("t").text == "a"


def test_a_bundle_knows_the_helpers_that_an_import_calls(tmp_path):
    files = {
        **component("<Price {...props} />", 'import Price from "./price.js";'),
        "price.tsx": "export default ({ money }) => <b>{money(1)}</b>;",
    }
    bundle = tmp_path / "mail.bundle"
    write_bundle(pack(Renderer(MemoryLoader(files), helpers={"money": str})), bundle)
    with pytest.raises(UnknownHelperError, match="money"):
        Renderer(bundle, allow_code=True)


def test_errors_point_into_the_source_from_a_bundle_too(tmp_path):
    files = {
        **component("<Part />", '---\nsubject: S\n---\nimport Part from "./parts/part";\n'),
        "parts/part.tsx": "type A = 1;\n\nexport default () => {\n  throw new Error('no');\n};",
    }
    bundle = export(MemoryLoader(files), tmp_path / "mail.bundle")
    for source in (MemoryLoader(files), bundle):
        with pytest.raises(TemplateRenderError, match=r"^parts/part\.tsx:4: Error: no"):
            Renderer(source, allow_code=True).render("t")


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("./absent", "no module"),
        ("../outside", "outside the template folder"),
        ("/etc/passwd", "neither a package"),
        ("@/parts/a", "neither a package"),
        ("./.env", "not a name"),
    ],
)
def test_an_import_stays_inside_the_folder(render, name, words):
    with pytest.raises(TemplateNotFoundError, match=rf"^t\.tsx:2: .*{words}"):
        render({**component("", f'\nimport "{name}";'), ".env": ""})


def test_a_relative_import_is_found_beside_each_file():
    email = 'export { default } from "./footer";'
    files = {"a/x.jsx": email, "b/y.jsx": email}
    files |= {f"{name}/footer.jsx": f"export default () => '{name}';" for name in "ab"}
    renderer = Renderer(MemoryLoader(files))
    assert {e.name: renderer.render(e.name).text for e in renderer.emails()} == {
        "a/x": "a",
        "b/y": "b",
    }


def test_a_loader_outage_in_an_import_is_not_a_missing_file():
    class Flaky(MemoryLoader):
        def read(self, file):
            if file == "part.ts":
                raise ConnectionError("the database is away")
            return super().read(file)

    loader = Flaky({**component("", 'import "./part";'), "part.ts": ""})
    with pytest.raises(TemplateLoadError, match="database is away"):
        Renderer(loader).render("t")


def test_each_locale_has_its_own_component_and_exports(render):
    files = {
        "t.tsx": 'export const subject = "Hi"; export default () => <p>Hi</p>;',
        "t.de.tsx": """export async function subject({ a }) { return `Hallo\n${a}` }
            export const preheader = "Vorab"; export default async () => <p>Hallo</p>;""",
    }
    email = render(files, {"a": "<A>"}, "de")
    assert (email.subject, email.preheader, email.text) == ("Hallo <A>", "Vorab", "Hallo")
    assert render(files).subject == "Hi"


def test_markup_and_decimals_are_children(render):
    context = {"m": Markup("<b>&amp;</b>"), "d": Decimal("1.50"), "key": "k"}
    html = render(component("<p>{props.m} {props.d} {props.key}</p>"), context).html
    assert html == "<p><b>&amp;</b> 1.50 k</p>"


@pytest.mark.parametrize(
    ("jsx", "value", "words"),
    [
        ("<a href={props.v} />", " JaVa\tScript:alert(1)", "javascript: URL"),
        ("<a href={props.v} />", "data:text/html,x", "data: URL"),
        ("<iframe srcDoc={props.v} />", "x", "no escaping is safe"),
        ("<p style={{ color: props.v }} />", "red;position:fixed", "end its declaration"),
        ("<p style={{ background: `url(${props.v})` }} />", "javascript:x", "javascript: URL"),
    ],
)
def test_values_are_guarded_by_position(render, jsx, value, words):
    with pytest.raises(TemplateRenderError, match=words):
        render(component(jsx), {"v": value})


def test_ordinary_styles_pass(render):
    context = {"font": '"Fira Sans", Arial', "color": "rgb(1, 2, 3)"}
    jsx = "<p style={{ fontFamily: props.font, color: props.color, top: '0;' }} />"
    assert "color:rgb(1, 2, 3)" in render(component(jsx), context).html


def test_only_the_components_own_text_names_an_image(render):
    files = component("<img src={`${props.base}/a.png`} /><img src={props.v} />")
    email = render({**files, "a.png": b"A", "b.png": b"B"}, {"base": "", "v": "b.png"})
    assert [image.data for image in email.images] == [b"A"]


def test_a_link_to_nowhere_is_an_error(render):
    with pytest.raises(MissingVariableError, match=r"t\.tsx:1: the href"):
        render(component("<a href={props.url} />"))


def test_a_file_without_a_default_export_says_so(render):
    with pytest.raises(TemplateSyntaxError, match=r"t\.jsx: .*default export"):
        render({"t.jsx": "export const T = () => <p />;"})
