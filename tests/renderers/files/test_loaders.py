import multiprocessing
import os
import sqlite3
from collections import UserDict

import pytest

from renderers import (
    Limits,
    MemoryLoader,
    Renderer,
    TemplateLimitError,
    TemplateLoadError,
    TemplateNotFoundError,
    TemplateRenderError,
    TemplateSyntaxError,
)
from renderers.engines.jinja import JinjaEngine
from renderers.files.loaders import FolderLoader
from tests.support.folders import in_memory, write_files

WELCOME = "---\nsubject: Hi {{ name }}\n---\n<pre>one\ntwo</pre>\n"


@pytest.mark.parametrize(
    "name", ["/etc/passwd", "../t", "a/../t", "a\\t", "t\0", "", ".hidden", "a//t", "C:/t", None]
)
def test_a_path_is_not_a_name(name):
    with pytest.raises(TemplateNotFoundError, match="name"):
        in_memory({"t.html": "", ".hidden.html": "", "a/t.html": ""}).render(name)


def test_a_missing_email_lists_what_was_tried_and_suggests_the_nearest():
    with pytest.raises(TemplateNotFoundError, match="Did you mean 'welcome'") as raised:
        in_memory({"welcome.html": ""}).render("welcom", locale="de")
    assert {"welcom.de.html", "welcom.html", "welcom/body.html"} <= set(raised.value.tried)


def test_a_missing_folder_is_an_error_at_once(tmp_path):
    with pytest.raises(TemplateNotFoundError, match="no folder or bundle"):
        Renderer(tmp_path / "nowhere")


@pytest.mark.parametrize("newline", ["\r\n", "\r"])
def test_a_file_with_a_bom_and_other_line_ends_renders_like_a_clean_one(tmp_path, newline):
    saved = "\ufeff" + WELCOME.replace("\n", newline)
    renderer = Renderer(write_files(tmp_path, {"clean.html": WELCOME, "saved.HTML": saved}))
    assert renderer.render("saved", {"name": "A"}) == renderer.render("clean", {"name": "A"})


def test_other_loaders_text_passes_unchanged():
    assert in_memory({"t.txt.mustache": "a\r\nb\n\n"}).render("t").text == "a\r\nb\n\n"


@pytest.mark.parametrize("encoding", ["latin-1", "utf-16"])
def test_a_file_that_is_not_utf8_says_so(tmp_path, encoding):
    write_files(tmp_path, {"t.html": "Grüße".encode(encoding)})
    with pytest.raises(TemplateSyntaxError, match=r"t\.html:1: the file is not UTF-8"):
        Renderer(tmp_path).render("t")


@pytest.mark.skipif(os.name == "nt", reason="symbolic links need privileges on Windows")
def test_links_are_followed_only_inside_the_root(tmp_path):
    root = write_files(tmp_path / "root", {"real.html": "real", ".env": "secret"})
    write_files(root, {".git/config": "secret", "..data/m": "", "a/_.html": "", "b/_.html": ""})
    write_files(tmp_path, {"outside/x.html": "secret"})
    for link, target in {
        "alias.html": "real.html",
        "file.html": "../outside/x.html",
        "folder": "../outside",
        "env.html": ".env",
        "git.html": ".git/config",
        "mounted.html": "..data/m",
        "loop": ".",
        "a/to-b": "../b",
        "b/to-a": "../a",
    }.items():
        (root / link).symlink_to(target)
    renderer = Renderer(root)

    assert [email.name for email in renderer.emails()] == ["alias", "mounted", "real"]
    assert sum(name.stem == "_" for name in renderer.reader().walk()) == 4
    assert renderer.render("alias").text == "real"
    for name in ("file", "folder/x", "env", "git"):
        with pytest.raises(TemplateNotFoundError):
            renderer.render(name)


@pytest.mark.skipif(os.name == "nt", reason="symbolic links need privileges on Windows")
@pytest.mark.parametrize("file", ["../outside/x.html", "folder/x.html"])
def test_a_folder_loader_that_is_asked_directly_stays_inside_too(tmp_path, file):
    write_files(tmp_path, {"root/t.html": "", "outside/x.html": "secret"})
    (tmp_path / "root" / "folder").symlink_to("../outside")
    with pytest.raises(TemplateNotFoundError, match="leads out"):
        FolderLoader(tmp_path / "root").read(file)


@pytest.mark.parametrize("name", ["bad\udce9", "a\\b", "a\nb"])
def test_a_file_that_no_name_can_ask_for_is_not_listed(name):
    renderer = in_memory({"t.html": "", f"{name}.html": "", f"{name}/t.html": ""})
    assert [email.name for email in renderer.emails()] == ["t"]


def test_a_folder_shows_each_change_on_the_very_next_render(tmp_path):
    renderer = Renderer(write_files(tmp_path, {"t.html": "{% include 'p' %}"}))
    for n in range(30):
        write_files(tmp_path, {"partials/p.html": f"{n % 10}"})
        assert renderer.render("t", locale="de").text == f"{n % 10}"
    write_files(tmp_path, {"t.de.html": "neu"})
    assert renderer.render("t", locale="de").text == "neu"
    (tmp_path / "t.de.html").unlink()
    assert renderer.render("t", locale="de").text == "9"


def test_a_template_is_compiled_once_until_it_changes(monkeypatch):
    compiled, compile_source = [], JinjaEngine.compile
    monkeypatch.setattr(
        JinjaEngine, "compile", lambda self, s: compiled.append(s.file) or compile_source(self, s)
    )
    files = {"a.html": "{% include 'p' %}", "b.html": "{% include 'p' %}!", "p.html": "1"}
    renderer = in_memory(files)
    for locale in ("en", "de", "en"):
        renderer.render("a", locale=locale), renderer.render("b", locale=locale)
    files["p.html"] = "2"

    assert renderer.render("b").text == "2!"
    assert compiled == ["a.html", "p.html", "b.html", "p.html"]


def test_a_loader_over_a_database_is_three_small_methods():
    database = sqlite3.connect(":memory:")
    database.execute("CREATE TABLE templates (name, body)")
    database.execute("INSERT INTO templates VALUES ('orders/t.html', 'old')")

    class Table:
        def files(self, folder):
            return [name for (name,) in database.execute("SELECT name FROM templates")]

        def read(self, file):
            query = "SELECT body FROM templates WHERE name = ?"
            return database.execute(query, (file,)).fetchone()[0]

        def version(self, path):
            return database.total_changes

    renderer = Renderer(Table())
    assert renderer.render("orders/t").text == "old"
    database.execute("UPDATE templates SET body = 'new'")
    assert renderer.render("orders/t").text == "new"
    database.close()
    for name in ("orders/t", "absent"):
        with pytest.raises(TemplateLoadError, match="closed database"):
            renderer.render(name)


def test_a_loader_may_give_any_bytes_and_nothing_else():
    renderer = in_memory({"blob.txt": memoryview(b"Hi"), "null.txt": None})
    assert renderer.render("blob").text == "Hi"
    with pytest.raises(TemplateLoadError, match=r"null\.txt: .*NoneType"):
        renderer.render("null")


def test_a_memory_loader_gives_just_the_folder_that_is_asked_for_as_it_is_now():
    files = dict.fromkeys(["b/x", "a/\U0010ffff", "a.html", "a0", "a/b/c"], "")
    loader = MemoryLoader(files)
    assert list(loader.files("a/")) == ["a/b/c", "a/\U0010ffff"]
    assert loader.version("a/") is loader.version("")
    files["a/a"] = files.pop("a/b/c")
    assert list(loader.files("a/")) == ["a/a", "a/\U0010ffff"]


def test_a_context_that_fails_to_load_is_a_render_error():
    class Lazy(UserDict):
        def __getitem__(self, key):
            raise OSError

    with pytest.raises(TemplateRenderError, match="context raised OSError"):
        in_memory({"t.txt": ""}).render("t", Lazy(a=1))


def test_a_source_past_the_limit_is_refused_and_the_limit_can_be_raised(tmp_path):
    write_files(tmp_path, {"long.txt": "x" * (2**20 + 1), "huge.txt": "x" * 6 * 2**20})
    for name in ("long", "huge"):
        with pytest.raises(TemplateLimitError, match=rf"{name}\.txt: .*source_size"):
            Renderer(tmp_path).render(name)
    roomy = Renderer(tmp_path, limits=Limits(source_size=2**23, output_size=2**23))
    assert len(roomy.render("huge").text) == 6 * 2**20


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.parametrize("untrusted", [False, True])
def test_a_renderer_works_on_both_sides_of_a_fork(untrusted):
    renderer = in_memory({"t.html": "{{ n }}"}, untrusted=untrusted)

    def count(start):
        numbers = [str(n) for n in range(start, start + 50)]
        assert [renderer.render("t", {"n": n}).text for n in numbers] == numbers

    count(0)
    forked = multiprocessing.get_context("fork").Process(target=count, args=(100,))
    forked.start()
    count(200)
    forked.join()
    assert forked.exitcode == 0
