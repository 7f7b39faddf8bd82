import subprocess
import sys

from renderers import MemoryLoader, Renderer
from renderers.engines import ENGINES, EngineEntry
from tests.support.needs import REPOSITORY

PAGE = (REPOSITORY / "docs/engines/plugins.md").read_text("utf-8")
DOLLAR = PAGE.split("```python\n")[1].split("```")[0]


def test_an_installed_package_can_add_an_engine(tmp_path):
    (tmp_path / "dollar.py").write_text(DOLLAR)
    (package := tmp_path / "dollar-1.dist-info").mkdir()
    (package / "METADATA").write_text("Name: dollar\nVersion: 1\n")
    (package / "entry_points.txt").write_text("[mailstudio.engines]\ndollar = dollar:ENTRY\n")
    (tmp_path / "hello.html.tpl").write_text("<style>p{color:red}</style><p>Hi $name</p>")
    command = [sys.executable, "-m", "studio", "render", ".", "hello", "--data", "-"]
    html = subprocess.check_output(command, cwd=tmp_path, input='{"name": "<Ada>"}', text=True)
    assert "Hi &lt;Ada&gt;</p>" in html
    assert '<p style="color' in html


def test_an_engine_added_at_run_time_is_found_by_suffix_and_by_name(tmp_path, monkeypatch):
    (tmp_path / "dollar_engine.py").write_text(DOLLAR)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setitem(ENGINES, "dollar", EngineEntry(("tpl",), "dollar_engine:DollarEngine"))
    files = MemoryLoader({"a.txt.tpl": "Hi $name", "b.txt": "Bye $name"})
    assert Renderer(files).render("a", {"name": "Ada"}).text == "Hi Ada"
    assert Renderer(files, engine="dollar").render("b", {"name": "Ada"}).text == "Bye Ada"
