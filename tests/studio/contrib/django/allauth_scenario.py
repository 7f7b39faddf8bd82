"""Run in the project: sign up and reset a password, with the links that Mailpit received."""

import json
import os
import re
from unittest.mock import patch

from allauth.account.adapter import DefaultAccountAdapter
from allauth.account.models import EmailAddress
from django.contrib.auth.models import User
from django.core.management import call_command
from django.test import Client

from studio.contrib.django import render_email
from tests.studio.contrib.applications import fetch

made = []
render_mail = DefaultAccountAdapter.render_mail


def render_both(adapter, name, email, context):
    made.append(
        (message := render_mail(adapter, name, email, context), render_email(name, context))
    )
    return message


def delivered_link(address, word):
    call_command("mailstudio", "worker", "--burst")
    received = json.loads(fetch(os.environ["MAILPIT"] + "/api/v1/message/latest"))
    theirs, ours = made.pop()
    assert [one["Address"] for one in received["To"]] == [address]
    assert received["Subject"] == theirs.subject == f"[testserver] {ours.subject}"
    assert received["Text"].split() == theirs.body.split() == ours.text.split()
    assert word in received["Text"], received["Text"]
    return re.search(r"http://testserver(\S+)", received["Text"])[1]


with patch.object(DefaultAccountAdapter, "render_mail", render_both):
    for language, word in (("en", "Hello from"), ("de", "Hallo von")):
        client, address = Client(headers={"Accept-Language": language}), f"{language}@shop.test"
        form = {"email": address, "username": f"a+{language}", "password1": "first-secret"}
        client.post("/accounts/signup/", form)
        client.post(delivered_link(address, word))
        assert EmailAddress.objects.get(email=address).verified

        client.post("/accounts/password/reset/", {"email": address})
        page = client.get(delivered_link(address, word)).url
        client.post(page, {"password1": "second-secret", "password2": "second-secret"})
        assert User.objects.get(email=address).check_password("second-secret")
