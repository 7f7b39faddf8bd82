"""Real templates that nothing was tuned to, against their own engine glued to the same steps."""

from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from statistics import geometric_mean
from tempfile import TemporaryDirectory
from typing import Any

import chevron
import chevron.tokenizer
import jinja2
import liquid

from benchmarks.render import peers
from benchmarks.render.timing import print_table, renewed, seconds_each
from renderers import Renderer
from renderers.bundle import write_bundle
from renderers.limits import Budget
from renderers.mjml import compile_mjml
from renderers.packing import pack
from tests.support.corpus import CORPUS, HELPERS, ROWS, context_of, renderer_for

Render = Callable[[Any], str]


def corpus() -> None:
    ratios: dict[str, list[tuple[float, float]]] = {}
    by_kind: dict[str, list[tuple[float, float]]] = {}
    for row in {(row["root"], row["name"]): row for row in reversed(ROWS)}.values():
        renderer = renderer_for(row)
        contexts = [renewed(context_of(row), n) for n in range(50)]
        ours = {"folder": renderer, "bundle": _bundled(renderer)}
        ways = {source: partial(one.render, row["name"]) for source, one in ours.items()}
        times = seconds_each(ways | _peers(row, renderer, contexts[0]), contexts)
        folder, bundle = times.pop("folder"), times.pop("bundle")
        ratio = min(times.values()) / folder, min(times.values()) / bundle
        kind = "written" if "written text" in times else "derived"
        ratios.setdefault(f"{row['root']} ({row['engine']})", []).append(ratio)
        by_kind.setdefault(f"all with a {kind} text part", []).append(ratio)
    everything = [ratio for found in ratios.values() for ratio in found]
    ratios = dict(sorted(ratios.items())) | by_kind | {"all": everything}
    rows = [
        [name, str(len(found)), *(f for each in zip(*found, strict=True) for f in _figures(each))]
        for name, found in ratios.items()
    ]
    heading = ["source", "emails", "from a folder", "worst", "from a bundle", "worst"]
    print_table("Real templates", heading, rows)


def _figures(ratios: tuple[float, ...]) -> tuple[str, str]:
    return f"{geometric_mean(ratios):.1f}×", f"{min(ratios):.1f}×"


def _bundled(renderer: Renderer) -> Renderer:
    with TemporaryDirectory() as folder:
        write_bundle(pack(renderer), bundle := Path(folder, "mail.bundle"))
        return Renderer(bundle, helpers=HELPERS)


def _peers(row: Mapping[str, str], renderer: Renderer, context: Any) -> dict[str, peers.Pipeline]:
    trace = renderer.trace(row["name"], context)
    if row["engine"] == "handlebars" or row["root"] == "mailgun":
        # No Python library renders these right, so the peers start from the finished markup.
        output = trace.authored or ""
        output = compile_mjml(output, Budget(renderer.config.limits)) if trace.mjml else output
        return peers.after(lambda _: output, mjml=False)
    files = renderer.describe(row["name"]).parts
    parts = {
        part: _COMPILERS[row["engine"]](CORPUS / row["root"], file) for part, file in files.items()
    }
    html = parts.pop("html")
    if "text" not in parts:
        return peers.after(html, trace.mjml)
    return {"written text": lambda c: (peers.inline(html(c)), [p(c) for p in parts.values()])}


def _jinja(root: Path, file: str) -> Render:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(root),
        autoescape=jinja2.select_autoescape(["html", "mjml"]),
        extensions=["jinja2.ext.i18n"],
    )
    environment.install_null_translations(newstyle=True)
    environment.filters.update(HELPERS)
    return environment.get_template(file).render


def _liquid(root: Path, file: str) -> Render:
    environment = liquid.Environment(autoescape=True)
    environment.filters.update(HELPERS)
    return environment.from_string((root / file).read_text("utf-8-sig")).render


def _mustache(root: Path, file: str) -> Render:
    tokens = list(chevron.tokenizer.tokenize((root / file).read_text("utf-8")))
    return partial(chevron.render, tokens)


_COMPILERS = {"jinja": _jinja, "liquid": _liquid, "mustache": _mustache}
