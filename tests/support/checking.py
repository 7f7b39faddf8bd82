"""Small folders to check, written as mappings."""

import json

from studio.check import Checker
from tests.support.folders import in_memory


def page(body, *, head="", subject="Hello there", root='lang="{{ locale }}" dir="{{ dir }}"'):
    """A template with nothing wrong in it but what is given. `body` starts on line 5."""
    html = f"<html {root}><head>{head}</head><body>\n{body}\n</body></html>"
    return f"---\nsubject: {subject}\n---\n{html}"


def mjml(content):
    """`content` stands in a column, and starts on line 5."""
    return (
        '---\nsubject: Hello\n---\n<mjml lang="en"><mj-body><mj-section><mj-column>\n'
        f"{content}\n</mj-column></mj-section></mj-body></mjml>"
    )


def email(body, context=None, **options):
    """The files of the email `a`."""
    return {"a.html": page(body, **options), "a.json": json.dumps(context or {})}


def mjml_email(content):
    return {"a.mjml": mjml(content), "a.json": "{}"}


def catalogue(*entries):
    header = 'msgid ""\nmsgstr "Plural-Forms: nplurals=2; plural=(n != 1);\\n"\n'
    return "\n".join((header, *(f"{entry}\n" for entry in entries)))


def checker_of(files, **options):
    return Checker(in_memory(files, **options))


def check(files, **options):
    return list(checker_of(files, **options).check_folder().findings)


def rules_of(files, **options):
    return [finding.rule for finding in check(files, **options)]


def only(files, **options):
    [finding] = check(files, **options)
    return finding
