"""Faults planted at known lines, among lines that look like them, are each found at their own."""

import json
import os
import random
import re
from dataclasses import dataclass

import pytest

from tests.support.checking import catalogue, check

SEEDS = range(int(os.environ.get("MAILSTUDIO_SEEDS", "4")))


@dataclass(frozen=True)
class Language:
    suffix: str
    when: tuple[str, str]
    each: tuple[str, str]
    include: str
    comment: str
    translate: str
    #: A button that is written elsewhere and given a link, and that other place's text.
    call: str | None = None
    button: str = '<a\n href="{{ to }}">Go</a>'
    value: str = "{{ @ }}"


_IF, _FOR = ("{% if @ %}", "{% endif %}"), ("{% for x in list %}", "{% endfor %}")
LANGUAGES = {
    "jinja": Language(
        "j2", ("{%- if @ -%}", "{% endif %}"), _FOR, '{% include "@" %}', "{# @ #}",
        '{{ _("@") }}', '{% from "_button.j2" import button %}{{ button("@") }}',
        '{% macro button(to) %}\n<a\n href="{{ to }}">Go</a>\n{% endmacro %}',
    ),
    "django": Language(
        "dtl", _IF, _FOR, '{% include "@" %}', "{# @ #}", '{% load i18n %}{% translate "@" %}',
        '{% include "_button.dtl" with to="@" %}',
    ),
    "liquid": Language(
        "liquid", _IF, _FOR, '{% include "@" %}', "{% comment %}@{% endcomment %}",
        '{{ "@" | t }}', '{% assign link = "@" %}{% render "_button.liquid", to: link %}',
    ),
    "handlebars": Language(
        "hbs", ("{{#if @}}", "{{/if}}"), ("{{#each @root.list}}", "{{/each}}"), "{{> @}}",
        "{{!-- @ --}}", '{{t "@"}}', '{{> _button.hbs to="@"}}', value="{{ @root.@ }}",
    ),
    "mustache": Language(
        "mustache", ("{{#@}}", "{{/@}}"), ("{{#list}}", "{{/list}}"), "{{> @}}", "{{! @ }}",
        "{{#t}}@{{/t}}",
    ),
}  # fmt: skip
#: Each body's suffix, with what stands around its content.
BODIES = {
    "html": ("", "", ""),
    "mjml": (".mjml", "<mj-section><mj-column>\n<mj-text>", "</mj-text></mj-column></mj-section>"),
    "markdown": (".md", "# Hello\n", ""),
}
GOOD, IMAGE = "https://example.com/a", '<img src="https://example.com/a.png"'


class Planter:
    """Writes the files of one email, and keeps the place of each fault that it puts in them."""

    def __init__(self, language, seed, lacking):
        self.language, self.random, self.lacking = language, random.Random(seed), lacking
        self.files, self.planted, self.entries = {}, set(), []
        self.context = {"yes": True, "list": [1, 2], "good": GOOD}

    def write(self, file, *lines):
        self.files[file] = self.files.get(file, "") + "".join(f"{line}\n" for line in lines)

    def plant(self, rule, file, text, down=0):
        self.planted.add((rule, file, self.files[file].count("\n") + 1 + down))
        self.write(file, text)

    def value(self, name):
        return name.join(self.language.value.rsplit("@", 1))

    def fill(self, file, depth=0):
        self.write(file, *[""] * self.random.randrange(2))
        for _ in range(self.random.randint(4, 8) if depth < 2 else 2):
            kinds = [self.decoy, self.fault, self.fault, *[self.nested] * (depth < 2)]
            self.random.choice(kinds)(file, depth)
            self.write(file, *[""] * (".md." in file))

    def decoy(self, file, depth):
        lines = (
            f'<p><a href="{self.value("good")}">Go</a></p>',
            f'<p>{IMAGE} alt=""></p>',
            self.language.comment.replace("@", f'<p>{IMAGE}></p> <a href="#">Go</a>'),
        )
        self.write(file, self.random.choice(lines))

    def nested(self, file, depth):
        language = self.language
        if self.random.random() < 0.4 and ".md." not in file:
            partial = f"_p{len(self.files)}.{language.suffix}"
            self.write(file, language.include.replace("@", partial))
            self.write(partial, "<hr>")
            self.fill(partial, depth + 1)
        else:
            opening, closing = self.random.choice((language.when, language.each))
            yes = "@root.yes" if language.suffix == "hbs" else "yes"
            self.write(file, "<br>", re.sub("@(?!root)", yes, opening))
            self.fill(file, depth + 1)
            self.write(file, "<br>", closing.replace("@", yes), "")

    def fault(self, file, depth):
        language, name = self.language, f"n{len(self.planted)}"
        match self.random.randrange(10):
            case 0:
                self.plant("missing-alt", file, f"<p>{IMAGE}></p>")
            case 1:
                self.plant("empty-url", file, '<p><a class="x"\n  href="#">Go</a></p>', down=1)
            case 2:
                self.context[name] = f"http://localhost/{name}"
                self.plant("localhost-url", file, f'<p><a href="{self.value(name)}">Go</a></p>')
            case 3:
                self.plant("leftover-tag", file, "<p>Dear\n[[FirstName]]</p>", down=1)
            case 4:
                self.plant("unsupported-css", file, '<p style="display:grid">x</p>')
            case 5 if language.call:
                self.files[f"_button.{language.suffix}"] = language.button
                self.plant("relative-url", file, f"<p>{language.call.replace('@', '/' + name)}</p>")
            case 6:
                self.write(file, f"<p>{language.translate.replace('@', name)}</p>")
                self.entries.append(f'msgid "{name}"\nmsgstr "<a href=\\"/{name}\\">x</a>"')
                self.planted.add(("relative-url", "_locales/de.po", 2 + 3 * len(self.entries)))
            case 7 if self.lacking and depth:
                self.decoy(file, depth)
            case 7 if self.lacking:
                self.plant("missing-variable", file, f"<p>{self.value(name)}</p>")
            case 7:
                opening, closing = (tag.replace("@", name) for tag in language.when)
                self.plant("never-shown", file, f"{opening}\n<p>{IMAGE}></p>\n{closing}")
            case 8 if ".md." in file:
                self.plant("relative-url", file, f"\nWords,\n**a [link](/{name})** too.", down=2)
            case _:
                self.plant("relative-url", file, f'<p><a href="/{name}">Go</a></p>')

    def email(self, body):
        suffix = self.language.suffix
        markup, before, after = BODIES[body]
        file, layout = f"a{markup}.{suffix}", f"_layout.{suffix}"
        self.write(file, "---", f"layout: {layout}", "subject: '1'", "---", before)
        self.write(file, self.language.translate.replace("@", "Hi"), "")
        self.entries.append('msgid "Hi"\nmsgstr "Hallo"')
        self.fill(file)
        self.write(file, after)
        content = "{{{content}}}" if suffix in ("hbs", "mustache") else "{{ content }}"
        if body == "mjml":
            self.write(layout, '<mjml lang="{{ locale }}"><mj-body>', content, "<mj-section>")
            self.write(layout, "<mj-column>", '<mj-include path="_part.mjml" />', "</mj-column>")
            self.write(layout, "</mj-section></mj-body></mjml>")
            self.write("_part.mjml", "<mj-text>x</mj-text>", *[""] * self.random.randrange(3))
            self.plant("mjml-attribute", "_part.mjml", '<mj-text padding="10">x</mj-text>')
            self.plant("relative-url", "_part.mjml", '<mj-button href="/b">x</mj-button>')
        else:
            self.write(layout, '<html lang="{{ locale }}"><body>', content)
            self.fill(layout)
            self.write(layout, "</body></html>")
        extras = {"a.json": json.dumps(self.context), "_locales/de.po": catalogue(*self.entries)}
        return self.files | extras


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("body", BODIES)
@pytest.mark.parametrize("engine", LANGUAGES)
def test_each_finding_names_the_line_of_its_fault(engine, body, seed):
    planter = Planter(LANGUAGES[engine], f"{engine}{body}{seed}", lacking=seed % 2)
    findings = check(planter.email(body))
    found = {(f.rule, f.file, line) for f in findings for line in (f.line, *f.other_lines)}
    assert found == planter.planted
