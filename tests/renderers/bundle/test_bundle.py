import json
import os
import shutil
import zipfile
from datetime import date
from pathlib import Path

import pytest

from renderers import Renderer, TemplateError, UnknownHelperError
from renderers.bundle import BundleError, archive, read_manifest, write_bundle
from renderers.bundle.comparison import compare
from renderers.packing import pack
from studio.resources import EXAMPLES
from tests.support.folders import in_memory, write_files

FILES = {
    "mailstudio.toml": 'helpers = "code:H"\nfrom = "a@example.com"\n[globals]\nsince = 2020-02-03',
    "code.py": "H = {'shout': str.upper, 'hush': str.lower, 'unused': len}",
    "t.html": "{{ name|shout }} {% include 'parts/_' ~ kind %} {{ since.year }}"
    "{% if x %}{{ x }}{% endif %}",
    "parts/_a.html": "{{ _('Hi')|hush }}",
    "_locales/de.po": 'msgid "Hi"\nmsgstr "HALLO"',
    "t.json": "{}",
    ".env": "SECRET=1",
    "notes.md": "",
}
HELPERS = {"shout": str.upper, "hush": str.lower}


def export(renderer, path):
    write_bundle(pack(renderer), path)
    return path


@pytest.fixture
def bundle(tmp_path):
    path = export(Renderer(write_files(tmp_path / "source", FILES)), tmp_path / "mail.bundle")
    shutil.rmtree(tmp_path / "source")
    return path


def rewritten(path, change):
    with zipfile.ZipFile(path) as old:
        entries = {name: old.read(name) for name in old.namelist()}
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as new:
        for name, content in (entries | change(entries)).items():
            new.writestr(name, content)
    return path


def test_a_bundle_renders_without_its_folder(bundle):
    renderer = Renderer(bundle, helpers=HELPERS)
    bundle.unlink()
    email = renderer.render("t", {"name": "ada", "kind": "a"}, "de")
    assert (email.text, email.sender) == ("ADA hallo 2020", "a@example.com")
    assert renderer.config.globals == {"since": date(2020, 2, 3)}


def test_a_bundle_stored_in_format_1_opens_whole():
    renderer = Renderer(Path(__file__).with_name("format-1.bundle"), helpers=HELPERS)
    email = renderer.render("t", {"name": "ada", "kind": "a"}, "de")
    assert (email.text, email.sender) == ("ADA hallo 2020", "a@example.com")


def test_format_2_holds_the_settings_that_format_1_lacked(tmp_path):
    files = {
        "mailstudio.toml": 'layout = "frame"\nsearch_paths = [{ path = "web", prefix = "shop" }]\n'
        'fixtures = "nowhere:FIXTURES"\n[jinja]\ntrim_blocks = true',
        "web/sign.html": "{{ site.name }}",
        "frame.html": "<div>{{ content }}</div>",
        "t_subject.txt": "Hi",
        "t_body.html": "{% if true %}\n{% include 'shop/sign.html' %}{% endif %}",
    }
    helpers = {"site": {"name": "Shop"}}
    path = export(in_memory(files, helpers=helpers), tmp_path / "mail.bundle")
    email = Renderer(path, helpers=helpers).render("t")
    assert (email.subject, email.html) == ("Hi", "<div>Shop</div>")
    manifest = json.loads(read_manifest(path).encoded)
    assert (manifest["version"], manifest["helpers"]) == (3, ["site"])
    assert "fixtures" not in manifest["settings"]


def test_it_holds_no_fixture_code_config_or_stray_file(bundle):
    packed = {"manifest.json", "files/t.html", "files/parts/_a.html", "files/_locales/de.catalogue"}
    assert set(zipfile.ZipFile(bundle).namelist()) == packed
    assert b"code:H" not in bundle.read_bytes()


def test_the_manifest_names_helpers_and_required_variables(bundle):
    manifest = read_manifest(bundle)
    assert manifest.helpers == ("hush", "shout")
    assert "name" in manifest.emails["t"] and manifest.emails["t"] <= {"name", "kind"}


def test_a_missing_helper_is_an_error_at_open(bundle):
    with pytest.raises(UnknownHelperError, match="needs these helpers: hush"):
        Renderer(bundle, helpers={"shout": str.upper})


def test_the_same_input_gives_the_same_bytes_and_any_change_a_new_id(tmp_path, bundle):
    again = write_files(tmp_path / "elsewhere", dict(reversed(FILES.items())))
    os.utime(again / "t.html", (0, 0))
    assert export(Renderer(again), tmp_path / "again").read_bytes() == bundle.read_bytes()
    write_files(again, {"parts/_a.html": "changed"})
    assert pack(Renderer(again)).manifest.id != Renderer(bundle, helpers=HELPERS).bundle_id


def test_every_failure_is_listed_and_nothing_is_packed():
    files = {
        "a.html": "",
        "a.de.html": "{% if %}",
        "b.html": "{% if x %}{% include 'gone' %}{% endif %}",
        "c.html": '<link rel="stylesheet" href="gone.css">',
        "d.html": "{{ x|gone }}",
    }
    with pytest.raises(BundleError, match=r"(?s)a\.de\.html:1.*b\.html:1.*c\.html:1.*d\.html:1"):
        pack(in_memory(files))


def test_a_failed_write_leaves_the_old_bundle(bundle, monkeypatch):
    before = bundle.read_bytes()
    monkeypatch.setattr(archive, "MAX_BYTES", 10)
    with pytest.raises(BundleError, match="too large"):
        export(in_memory({"t.html": "new"}), bundle)
    assert bundle.read_bytes() == before and list(bundle.parent.iterdir()) == [bundle]


def test_any_cut_or_flipped_byte_is_an_error_or_harmless(bundle):
    whole = bundle.read_bytes()
    expected = Renderer(bundle, helpers=HELPERS).loader.contents
    for at in range(0, len(whole), 7):
        bundle.write_bytes(whole[:at])
        with pytest.raises(BundleError, match="damaged or cut short"):
            Renderer(bundle, helpers=HELPERS)
        bundle.write_bytes(whole[:at] + bytes([whole[at] ^ 0xFF]) + whole[at + 1 :])
        try:
            assert Renderer(bundle, helpers=HELPERS).loader.contents == expected
        except BundleError:
            continue


def newer(entries):
    return {"manifest.json": json.dumps({"format": "mailstudio-bundle", "version": 4})}


@pytest.mark.parametrize(
    ("change", "problem"),
    [
        (newer, "newer mailstudio"),
        (lambda _: {"files/t.html": "edited"}, r"t\.html is not what was exported"),
        (lambda _: {"files/extra.html": ""}, "not those that its manifest lists"),
        (lambda _: {"files/t.html": bytes(257 * 2**20)}, "too large"),
    ],
)
def test_a_newer_altered_or_oversized_bundle_is_an_error_at_open(bundle, change, problem):
    with pytest.raises(TemplateError, match=problem):
        Renderer(rewritten(bundle, change), helpers=HELPERS)


def test_opening_a_bundle_imports_nothing_that_it_names(bundle):
    def with_helpers(entries):
        manifest = json.loads(entries["manifest.json"])
        manifest["settings"]["helpers"] = "absent_module:H"
        return {"manifest.json": json.dumps(manifest)}

    assert Renderer(rewritten(bundle, with_helpers), helpers=HELPERS).config.helpers is None


def test_a_comparison_tells_what_would_break_queued_jobs():
    old = {"same.html": "", "gone.html": "", "edit.html": "{{ a }}{{ b }}", "more.html": "{{ a }}"}
    new = {"same.html": "", "new.html": "", "edit.html": "{{ a }}", "more.html": "{{ a }}"}
    new["more.de.html"] = "{{ a }}{{ b }}"
    changes = compare(pack(in_memory(old)).manifest, pack(in_memory(new)).manifest)
    assert [(change.subject, change.what, change.breaking) for change in changes] == [
        ("edit", "changed (edit.html)", False),
        ("gone", "removed", True),
        ("more", "changed (more.de.html)", False),
        ("more", "now requires b (in de)", True),
        ("new", "added", False),
    ]


def test_every_example_is_the_same_from_its_bundle(tmp_path):
    folder = Renderer(EXAMPLES)
    bundled = Renderer(export(folder, tmp_path / "b"))
    assert bundled.emails() == folder.emails()
    for email in folder.emails():
        for fixture in folder.fixtures(email.name):
            for locale in (*folder.locales(), "de-CH", "fr"):
                arguments = email.name, folder.read_fixture(fixture), locale
                assert bundled.render(*arguments) == folder.render(*arguments)
