"""`Mail` against Flask's own rendering, in this process."""

from datetime import date
from types import SimpleNamespace

import flask_mail
import jinja2
import pytest
from babel.messages.mofile import write_mo
from flask import Blueprint, Flask, render_template, request
from flask_babel import Babel, lazy_gettext

from renderers import RenderedEmail, TemplateRenderError
from renderers.inspection import read_gettext
from studio.contrib.flask import Mail
from studio.mail import SmtpConnection
from studio.worker import MailQueue
from tests.studio.contrib.applications import from_docs
from tests.support.folders import write_files
from tests.support.servers import wait_for
from tests.support.smtp import smtp_server

GERMAN = 'msgid "Paid %(n)s"\nmsgstr "Bezahlt %(n)s"\n\nmsgid "Thanks"\nmsgstr "Danke"\n'
FILES = {
    "templates/email/base.txt": "{% block body %}{% endblock %} {{ config.SHOP }} {{ year }}",
    "shop/email/base.txt": "hidden by the application's",
    "shop/email/paid.txt": """{% extends "email/base.txt" %}{% block body %}
    {% if order.id is big %}
    {{ _("Paid %(n)s", n=order.id|money) }} {{ money() }} {{ order.day|dateformat }}
    {% endif %}
    {{ url_for("order", id=order.id) }} {{ order.id|signed }}
{% endblock %}""",
}
ORDER = SimpleNamespace(id=7, day=date(2030, 1, 31), email="ada@shop.test")


@pytest.fixture
def app(tmp_path, monkeypatch):
    monkeypatch.chdir(
        write_files(tmp_path, FILES | {"translations/de/LC_MESSAGES/messages.po": GERMAN})
    )
    with (tmp_path / "translations/de/LC_MESSAGES/messages.mo").open("wb") as compiled:
        write_mo(compiled, read_gettext(GERMAN, "de"))
    app = Flask("shop", root_path=tmp_path)
    app.config |= {"SHOP": "A&B", "MAIL_DEFAULT_SENDER": ("Shöp, Inc.", "hello@shop.test")}
    app.jinja_options = {"trim_blocks": True, "lstrip_blocks": True}
    Babel(app, locale_selector=lambda: request.args.get("lang"))
    exec(from_docs("flask.md")["app.py"], {"app": app})

    # All this comes after `Mail(app)`, as it does in a factory.
    app.register_blueprint(Blueprint("shop", "shop", template_folder="shop", root_path=tmp_path))
    app.add_url_rule("/orders/<id>", "order")
    app.add_template_filter("${}".format, "money")
    app.add_template_filter(jinja2.pass_context(lambda names, n: f"{n}/{names['year']}"), "signed")
    app.add_template_global(lambda: "EUR", "money")
    app.add_template_test(lambda number: number > 5, "big")
    app.context_processor(lambda: {"year": 2030})
    return app


@pytest.mark.parametrize(("language", "words"), [("en", "Paid $7"), ("de", "Bezahlt $7")])
def test_an_email_is_what_flask_renders_with_absolute_links(app, language, words):
    with app.test_request_context(f"https://shop.test/?lang={language}"):
        ours = Mail().render("email/paid", {"order": ORDER})
        theirs = render_template("email/paid.txt", order=ORDER)
    assert ours.text == theirs.replace("/orders", "https://shop.test/orders")
    assert words in ours.text
    assert ours.locale == language


def test_outside_a_request_links_need_the_servers_name(app):
    with app.app_context(), pytest.raises(TemplateRenderError, match=r"paid\.txt:5"):
        Mail().render("email/paid", {"order": ORDER})
    app.config["SERVER_NAME"] = "shop.test"
    text = Mail(app).render("email/paid", {"order": ORDER}, "de").text
    assert "31.01.2030" in text
    assert "http://shop.test/orders/7" in text


def test_the_quick_start_queues_an_email(app):
    mail = Mail()
    with app.test_request_context("/?lang=de"):
        exec(from_docs("flask.md")["views.py"], {"mail": mail, "order": ORDER})
        mail.send("email/paid", {"order": ORDER}, to="b@x.test", subject=lazy_gettext("Thanks"))
        first, second = mail.queue.drain("templates")
        mail.queue.close()
    assert {first.subject, second.subject} == {"Thank you", "Danke"}
    assert (first.sender.name, first.sender.email) == ("Shöp, Inc.", "hello@shop.test")
    assert "Bezahlt" in first.text


def test_lazy_fields_follow_the_emails_locale(app):
    app.config["SERVER_NAME"] = "shop.test"
    mail, thanks = Mail(app), lazy_gettext("Thanks")
    fields = {"to": (thanks, "b@x.test"), "subject": thanks, "headers": {"X-Topic": thanks}}
    mail.send("email/paid", {"order": ORDER}, locale="de", **fields)
    with mail.queue as queue:
        [message] = queue.drain()
    assert {message.subject, message.to[0].name, message.headers["X-Topic"]} == {"Danke"}


@pytest.mark.parametrize(
    "address",
    [
        "a@x.test",
        "a@x.test (Ada)",
        "Zoë <z@bücher.test>",
        '"Müller, Zoë" <z@x.test>',
        ("Müller, Zoë", "z@x.test"),
        ("eve@x.test", "a@x.test"),
        ("", "a@x.test"),
    ],
)
def test_an_address_arrives_as_flask_mail_delivers_it(app, address):
    lists = {"cc": [address], "bcc": [address], "sender": ("Zoë", "shop@x.test")}
    with smtp_server() as server, app.app_context(), Mail().queue as queue:
        app.config |= {"MAIL_SERVER": "127.0.0.1", "MAIL_PORT": server.port}
        flask_mail.Mail(app).send(flask_mail.Message("Hi", [address], "x", **lists))
        Mail().enqueue(RenderedEmail("Hi", None, "x"), to=[address], **lists)
        with SmtpConnection(server.url) as connection:
            connection.send(*queue.drain())
    theirs, ours = (
        (each.sender, {*each.recipients}, [each.parsed[h].addresses for h in ("From", "To", "Cc")])
        for each in server.messages
    )
    assert ours == theirs


def test_jobs_left_in_the_fallback_are_forwarded_when_the_application_starts(app, tmp_path):
    spool, url = (f"sqlite:///{tmp_path}/{name}.db" for name in ("spool", "store"))
    with MailQueue(spool) as left:
        left.enqueue(content=RenderedEmail("Hi", None, "x"), to="a@x.test")
    app.config |= {"MAILSTUDIO_QUEUE": url, "MAILSTUDIO_FALLBACK": spool}
    Mail(app)
    with MailQueue(url) as queue:
        wait_for(lambda: queue.stats().get("default", {}).get("waiting"))


def test_a_wrong_setting_is_named(app):
    app.config["MAILSTUDIO_QEUE"] = "x"
    result = app.test_cli_runner().invoke(args=["mailstudio", "list"])
    assert "there is no setting 'QEUE'. Did you mean 'QUEUE'" in result.output


def test_a_draft_shows_though_the_applications_filters_need_its_models(app, tmp_path):
    @app.template_global()
    def greeting(user):
        return user.first_name

    app.add_template_filter(lambda user: user.get_name(), "display")
    write_files(tmp_path, {"templates/email/hi.txt": "{{ greeting(user) }} {{ user|display }}"})
    result = app.test_cli_runner().invoke(args=["mailstudio", "render", "email/hi"])
    assert "⟦greeting User⟧ ⟦display User⟧" in result.output
    assert "Python fixture" in result.output
