"""The short pages that a recipient reads, each in the best language that there are words for."""

import os
import tomllib
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

import jinja2
from flask import request

from renderers import TemplateError
from renderers.locales import direction, fallbacks, normalize
from studio.worker.features.links import Link

#: By locale and then by name, or the TOML file that has them so.
Words = Mapping[str, Mapping[str, str]] | str | os.PathLike[str]

_HERE = Path(__file__).parent


class Notices:
    """`words` add to the built-in ones, and `template` replaces the built-in page."""

    def __init__(self, words: Words | None, template: str | os.PathLike[str] | None) -> None:
        self._words = _read(_HERE / "words.toml")
        for locale, own in _read(words or {}).items():
            if unknown := own.keys() - self._words["en"].keys():
                raise ValueError(
                    f"The recipient pages have no words named {min(unknown)!r}."
                    f" They have {', '.join(self._words['en'])}."
                )
            self._words[locale] = self._words.get(locale, {}) | own
        source = Path(template or _HERE / "page.html").read_text("utf-8-sig")
        self._template = jinja2.Environment(autoescape=True).from_string(source)

    def page(self, notice: str, link: Link | None = None, button: str | None = None) -> str:
        link = link or Link("")
        locale, *wider = self._locales(link)
        words: dict[str, str] = {}
        for each in "en", *reversed(wider), locale:
            words |= self._words[each]
        return self._template.render(
            notice=notice,
            heading=words[notice],
            text=words[f"{notice}_text"],
            button=button and {"action": button, "label": words[f"{button}_button"]},
            sender=link.sender,
            list=link.queue,
            lang=locale,
            dir=direction(locale),
        )

    def _locales(self, link: Link) -> list[str]:
        """Those with words for the email's locale, or else for the browser's first choice."""
        accepted = (tag for tag, quality in request.accept_languages[:20] if quality)
        for wanted in filter(None, (link.locale, *accepted)):
            with suppress(TemplateError):  # Such as "*".
                if known := [each for each in fallbacks(normalize(wanted)) if each in self._words]:
                    return known
        return ["en"]


def _read(words: Words) -> dict[str, dict[str, str]]:
    if not isinstance(words, Mapping):
        words = tomllib.loads(Path(words).read_text("utf-8-sig"))
    return {normalize(locale): dict(texts) for locale, texts in words.items()}
