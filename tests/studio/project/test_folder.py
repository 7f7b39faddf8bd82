from click.testing import CliRunner

from studio.cli import main
from tests.support import node
from tests.support.folders import write_files


def test_a_bundle_that_holds_programs_opens_as_its_folder_does(tmp_path, monkeypatch):
    node.require()
    monkeypatch.chdir(tmp_path)
    files = {
        "a.ejs": "---\nsubject: Hi\n---\n<p><%= 6 * 7 %></p>",
        "mailstudio.toml": "[limits]\ntimeout = 60",
    }
    write_files(tmp_path / "emails", files)
    assert CliRunner().invoke(main, ["export", "emails", "-o", "mail.bundle"]).exit_code == 0
    assert "<p>42</p>" in CliRunner().invoke(main, ["render", "mail.bundle", "a"]).output
