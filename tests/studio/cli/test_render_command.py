import pytest
from click.testing import CliRunner

from studio.cli import main


@pytest.fixture
def render(tmp_path):
    (tmp_path / "a.html").write_text('<p style="border-radius: 8px; color: red">Hi</p>')
    return lambda *options: CliRunner().invoke(main, ["render", str(tmp_path), "a", *options])


def test_a_client_takes_out_what_it_drops_and_says_what(render):
    result = render("--client", "Outlook.Windows")
    assert "color: red" in result.stdout
    assert "border-radius" not in result.stdout
    assert "taken out for Outlook for Windows: border-radius (1)" in result.stderr


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--client=lotus"], "no client 'lotus'"),
        (["--client=gmail", "--format=eml"], "only the HTML"),
    ],
)
def test_a_wrong_use_of_client_is_refused(render, options, message):
    result = render(*options)
    assert result.exit_code == 2
    assert message in result.stderr
