from studio.worker.drivers import open_driver
from studio.worker.drivers.sqlite import MemoryDriver


def test_an_installed_package_can_add_a_scheme(tmp_path, monkeypatch):
    package = tmp_path / "mystore-1.dist-info"
    package.mkdir()
    (package / "METADATA").write_text("Name: mystore\nVersion: 1\n")
    (package / "entry_points.txt").write_text(
        "[mailstudio.drivers]\nmystore = studio.worker.drivers.sqlite:MemoryDriver\n"
    )
    monkeypatch.syspath_prepend(tmp_path)
    assert isinstance(open_driver("MyStore://host"), MemoryDriver)
