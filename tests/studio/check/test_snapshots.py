from PIL import Image

from renderers import RenderedEmail
from studio.check.browser.snapshots import Snapshots


def compare(browser, folder, html, update=False):
    email = RenderedEmail("Hi", html, "")
    return Snapshots(folder, update).compare(browser, email, "orders/a", "en", "vip")


def test_nothing_is_approved_without_update(email_browser, tmp_path):
    assert len(compare(email_browser, tmp_path, "x").unapproved) == 3
    assert not any(tmp_path.iterdir())


def test_a_change_is_marked_in_a_diff_that_approving_removes(email_browser, tmp_path):
    compare(email_browser, tmp_path, "before", update=True)
    approved = tmp_path / "orders/a/en.vip.700.light.png"
    original = approved.read_bytes()

    diff = compare(email_browser, tmp_path, "after").changed[0]
    with Image.open(diff) as image:
        assert (255, 0, 0) in {colour for _, colour in image.getcolors(100_000)}
    assert approved.read_bytes() == original

    compare(email_browser, tmp_path, "after", update=True)
    assert not diff.exists()
    assert not compare(email_browser, tmp_path, "after").changed


def test_an_approved_file_that_is_no_picture_counts_as_a_change(email_browser, tmp_path):
    compare(email_browser, tmp_path, "x", update=True)
    (tmp_path / "orders/a/en.vip.375.dark.png").write_text("a pointer")
    [diff] = compare(email_browser, tmp_path, "x").changed
    assert diff.name == "en.vip.375.dark.diff.png"
