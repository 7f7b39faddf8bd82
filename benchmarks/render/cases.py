"""The timed cases. Every guard is on, and consecutive messages share no values."""

import random
import tempfile
from collections.abc import Callable
from functools import partial
from gettext import NullTranslations
from itertools import count, cycle
from pathlib import Path
from statistics import geometric_mean
from typing import Any

import jinja2
import nh3
from markupsafe import Markup

from benchmarks.render import peers, samples
from benchmarks.render.timing import micros, print_table, seconds_each
from renderers import MemoryLoader, Renderer
from renderers.bundle import write_bundle
from renderers.packing import pack

#: Rows, and blocks of fixed text.
SIZES = {"small": (1, 0), "usual": (8, 12), "ten times": (80, 120)}
TENANTS = 1000


def ours(body: str, engine: str = "jinja", files: dict[str, str] | None = None) -> Renderer:
    source = f"---\nsubject: {samples.SUBJECT}\n---\n{body}"
    return Renderer(MemoryLoader({"receipt.html": source, **(files or {})}), engine=engine)


def seen_before() -> None:
    rows, peer_rows = [], []
    for mjml, source in ((False, samples.html_source), (True, samples.mjml_source)):
        for size, (lines, notices) in SIZES.items():
            contexts = [samples.context(n, lines) for n in range(200)]
            mine = {
                e: partial(ours(source(e, notices), e).render, "receipt") for e in samples.ENGINES
            }
            theirs = peers.jinja_pipelines(samples.SUBJECT, source("jinja", notices), mjml)
            times = seconds_each(mine | theirs, contexts)
            times |= peers.node_seconds(
                samples.SUBJECT, source("handlebars", notices), mjml, contexts
            )
            rivals = {name: seconds for name, seconds in times.items() if name not in mine}
            mean, best = geometric_mean(times[e] for e in mine), min(rivals.values())
            kilobytes = len(mine["jinja"](contexts[0]).html or "") / 1000
            case = f"{'MJML' if mjml else 'HTML'}, {size} ({kilobytes:.0f} KB)"
            rows.append(
                [case, *(micros(times[e]) for e in mine), micros(best), f"{best / mean:.0f}×"]
            )
            peer_rows.append([case, *map(micros, rivals.values())])
    print_table(
        "A skeleton seen before", ["receipt", *samples.ENGINES, "fastest peer", "ratio"], rows
    )
    heading = ["receipt", "Jinja + inscriptis", "Jinja + html2text", "Node"]
    print_table("The peers", heading, peer_rows)


def other_cases() -> None:
    rows = []
    for case, (mine, theirs, contexts) in {
        "a structure never seen before": _new_structures(),
        "a user's HTML, in the usual receipt": _users_html("usual", "safe"),
        "a user's HTML, in a short notification": _users_html("small", "safe"),
        "the same through `clean_html`, against nh3": _users_html("small", "clean_html"),
        "a realistic mix": _mix(),
        "against hand-tuned Jinja": _hand_tuned(),
    }.items():
        times = seconds_each({"ours": mine, **theirs}, contexts)
        own = times.pop("ours")
        name, best = min(times.items(), key=lambda timed: timed[1])
        rows.append([case, micros(own), f"{micros(best)} ({name})", f"{best / own:.1f}×"])
    print_table("Other cases", ["case", "ours", "fastest peer", "ratio"], rows)


def sources() -> None:
    body = f"---\nsubject: {samples.SUBJECT}\n---\n{samples.html_source('jinja', 12)}"
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "receipt.html").write_text(body, "utf-8")
        write_bundle(pack(Renderer(folder)), bundle := Path(folder, "mail.bundle"))
        renderers = {
            "a bundle": Renderer(bundle),
            "a folder": Renderer(folder),
            "a bundle, `untrusted=True`": Renderer(bundle, untrusted=True),
        }
        ways = {name: partial(one.render, "receipt") for name, one in renderers.items()}
        tenants = cycle([Renderer(bundle, untrusted=True) for _ in range(TENANTS)])
        ways[f"{TENANTS:,} such renderers in turn"] = lambda c: next(tenants).render("receipt", c)
        contexts = [samples.context(n, 8) for n in range(200)]
        for _ in range(3 * TENANTS):
            next(tenants).render("receipt", contexts[0])
        times = seconds_each(ways, contexts)
    rows = [[name, micros(s), f"{s / times['a bundle']:.1f}"] for name, s in times.items()]
    print_table("By source, on the usual receipt", ["source", "time", "times a bundle's"], rows)


Case = tuple[Callable[[Any], object], dict[str, peers.Pipeline], list[Any]]


def _new_structures() -> Case:
    body = samples.html_source("jinja", 12).replace("<h1>", "{{ note|safe }}<h1>")
    counter = count()

    def with_note(way: Callable[[Any], object]) -> peers.Pipeline:
        # A class can change what is inlined, so no two of these share any finished markup.
        return lambda context: way(context | {"note": f'<p class="n{next(counter)}">Note</p>'})

    theirs = peers.jinja_pipelines(samples.SUBJECT, body, mjml=False)
    contexts = [samples.context(n, 8) for n in range(200)]
    mine = with_note(partial(ours(body).render, "receipt"))
    return mine, {name: with_note(way) for name, way in theirs.items()}, contexts


def _users_html(size: str, helper: str) -> Case:
    lines, notices = SIZES[size]
    body = samples.html_source("jinja", notices).replace("<h1>", f"{{{{ comment|{helper} }}}}<h1>")
    contexts = [samples.context(n, lines) | {"comment": samples.comment(n)} for n in range(20_000)]
    mine = _warmed(partial(ours(body).render, "receipt"), contexts)
    environment = jinja2.Environment(autoescape=True)
    cleaner = nh3.Cleaner()
    environment.filters["clean_html"] = lambda html: Markup(cleaner.clean(html))
    return mine, peers.after(environment.from_string(body).render, mjml=False), contexts


def _warmed(way: Callable[[Any], object], contexts: list[Any]) -> Callable[[Any], object]:
    """As in a worker that has sent a few thousand already."""
    for context in contexts[-3000:]:
        way(context)
    return way


def _mix() -> Case:
    """1 to 30 rows, two branches, three locales, and translations with values, links among them."""
    messages = {
        "Thank you, {{ customer.name }}": "{% trans name=customer.name %}Thank you, {{ name }}",
        '<a href="{{ line.url }}">{{ line.title }}</a>': "{% trans url=line.url, "
        'title=line.title %}<a href="{{ url }}">Item: {{ title }}</a>',
    }
    body = samples.html_source("jinja", 12)
    for plain, translated in messages.items():
        body = body.replace(plain, translated + "{% endtrans %}")
    catalogues = {
        f"_locales/{tag}.po": f'msgid "Thank you, %(name)s"\nmsgstr "{thanks}, %(name)s"\n'
        for tag, thanks in (("de", "Danke"), ("fr", "Merci"))
    }
    renderer = ours(body, files=catalogues)
    chance = random.Random(0)
    contexts = [
        samples.context(n, chance.randint(1, 30), chance.random() < 0.5, chance.random() < 0.3)
        | {"language": chance.choice(["en", "de", "fr"])}
        for n in range(20_000)
    ]

    def mine(context: Any) -> object:
        return renderer.render("receipt", context, context["language"])

    _warmed(mine, contexts)
    environment = jinja2.Environment(autoescape=True, extensions=["jinja2.ext.i18n"])
    environment.install_gettext_translations(NullTranslations(), newstyle=True)
    return mine, peers.after(environment.from_string(body).render, mjml=False), contexts


def _hand_tuned() -> Case:
    body = samples.html_source("jinja", 12)
    notices = ours(body).render("receipt", samples.context(0, 0)).text.partition("Good to know")[2]
    text = """Thank you, {{ customer.name }}. We have your order {{ order.number }} of
{{ order.date }}.{% if customer.member %} As a member you get free returns.{% endif %}
{% for line in order.lines %}{{ line.title }} ({{ line.url }}) {{ line.sku }} {{ line.quantity }}
{{ line.price }} {{ line.total }}{% endfor %}{% if order.discount %}{{ order.discount }}{% endif %}
Total {{ order.total }} {{ customer.name }} {{ customer.street }} {{ customer.city }}
See your order ({{ order.url }}) {{ customer.email }}"""
    templates = [
        jinja2.Template(samples.SUBJECT),
        jinja2.Template(peers.inlined(body), autoescape=True),
        jinja2.Template(text + notices),
    ]
    theirs = {"three templates": lambda context: [t.render(context) for t in templates]}
    return (
        partial(ours(body).render, "receipt"),
        theirs,
        [samples.context(n, 8) for n in range(200)],
    )
