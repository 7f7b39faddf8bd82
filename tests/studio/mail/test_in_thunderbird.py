"""A real mail client as a witness: what Thunderbird shows of our messages.

It runs offline and without a screen, and is asked through Marionette, its remote control.
"""

import io
import json
import socket
from contextlib import contextmanager

import pytest
from PIL import Image

from studio.mail import Address, Attachment, Message, build_mime
from tests.support import needs
from tests.support.folders import in_memory, write_files
from tests.support.servers import Server, free_ports, wait_for

pytestmark = pytest.mark.slow

PREFERENCES = {
    "mail.provider.suppress_dialog_on_startup": True,
    "mail.shell.checkDefaultClient": False,
    "mailnews.start_page.enabled": False,
    "network.dns.disabled": True,
    "network.manage-offline-status": False,
    "offline.startup_state": 3,
}
OPEN = """
const { MailUtils } = ChromeUtils.importESModule("resource:///modules/MailUtils.sys.mjs");
const file = Cc["@mozilla.org/file/local;1"].createInstance(Ci.nsIFile);
file.initWithPath(arguments[0]);
MailUtils.openEMLFile(window, file, Services.io.newFileURI(file));
"""
READ = """
const views = [...Services.wm.getEnumerator("mail:messageWindow")].map(
  (each) => each.document.getElementById("messageBrowser")?.contentWindow,
);
const view = views.find((each) => each?.gMessageURI?.includes(arguments[0]));
const body = view?.document.getElementById("messagepane")?.contentDocument;
if (!view?.msgLoaded || body?.readyState !== "complete") return null;
const texts = (selector) =>
  [...view.document.querySelectorAll(selector)].map((each) => each.textContent);
const people = (box) => texts(`#expanded${box}Box .recipient-single-line`);
return {
  subject: texts("#expandedsubjectBox > span:last-of-type").join(),
  sender: people("from"),
  to: people("to"),
  words: body.body.querySelector("h1").textContent,
  images: [...body.body.querySelectorAll("img[alt=Logo]")].map((each) => each.naturalWidth),
  attachments: view.currentAttachments.map((each) => each.name),
};
"""
#: A subject, a name and a file's name.
CASES = [
    ("Your order, 50% off?", "Lovelace, Ada", "invoice 7.pdf"),
    ("Grüße aus Köln — " + "schön " * 20 + "🌿", 'Zoë "Z" Müller', "Übersicht für März; 2030.pdf"),
    ("ご注文ありがとうございます" * 4, "山田 太郎", "請求書" * 15 + ".pdf"),
    ("مرحبا بك =?utf-8?q?x?= في المتجر", "ليلى", "فاتورة.pdf"),
]


@contextmanager
def thunderbird(folder):
    """Gives a function that runs a script in its main window."""
    (port,) = free_ports(1)
    preferences = {**PREFERENCES, "marionette.port": port, "mail.openMessageBehavior": 0}
    lines = (f"user_pref({json.dumps(key)}, {json.dumps(to)});" for key, to in preferences.items())
    write_files(folder, {"user.js": "\n".join(lines)})
    command = [needs.program("thunderbird"), "--headless", "--offline", "--no-remote"]
    command += ["--marionette", "--remote-allow-system-access", "--profile", folder]

    def probe():
        socket.create_connection(("127.0.0.1", port)).close()
        return True

    with (
        Server(command, port=port, url="", folder=folder, probe=probe),
        socket.create_connection(("127.0.0.1", port), timeout=120) as connection,
        connection.makefile("rb") as replies,
    ):

        def receive():
            return json.loads(
                replies.read(int(b"".join(iter(lambda: replies.read(1) or b":", b":"))))
            )

        def ask(name, **parameters):
            request = json.dumps([0, 1, name, parameters]).encode()
            connection.sendall(b"%d:%s" % (len(request), request))
            *_, error, result = receive()
            assert not error, error
            return result

        receive()
        ask("WebDriver:NewSession")
        ask("Marionette:SetContext", value="chrome")
        yield lambda script, *args: ask("WebDriver:ExecuteScript", script=script, args=args)[
            "value"
        ]


def test_thunderbird_shows_the_subject_names_images_and_attachments(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    Image.new("RGB", (37, 9)).save(logo := io.BytesIO(), "PNG")
    template = '---\nsubject: "{{ s }}"\n---\n<h1>{{ s }}</h1><img src="grün.png" alt="Logo">'
    renderer = in_memory({"a.html": template, "grün.png": logo.getvalue()})
    with thunderbird(tmp_path) as run:
        for number, (subject, name, file) in enumerate(CASES):
            message = Message.compose(
                renderer.render("a", {"s": subject}),
                sender=Address(name=name, email="shop@example.com"),
                to=[Address(name=name, email="ada@example.com"), "bo@example.com"],
                attachments=[Attachment(file, b"%PDF-1.4")],
            )
            (path := tmp_path / f"{number}.eml").write_bytes(build_mime(message))
            run(OPEN, str(path))
            wait_for(lambda path=path: run(READ, path.name))
            assert run(READ, path.name) == {
                "subject": subject,
                "sender": [f"{name} <shop@example.com>"],
                "to": [f"{name} <ada@example.com>", "bo@example.com"],
                "words": subject,
                "images": [37],
                "attachments": [file],
            }
