"""The stylesheet that Tailwind's own CLI writes becomes CSS that mail clients read."""

import re
import shutil
import subprocess

import pytest

from renderers import Renderer
from tests.support import needs

PACKAGES = needs.REPOSITORY / "tests/tailwind/node_modules"
EXAMPLES = needs.REPOSITORY / "templates_example"

PAGE = """<!doctype html><html dir="{dir}"><head>{head}</head>
<body class="bg-slate-100 font-sans text-slate-800 dark:bg-slate-900 dark:text-slate-100">
<table class="mx-auto w-full max-w-lg border-collapse"><tbody>
<tr class="even:bg-sky-50"><td class="px-4 py-2 align-top sm:px-8 max-sm:block md:w-1/2">
  <h1 class="text-2xl/8 font-bold tracking-tight uppercase sm:text-4xl dark:sm:text-pink-300">A</h1>
  <p class="-mt-1 ms-3 pe-2.5 text-sm leading-relaxed text-black/60 italic dark:text-white/80">B</p>
  <a data-hover class="inline-block rounded-full bg-indigo-600 px-[18px] py-3 text-white underline
     shadow-md hover:bg-indigo-500 dark:hover:bg-indigo-300">C</a>
</td></tr>
<tr class="even:bg-sky-50"><td class="border border-s-4 border-dashed border-amber-400 p-4! p-1">
  <ul class="space-y-2 divide-y divide-gray-200 *:text-red-700">
    <li>D</li><li class="last:font-mono">E</li></ul>
  <div data-hover class="group size-16 ring-2 ring-brand/50 [--gap:6px] max-[400px]:[--gap:2px]">
    <b class="m-(--gap) text-brand group-hover:text-lime-600 before:content-['+']
       print:hidden">F</b>
  </div>
  <p class="hidden text-right opacity-75 sm:block rtl:text-left [&>i]:font-black"><i>G</i></p>
  <p class="h-4 bg-linear-to-r from-red-500 to-blue-500"></p>
</td></tr></tbody></table></body></html>"""
SOURCES = {
    "whole": '@import "tailwindcss";',
    "no preflight": '@import "tailwindcss/theme.css" layer(theme);'
    '@import "tailwindcss/utilities.css" layer(utilities);',
}
MODERN = r"var\(|--\w|okl\w+\(|color-mix|\drem|@layer|@property|-inline|-block[:-]|&|\\|width [<>]"


def build(folder, source, output, *options):
    needs.program("node")
    if not PACKAGES.is_dir():
        needs.missing("needs the npm packages: run `npm ci` in tests/tailwind")
    (folder / "node_modules").symlink_to(PACKAGES)
    command = [PACKAGES / ".bin/tailwindcss", "-i", source, "-o", output, *options]
    subprocess.run(command, cwd=folder, check=True, capture_output=True)
    return (folder / output).read_text("utf-8")


@pytest.mark.parametrize(
    ("source", "direction", "options"),
    [("whole", "ltr", []), ("whole", "rtl", ["--minify"]), ("no preflight", "ltr", [])],
)
def test_it_looks_as_the_original_does_with_no_modern_css(
    judge, tmp_path, source, direction, options
):
    link = '<link rel="stylesheet" href="out.css">'
    (tmp_path / "t.html").write_text(PAGE.format(dir=direction, head=link))
    (tmp_path / "in.css").write_text(SOURCES[source] + "@theme { --color-brand: #1f6b43 }")
    css = build(tmp_path, "in.css", "out.css", *options)

    html = Renderer(tmp_path).render("t").html

    original = PAGE.format(dir=direction, head=f"<style>{css}</style>")
    assert judge.differences(original, html)[:5] == []
    styles = re.findall(r'(?s)<style>.*?</style>| style="[^"]*"', html)
    assert re.findall(f".{{0,40}}(?:{MODERN}).{{0,40}}", "\n".join(styles)) == []


def test_the_example_has_the_stylesheet_that_its_source_gives(tmp_path):
    folder = shutil.copytree(EXAMPLES, tmp_path / "emails")
    built = build(folder, "styles/tailwind-source.css", "built.css")
    assert built == (EXAMPLES / "styles/tailwind.css").read_text("utf-8")
