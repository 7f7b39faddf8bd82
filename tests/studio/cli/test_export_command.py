"""`export --against-queue`."""

import time
from datetime import timedelta

import pytest
from click.testing import CliRunner

from studio.cli import main
from studio.worker import MailQueue, State, generate_key
from tests.support.stores import BULLMQ, Stores

ADA = {"user": {"name": "Ada Secret"}, "plan": "basic"}


class Release:
    def __init__(self, folder, url):
        self.url, self.queue = url, MailQueue(url)
        self.emails, self.bundle = folder / "emails", folder / "mail.bundle"
        self.emails.mkdir()
        self.write("{{ user.name }}")
        assert self.run("-o", self.bundle).exit_code == 0
        self.live = self.bundle.read_bytes()

    def write(self, body, subject="Hi"):
        (self.emails / "hi.html").write_text(f"---\nsubject: {subject}\n---\n<p>{body}</p>")

    def enqueue(self, context=ADA, template="hi", **fields):
        return self.queue.enqueue(template, context, to="ada@example.com", **fields).id

    def run(self, *options):
        result = CliRunner().invoke(main, ["export", str(self.emails), *map(str, options)])
        assert "Secret" not in result.output and "ada@" not in result.output
        return result

    def export(self):
        return self.run("-o", self.bundle, "--against-queue", self.url)


@pytest.fixture
def release(request, tmp_path, monkeypatch):
    monkeypatch.setenv("MAILSTUDIO_KEYS", generate_key())
    with Stores() as stores:
        kind = getattr(request, "param", "sqlite")
        url = f"sqlite:///{tmp_path}/mail.db" if kind == "sqlite" else stores.empty(kind)
        release = Release(tmp_path, url)
        with release.queue:
            yield release


@pytest.mark.parametrize("release", ["sqlite", *BULLMQ], indirect=True)
def test_a_renamed_value_stops_the_export_and_changes_no_job(release):
    job_id = release.enqueue()
    release.enqueue(send_at=timedelta(days=3), queue="later", tenant="acme")
    release.queue.pause(tenant="acme")
    before = list(release.queue.driver.records(State.WAITING))
    release.write("{{ user.first_name }}")
    result = release.export()
    assert result.exit_code == 1
    assert f"hi: 2 jobs, such as {job_id}, would fail" in result.output
    assert "(user.first_name) at hi.html:4  BREAKING" in result.output
    assert release.bundle.read_bytes() == release.live
    assert list(release.queue.driver.records(State.WAITING)) == before


def test_one_rare_value_among_many_is_found(release):
    jobs = [{"template": "hi", "context": ADA, "to": "ada@example.com"}] * 300
    release.queue.enqueue_many(jobs)
    release.write("{% if plan == 'pro' %}{{ seats }}{% endif %}")
    assert "Rendered 300 queued jobs" in release.run("--against-queue", release.url).output
    release.enqueue(ADA | {"plan": "pro"})
    assert "hi: 1 job," in release.export().output
    assert release.bundle.read_bytes() == release.live


def test_a_job_that_fails_already_or_has_expired_stops_nothing(release):
    release.enqueue({})
    release.enqueue(template="unknown")
    release.enqueue({"user": {"name": "x"}}, expires_at=timedelta(seconds=0.05))
    time.sleep(0.05)
    release.write("{{ user.name }} {{ plan }}")
    assert "name the live bundle" in release.run("--against-queue", release.url).output
    result = release.export()
    assert (result.exit_code, result.output.count(f"(as with {release.bundle})")) == (0, 2)
    assert release.bundle.read_bytes() != release.live


def test_a_job_has_what_the_worker_would_supply(release):
    release.enqueue(digest="daily", unsubscribe=True, queue="news")
    release.write("{{ digest[0].plan }} <a href='{{ unsubscribe_url }}'>Leave</a>")
    assert release.run("--against-queue", release.url).exit_code == 0
    release.enqueue(digest="daily")
    assert "(unsubscribe_url)" in release.export().output


def test_a_removed_email_or_subject_stops_the_export(release):
    release.enqueue()
    (release.emails / "hi.html").write_text("<p>Hi</p>")
    assert "invalid_message" in release.export().output
    (release.emails / "hi.html").rename(release.emails / "other.html")
    assert "template_not_found" in release.export().output
    assert release.bundle.read_bytes() == release.live


def test_jobs_that_cannot_be_opened_are_not_passed(release, monkeypatch):
    release.enqueue()
    monkeypatch.delenv("MAILSTUDIO_KEYS")
    result = release.export()
    assert result.exit_code == 1 and "the workers' MAILSTUDIO_KEYS" in result.output


@pytest.mark.parametrize("url", ["sqlite:///{}/missing.db", ""])
def test_a_queue_that_is_not_there_is_not_taken_for_an_empty_one(release, tmp_path, url):
    assert release.run("-o", tmp_path / "new", "--against-queue", url.format(tmp_path)).exit_code
    assert not (tmp_path / "missing.db").exists() and not (tmp_path / "new").exists()


def test_a_nested_value_that_moves_to_the_top_is_a_new_need(release):
    release.write("{{ user.name }}{% if plan %}{{ plan }}{% endif %}")
    release.run("-o", release.bundle)
    release.write("{% if plan %}{{ name }}{% endif %}")
    assert "now requires name" in release.run("--against", release.bundle).output


@pytest.mark.parametrize(
    ("text", "is_refused"),
    [
        ("{{#> Frame}}Bye{{/Frame}}", True),
        ("---\nsubject: Bye\n---\n{{!-- a }} b --}}\n{{~#> Frame a=1}}Bye{{/Frame~}}\n", True),
        ('{{#*inline "x"}}{{a}}{{/inline}}{{#> Frame}}Bye{{/Frame}}', True),
        ("{{#> page}}Bye{{/page}}", True),
        ("Bye, {{#> Frame}}the team{{/Frame}}", False),
        ("{{words}}{{#> Frame}}the team{{/Frame}}", False),
    ],
)
def test_a_missing_layout_stops_the_export_and_a_failover_block_does_not(release, text, is_refused):
    (release.emails / "bye.hbs").write_text(text)
    (release.emails / "_page.hbs").write_text("<p>{{#> Frame}}{{> @partial-block}}{{/Frame}}</p>")
    result = release.run("-o", release.bundle)
    assert "the partial Frame (" in result.output
    assert (result.exit_code, release.bundle.read_bytes() == release.live) == (is_refused,) * 2


CALL = "{% from '_m.html' import card %}{{ card(user) }}"


@pytest.mark.parametrize(
    ("before", "after", "need"),
    [
        ("{{ u.name }}", "{{ u.first_name }}", "u.first_name at _m.html:1"),
        ("{% if u.nick %}{{ u.nick }}{% endif %}", "{{ u.nick }}", "u.nick"),
        (
            "{% if u.vip %}a{% endif %}",
            "{% if u.vip %}a{% else %}{{ u.plan }}{% endif %}",
            "u.plan",
        ),
        (
            "{% for i in u.lines %}{{ i.price }}{% endfor %}",
            "{% for i in u.lines %}{{ i.cost }}{% endfor %}",
            "i.cost",
        ),
        ("{{ u.name }}", "{{ u.name }}{% if u.is_gift %}{{ u.note }}{% endif %}", None),
        ("{{ u.name }}", "{{ u.name }}{{ u.title|default('') }}", None),
    ],
)
def test_values_are_followed_through_a_macros_arguments(release, before, after, need):
    release.write(CALL)
    for body, options in (before, ["-o"]), (after, ["--against"]):
        (release.emails / "_m.html").write_text("{% macro card(u) %}" + body + "{% endmacro %}")
        result = release.run(*options, release.bundle)
    assert result.exit_code == bool(need), result.output
    assert f"now requires {need}" in result.output if need else "requires" not in result.output


def test_a_value_that_moves_out_of_a_macro_is_no_new_need(release):
    (release.emails / "_m.html").write_text("{% macro card(u) %}{{ u.name }}{% endmacro %}")
    release.write(CALL)
    release.run("-o", release.bundle)
    release.write("{{ user.name }}")
    result = release.run("--against", release.bundle)
    assert result.exit_code == 0, result.output


@pytest.mark.parametrize(
    "before",
    [
        "{% if vip %}{{ code }}{% endif %}",
        "{% if vip %}a{% else %}{{ code }}{% endif %}",
        "{% if coupon %}{{ coupon.name }}{{ code }}{% endif %}",
        "{% for line in lines %}{{ line.name }}{{ code }}{% endfor %}",
    ],
)
def test_a_value_that_moves_out_of_a_branch_or_a_loop_is_a_new_need(release, before):
    release.write(before)
    release.run("-o", release.bundle)
    release.write("{{ code }}")
    result = release.run("--against", release.bundle)
    assert (result.exit_code, "now requires code" in result.output) == (1, True)


def test_a_loop_that_moves_out_of_a_macro_is_no_new_need(release):
    loop = "{% for line in user.lines %}{{ line.price }}{% endfor %}"
    (release.emails / "_m.html").write_text("{% macro card(user) %}" + loop + "{% endmacro %}")
    release.write(CALL)
    release.run("-o", release.bundle)
    release.write(loop)
    result = release.run("--against", release.bundle)
    assert result.exit_code == 0, result.output
