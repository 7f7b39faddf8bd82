"""The table of engines. Each is imported when a template first needs it."""

import re
from dataclasses import dataclass, replace
from importlib import import_module

from renderers.engines.blocks import BRACE_BLOCKS, NEVER, PERCENT_BLOCKS, Blocks
from renderers.engines.protocol import Engine, EngineOptions
from renderers.plugins import PluginTable


@dataclass(frozen=True, slots=True)
class Syntax:
    """Patterns by which tools read a template without compiling it. Use them with `re.S`."""

    #: The name of the Pygments lexer that highlights it.
    lexer: str = "html"
    #: One whole tag.
    tag: str = NEVER
    #: The start of a tag that prints no value.
    control: str = NEVER
    comment: str = NEVER
    #: What stands before the name of an included file.
    include: str = NEVER
    #: The start of the tag that names the template's parent, with that name as its group.
    parent: str = NEVER
    #: What stands before the name of a block or a macro.
    named_block: str = NEVER
    #: A tag, or the start of one, that gives the language away.
    telltale: str = NEVER
    #: What a file must hold to be an email, and how it gives a subject or a fixture of its own.
    email: str = ""
    subject: str = NEVER
    sample: str = NEVER
    #: A file that is named as HTML, but is an email's text.
    text_only: str = NEVER
    #: None if the source map cannot put marks between its tags.
    blocks: Blocks | None = None

    def without_tags(self, text: str, filler: str = " ") -> str:
        return re.sub(f"(?s){self.comment}|{self.tag}", filler, text)


@dataclass(frozen=True, slots=True)
class EngineEntry:
    """What is known of an engine without importing it."""

    suffixes: tuple[str, ...]
    #: "module:class". A leading dot means this package.
    location: str
    syntax: Syntax = Syntax()
    #: Other engines whose telltales are valid in this one too.
    understands: tuple[str, ...] = ()
    #: A name that a template assigns can be called as a helper is.
    calls_variables: bool = True
    #: Its templates are programs, which no guard can contain.
    runs_code: bool = False
    #: Its templates can load the application's code, so they are refused under `untrusted=True`.
    trusted_only: bool = False
    #: If its templates are modules: the suffixes that are tried for an import, in order.
    import_suffixes: tuple[str, ...] = ()

    def create(self, options: EngineOptions) -> Engine:
        module, _, attribute = self.location.partition(":")
        engine: Engine = getattr(import_module(module, __name__), attribute)(options)
        return engine


_JINJA = Syntax(
    lexer="html+jinja",
    blocks=PERCENT_BLOCKS,
    tag=r"\{\{.{0,2000}?\}\}+|\{%.{0,2000}?%\}",
    control=r"\{[%#]",
    comment=r"(?<!\{)\{#.*?(?:#\}|\Z)",
    include=r"""\{%[-+]?\s*+(?:include|extends|import|from|render)[\s\[(]*+["']""",
    parent=r"""\{%[-+]?\s*+extends\s++["']([^"'\n]++)""",
    named_block=r"\{%[-+]?\s*+(?:block|macro)\s++",
    telltale=r"\{%[-+]?\s*(?:set|macro|call|endtrans|import|from)\b|(?:\||\{\{-?)\s*[\w.]+\(",
)
_LIQUID = replace(
    _JINJA,
    comment=r"\{%-?\s*+comment\s*+-?%\}.*?(?:\{%-?\s*+endcomment\s*+-?%\}|\Z)",
    telltale=r"\{%-?\s*(?:assign|capture|unless|elsif|case|render)\b|\|\s*\w+:\s",
    named_block=NEVER,
)
_DJANGO = replace(
    _JINJA,
    lexer="html+django",
    comment=r"\{#[^\n]*?#\}|\{%\s*+comment\b.*?(?:\{%\s*+endcomment\s*+%\}|\Z)",
    telltale=r"""\{%\s*(?:load|blocktrans|autoescape\s+o|url\s|static\s|now\s|csrf_token|empty\b"""
    r"""|trans(?:late)?\s+["'])|\w\|\w+:["'\w]""",
    # Django's own password_reset_email.html is text, and so is what follows its example.
    text_only=r"\A(?!.*<[a-zA-Z!/])(?:(?!.*\{%\s*(?:extends|include)\b).*\{%\s*autoescape\s+off"
    r"|.*\{%\s*extends\s+.registration/password_reset_email)",
)
_MUSTACHE = Syntax(
    lexer="html+handlebars",
    blocks=BRACE_BLOCKS,
    tag=r"\{\{.{0,2000}?\}\}+",
    control=r"\{\{~?[#^/!]",
    comment=r"\{\{!--.*?(?:--\}\}|\Z)|\{\{!.*?(?:\}\}|\Z)",
    include=r"""\{\{~?#?\s*+[><]\s*+["']?""",
    telltale=r"\{\{(?:[#^/>&{!]\s*[\w.@]|\.\}\})",
)
_HANDLEBARS = replace(
    _MUSTACHE,
    telltale=r"\{\{~?(?:#(?:if|each|unless|with)\s|#\w++\s++[^\s}]|else\b"
    r"""|\s*+(?!not\b)\w++\s++(?!(?:if|or|and|in|is|not)\b)[\w"'@])""",
)
_EJS = Syntax(
    blocks=Blocks(
        opens=r"<%(?![=~-])(?!_?\s*+\})().*\{\s*+[-_]?%>",
        closes=r"<%_?\s*+\}()[^{]*+\Z",
        divides=r"<%_?\s*+\}.*\{",
        quiet=r"<%(?![=~-])",
    ),
    tag=r"<%.{0,2000}?%>",
    control=r"<%(?![=~-])",
    comment=r"<%#.*?(?:%>|\Z)",
    include=r"""\b(?:include|includeAsync|layout)\s*+\(\s*+["'`]/?""",
)
_PUG = Syntax(
    lexer="pug",
    tag=r"[#!]\{[^{}]*+\}",
    include=r"(?m:^)[ \t]*+(?:include|extends)(?::\S++)?[ \t]++/?",
)
_REACT = Syntax(
    lexer="tsx",
    tag=r"\{[^{}<]*+\}",
    include=r"""\b(?:from|import|require)[\s(]*+["'](?=\.)""",
    email=r"\bexport\s++default\b|\bas\s++default\b|\{\s*+default\s*+[,}]|\bexports\b",
    subject=r"\bexport\s++(?:async\s++)?\w++\s++subject\b",
    sample=r"\.PreviewProps\s*+=",
)
_MODULES = (".tsx", ".ts", ".jsx", ".js", ".mjs", ".cjs", ".json")

ENGINES = PluginTable("mailstudio.engines", {
    "handlebars": EngineEntry(
        ("hbs", "handlebars"), ".handlebars:HandlebarsEngine", _HANDLEBARS, ("mustache",)
    ),
    "mustache": EngineEntry(("mustache",), ".handlebars:MustacheEngine", _MUSTACHE),
    "django": EngineEntry(
        ("dtl",), ".django:DjangoEngine", _DJANGO, calls_variables=False, trusted_only=True
    ),
    "liquid": EngineEntry(("liquid",), ".liquid:LiquidEngine", _LIQUID, calls_variables=False),
    "jinja": EngineEntry(("j2", "jinja", "jinja2"), ".jinja:JinjaEngine", _JINJA),
    "nunjucks": EngineEntry(("njk",), ".node:NodeEngine", _JINJA, ("jinja",), runs_code=True),
    "ejs": EngineEntry(("ejs",), ".node:EjsEngine", _EJS, runs_code=True),
    "eta": EngineEntry(("eta",), ".node:NodeEngine", _EJS, runs_code=True),
    "pug": EngineEntry(("pug",), ".node:NodeEngine", _PUG, runs_code=True),
    "react": EngineEntry(
        ("jsx", "tsx"), ".node:ReactEngine", _REACT, runs_code=True, import_suffixes=_MODULES
    ),
})  # fmt: skip
