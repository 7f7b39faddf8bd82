"""Run beside the application: sign up and reset a password, with the links in Mailpit."""

import json
import os
import re
from unittest.mock import patch

from app import app, datastore
from selectolax.lexbor import LexborHTMLParser

from tests.studio.contrib.applications import fetch


def words_and_links(html):
    page = LexborHTMLParser(html)
    return page.text().split(), [link.attributes["href"] for link in page.css("a")]


def delivered(address, word):
    result = app.test_cli_runner().invoke(args=["mailstudio", "worker", "--burst"])
    assert result.exit_code == 0, result.output
    received = json.loads(fetch(os.environ["MAILPIT"] + "/api/v1/message/latest"))
    _, subject, _, _, text, html = send_mail.call_args.args
    assert (received["Subject"], received["To"][0]["Address"]) == (subject, address)
    assert received["Text"].split() == text.split()
    assert words_and_links(received["HTML"]) == words_and_links(html)
    assert word in received["Text"], received["Text"]
    return re.search(r"http://localhost(\S+)|$", received["Text"])[1]


util = app.extensions["security"].mail_util
with patch.object(util, "send_mail", wraps=util.send_mail) as send_mail:
    for language, hello, link in (
        ("en", "Welcome", "This link"),
        ("de", "Willkommen", "Dieser Link"),
    ):
        client, address = app.test_client(), f"o'{language}@example.com"
        client.environ_base["HTTP_ACCEPT_LANGUAGE"] = language
        secret = {"password": "first-secret", "password_confirm": "first-secret"}
        client.post("/register", data={"email": address, **secret})
        client.get(delivered(address, hello))

        client.post("/reset", data={"email": address})
        client.post(delivered(address, link), data=dict.fromkeys(secret, "second-secret"))
        delivered(address, "password")  # Flask-Security has no German for this one.
        with app.app_context():
            user = datastore.find_user(email=address)
            assert user.confirmed_at
            assert user.verify_and_update_password("second-secret")
