"""python -m benchmarks.django_engine: the receipt in Django's language, against Django itself."""

from datetime import date
from decimal import Decimal
from functools import partial
from typing import Any

from django.template import Context, Engine
from html2text import html2text
from premailer import Premailer

from benchmarks.render import peers, samples
from benchmarks.render.cases import SIZES, ours
from benchmarks.render.timing import micros, print_table, seconds_each


def formatted_by_django(body: str) -> str:
    """With a translation, and with the date and every amount left to Django's filters."""
    greeting = "{% blocktranslate with n=customer.name %}Thank you, {{ n }}{% endblocktranslate %}"
    body = body.replace("Thank you, {{ customer.name }}", greeting)
    for name in ("line.price", "line.total", "order.total"):
        body = body.replace(f"{{{{ {name} }}}}", f"${{{{ {name}|floatformat:2 }}}}")
    return "{% load i18n %}" + body


def with_numbers(context: dict[str, Any]) -> dict[str, Any]:
    order = context["order"]
    order["date"] = date(2030, 3, int(order["date"].split()[0]))
    for owner in (order, *order["lines"]):
        owner |= {key: Decimal(owner[key][1:]) for key in ("price", "total") if key in owner}
    return context


def row(case: str, body: str, contexts: list[Any]) -> list[str]:
    mine = partial(ours(body, "django").render, "receipt")
    kilobytes = len(mine(contexts[0]).html or "") / 1000
    engine = Engine(libraries={"i18n": "django.templatetags.i18n"})
    subject, page = engine.from_string(samples.SUBJECT), engine.from_string(body)

    def django(context: Any) -> str:
        return subject.render(Context(context)) and page.render(Context(context))

    # premailer keeps its parsed CSS between calls, and is silent and offline here.
    inliner = Premailer(
        allow_network=False, disable_validation=True, cssutils_logging_level="FATAL"
    )
    ways = {
        "ours": mine,
        "css-inline": peers.after(django, mjml=False)["css-inline + html2text"],
        "premailer": lambda c: html2text(inliner.transform(django(c)), bodywidth=0),
    }
    own, *theirs = seconds_each(ways, contexts).values()
    ratios = (f"{micros(peer)} ({peer / own:.0f}×)" for peer in theirs)
    return [f"{case} ({kilobytes:.0f} KB)", micros(own), *ratios]


def main() -> None:
    rows = []
    for size, (lines, notices) in SIZES.items():
        contexts = [samples.context(n, lines) for n in range(200)]
        rows.append(row(size, samples.html_source("jinja", notices), contexts))
    lines, notices = SIZES["usual"]
    body = formatted_by_django(samples.html_source("jinja", notices))
    contexts = [with_numbers(samples.context(n, lines)) for n in range(200)]
    rows.append(row("usual, with 17 `floatformat`, a date and a translation", body, contexts))
    peer_names = (f"Django + {inliner} + html2text" for inliner in ("css-inline", "premailer"))
    print_table("Django", ["receipt", "ours", *peer_names], rows)


if __name__ == "__main__":
    main()
