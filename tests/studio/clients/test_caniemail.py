import json
import re
import runpy

import pytest

from studio.check.features import ADVICE
from studio.clients import MENU, find_client
from tests.support.needs import REPOSITORY

SCRIPT = runpy.run_path(str(REPOSITORY / "scripts" / "update_caniemail.py"))
TABLE = json.loads(SCRIPT["TABLE_FILE"].read_text("utf-8"))


def test_the_table_has_the_features_that_rules_ask_about():
    assert set(TABLE["features"]) >= {*ADVICE, *SCRIPT["NAMES"]}
    assert "Parmentier" in TABLE["credit"]


@pytest.mark.parametrize("pattern", SCRIPT["NOTES"])
def test_each_kind_of_note_is_still_in_the_data(pattern):
    notes = (limit["note"] for row in TABLE["features"].values() for limit in row["limits"])
    assert any(re.search(pattern, re.sub(r"^Partial[ \w]*[.:] ", "", note)) for note in notes)


def test_the_script_goes_by_each_clients_newest_version_and_its_notes():
    platforms = {"web": {"9": "y", "10": "n #2"}, "ios": {"9": "n", "10": "a #1 #2"}}
    notes = {"1": "Partial. Not supported on `<p>` or `<div>` elements.", "2": "Buggy."}
    row = {"stats": {"gmail": platforms}, "notes_by_num": notes}
    assert SCRIPT["support_of"](row) == {
        "unsupported": "gmail.web",
        "limits": [{"clients": "gmail.ios", "note": notes["1"], "on": "p|div"}],
    }


def test_a_family_means_its_main_platform():
    names = [find_client(family).name for family in ("Gmail", "outlook", "apple-mail")]
    assert names == ["gmail.desktop-webmail", "outlook.windows", "apple-mail.macos"]
    with pytest.raises(ValueError, match=r"no client 'gmial'.*gmail"):
        find_client("gmial")


def test_the_menu_knows_who_reads_dark_mode():
    assert [each.title for each in MENU if each.reads_dark_mode] == [
        "Outlook on the web",
        "Apple Mail",
    ]
