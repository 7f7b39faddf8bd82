"""What new emails are written in: Markdown and Tailwind, and the receipt against Maizzle."""

import json
import re
import subprocess
from functools import partial
from pathlib import Path
from typing import Any

from benchmarks.npm import install_peers
from benchmarks.render import samples
from benchmarks.render.cases import SIZES, ours
from benchmarks.render.timing import micros, print_table, renewed, seconds_each
from renderers import Renderer

EXAMPLES = Path(__file__).parents[2] / "templates_example"
MAIZZLE = Path(__file__).parents[1] / "maizzle_peer"


def examples() -> None:
    """Both come from a folder, so the receipt's time is less than a like-for-like one."""
    lines, notices = SIZES["usual"]
    receipt = partial(ours(samples.html_source("jinja", notices)).render, "receipt")
    receipts = [samples.context(n, lines) for n in range(200)]
    renderer = Renderer(EXAMPLES)
    rows = []
    for kind, name in (("Markdown", "back-in-stock"), ("Tailwind", "workshop")):
        context = renderer.read_fixture(renderer.fixtures(name)[0])
        pairs = [(renewed(context, n), receipts[n]) for n in range(200)]
        ways = {
            "known": lambda pair, name=name: renderer.render(name, pair[0]),
            "first": lambda pair, name=name: Renderer(EXAMPLES).render(name, pair[0]),
            "receipt": lambda pair: receipt(pair[1]),
        }
        known, first, usual = seconds_each(ways, pairs).values()
        rows.append([kind, micros(first), micros(known), f"{known / usual:.1f}"])
    heading = ["example", "first render", "skeleton known", "times the usual receipt's"]
    print_table("Markdown and Tailwind", heading, rows)


def maizzle() -> None:
    rows = []
    for size in ("small", "usual"):
        lines, notices = SIZES[size]
        body = samples.html_source("jinja", notices)
        contexts = [samples.context(n, lines) for n in range(12)]
        ways = {
            "first": lambda context, body=body: ours(body).render("receipt", context),
            "known": partial(ours(body).render, "receipt"),
        }
        first, known = seconds_each(ways, contexts).values()
        theirs = _maizzle_seconds(body, contexts)
        best = min(theirs.values())
        times = map(micros, (*theirs.values(), first, known))
        rows.append([size, *times, f"{best / first:,.0f}×", f"{best / known:,.0f}×"])
    heading = ["receipt", *theirs, "our first", "our later ones", "first", "later"]
    print_table("Maizzle", heading, rows)


def _maizzle_seconds(body: str, contexts: list[Any]) -> dict[str, float]:
    node = MAIZZLE / "node_modules/.bin/node"
    install_peers(MAIZZLE, node)
    case = {
        "source": _as_vue(body),
        "contexts": contexts,
        "expected": contexts[0]["order"]["total"],
    }
    printed = subprocess.check_output(
        [node, "render.js"], input=json.dumps(case).encode(), cwd=MAIZZLE
    )
    return json.loads(printed.splitlines()[-1])


def _as_vue(jinja: str) -> str:
    markup = jinja.removeprefix("<!DOCTYPE html>")
    markup = re.sub(r"{% (for|if) (.*?) %}", r'<template v-\1="\2">', markup)
    markup = re.sub(r"{% end\w+ %}", "</template>", markup)
    markup = re.sub(r'href="{{ (.*?) }}"', r':href="\1"', markup)
    return f'<script setup>defineProps(["customer", "order"])</script><template>{markup}</template>'
