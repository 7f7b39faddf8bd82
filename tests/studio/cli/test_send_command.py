import pytest
from click.testing import CliRunner

from studio.cli import main
from studio.mail import testsend
from tests.support import servers
from tests.support.smtp import smtp_server

TO_ADA = ("--to", "ada@example.com")


@pytest.fixture(autouse=True)
def server(monkeypatch):
    """Stands in for the default server, so that no test reaches a developer's own Mailpit."""
    monkeypatch.delenv("MAILSTUDIO_TEST_SMTP", raising=False)
    with smtp_server() as server:
        monkeypatch.setattr(testsend, "MAILPIT_SMTP", server.url)
        yield server


@pytest.fixture
def folder(tmp_path):
    files = {
        "mailstudio.toml": 'from = "Acme <hi@acme.test>"',
        "welcome.html": "---\nsubject: Hi {{ name }}\n---\n<p>Hi {{ name }}</p>",
        "welcome.de.html": "---\nsubject: Hallo {{ name }}\n---\n<p>Hallo {{ name }}</p>",
        "welcome.json": '{"name": "Ada"}',
        "welcome.vip.json": '{"name": "Grace"}',
    }
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    return tmp_path


def send(folder, *options, env=None):
    return CliRunner().invoke(main, ["send", str(folder), "welcome", *options], env=env)


def test_the_first_fixture_is_sent_to_the_default_server(folder, server):
    result = send(folder, *TO_ADA)
    assert (result.exit_code, result.output) == (
        0,
        f"Sent welcome to ada@example.com through {server.url}\n",
    )
    message = server.messages[0].parsed
    assert (message["Subject"], message["From"]) == ("[Test] Hi Ada", "Acme <hi@acme.test>")


def test_every_option_reaches_the_message(folder, server):
    (folder / "terms.pdf").write_bytes(b"%PDF")
    result = send(
        folder,
        *("--to", "a@example.com, b@example.com", "--to", "c@example.com"),
        *("--cc", "d@example.com", "--bcc", "e@example.com"),
        *("--from", "me@acme.test", "--reply-to", "help@acme.test"),
        *("--locale", "de", "--fixture", "vip", "--attach", str(folder / "terms.pdf")),
        *("--header", "X-Link: https://acme.test", "--unsubscribe", "https://acme.test/u"),
    )
    assert result.exit_code == 0, result.output
    (received,) = server.messages
    assert received.recipients == [f"{letter}@example.com" for letter in "abcde"]
    expected = {
        "Subject": "[Test] Hallo Grace",
        "From": "me@acme.test",
        "Cc": "d@example.com",
        "Reply-To": "help@acme.test",
        "X-Link": "https://acme.test",
        "List-Unsubscribe": "<https://acme.test/u>",
    }
    assert {name: received.parsed[name] for name in expected} == expected
    assert [part.get_filename() for part in received.parsed.iter_attachments()] == ["terms.pdf"]


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ((), "Missing option '--to'"),
        (("--to", ""), "Invalid value for '--to'"),
        (("--to", "ada"), "'ada' is not a valid address"),
        (("--to", ",".join(f"{letter}@example.com" for letter in "abcdef")), "at most 5"),
        ((*TO_ADA, "--from", "me"), "Invalid value for '--from'"),
        ((*TO_ADA, "--header", "X-Tag"), "Name: value"),
        ((*TO_ADA, "--header", "Bcc: eve@example.com"), "cannot be a custom header"),
        ((*TO_ADA, "--unsubscribe", "http://acme.test"), "https://"),
        ((*TO_ADA, "--smtp", "smtp://user:hunter2"), "should look like"),
    ],
)
def test_wrong_usage_exits_with_2_and_sends_nothing(folder, server, options, reason):
    result = send(folder, *options)
    assert (result.exit_code, server.connections) == (2, 0)
    assert reason in result.stderr
    assert "hunter2" not in result.output


@pytest.mark.parametrize(
    ("template", "reason"),
    [("<p>{{ missing }}</p>", "welcome.html:1"), ("---\nfrom: nobody\n---\nHi", "'nobody'")],
)
def test_a_broken_email_exits_with_1_and_sends_nothing(folder, server, template, reason):
    (folder / "welcome.html").write_text(template)
    result = send(folder, *TO_ADA)
    assert (result.exit_code, server.connections) == (1, 0)
    assert reason in result.stderr


def test_one_refused_recipient_is_a_failure_that_names_who_did_get_it(folder, server):
    server.next("RCPT", None, "550 5.1.1 No such user")
    result = send(folder, *TO_ADA, "--cc", "bob@example.com")
    assert result.exit_code == 1
    assert "Sent welcome to ada@example.com through" in result.stdout
    assert "refused bob@example.com (550 5.1.1 No such user)" in result.stderr


def test_the_server_can_come_from_the_environment_and_its_password_is_not_shown(folder):
    with smtp_server(login=("ada", "hunter2")) as other:
        url = other.url.replace("//", "//ada:hunter2@")
        result = send(folder, *TO_ADA, env={"MAILSTUDIO_TEST_SMTP": url})
    assert (result.exit_code, len(other.messages)) == (0, 1)
    assert "hunter2" not in result.output


def test_without_mailpit_it_says_how_to_start_it(folder, monkeypatch):
    with servers.closed_port() as port:
        monkeypatch.setattr(testsend, "MAILPIT_SMTP", f"smtp://127.0.0.1:{port}?timeout=5")
        result = send(folder, *TO_ADA)
    assert result.exit_code == 1
    assert "axllent/mailpit" in result.stderr


def test_the_printed_link_is_to_the_message_in_mailpit(folder):
    with servers.mailpit() as mailpit:
        result = send(folder, *TO_ADA, "--smtp", mailpit.url, "--mailpit-url", mailpit.web_url)
        assert result.exit_code == 0, result.output
        stored = mailpit.api("message/latest")
    assert result.stdout.endswith(f"{mailpit.web_url}/view/{stored['ID']}\n")
    assert stored["Subject"] == "[Test] Hi Ada"


def test_the_links_that_a_worker_would_make_say_that_they_are_tests(folder, server):
    (folder / "welcome.html").write_text(
        '---\nsubject: Hi\n---\n<a href="{{ view_in_browser_url }}">Web</a>'
        '<a href="{{ unsubscribe_url }}">Leave</a>'
    )
    result = CliRunner().invoke(main, ["send", str(folder), "welcome", *TO_ADA])
    assert result.exit_code == 0, result.output
    message = server.messages[0].parsed
    assert message.get_body(["html"]).get_content().count("/this-is-a-test/") == 2
    assert "/this-is-a-test/" in message["List-Unsubscribe"]
