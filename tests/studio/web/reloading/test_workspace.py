import re
import sys

import pytest

from renderers import TemplateError
from studio.project.folder import Project
from studio.web.reloading.workspace import Workspace


@pytest.fixture
def application(folder, monkeypatch):
    """Helpers that are imported by name, and that import more of their own."""
    folder.write("../lib/shop_helpers.py", "from shop_words import word\nHELPERS = {'word': word}")
    folder.write("../lib/shop_words.py", "def word(): return 'one'")
    monkeypatch.syspath_prepend(folder / "../lib")
    yield Workspace(Project(folder.path, helpers="shop_helpers:HELPERS"))
    for name in ("shop_helpers", "shop_words"):
        sys.modules.pop(name, None)


def test_the_renderer_is_kept_while_only_templates_change(folder):
    workspace = Workspace(Project(folder.path))
    first = workspace.renderer()
    folder.write("new.html", "")
    assert workspace.renderer() is first


def test_modules_that_the_helpers_import_are_reloaded(application, folder):
    assert application.renderer().helpers["word"]() == "one"
    folder.edit("../lib/shop_words.py", "one", "three")
    assert application.renderer().helpers["word"]() == "three"


def test_a_module_that_never_loaded_is_named_and_watched(application, folder):
    folder.write("../lib/shop_words.py", "\ndef word(:")
    (problem,) = application.opened().problems
    assert re.search(r"shop_words\.py:2: .*SyntaxError", str(problem))
    before = application.settings_version()
    folder.write("../lib/shop_words.py", "def word(): return 'two'")
    assert application.settings_version() != before
    assert application.renderer().helpers["word"]() == "two"


def test_a_config_that_has_gone_is_an_error_to_show(folder):
    workspace = Workspace(Project(folder.path, config_file=folder / "gone.toml"))
    with pytest.raises(TemplateError, match=r"cannot read .*gone\.toml"):
        workspace.renderer()
