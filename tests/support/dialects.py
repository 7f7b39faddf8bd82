"""How each engine spells the same things, so that one test can run on all of them."""

import re
from collections.abc import Callable
from dataclasses import dataclass

import pytest

from renderers import MemoryLoader, Renderer
from renderers.engines import ENGINES
from renderers.files.names import parse_file_name
from tests.support import node


@dataclass(frozen=True)
class Dialect:
    """Each field is a pattern in which $a and $b stand for the arguments of `write`."""

    engine: str
    suffix: str
    value: str
    raw: str
    when: str
    #: The body sees `title` as a field of each item of the list $a.
    each: str
    item_title: str
    include: str
    translate: str
    syntax_error: str
    #: None where the language has no such thing.
    helper: str | None = None
    captured: str | None = None
    #: Makes a file of HTML with constructs in it, for a language whose files are not like that.
    wrap: Callable[[str], str] = str
    #: How a value is printed in front matter, if not as elsewhere.
    line_value: str | None = None
    #: The parts of the contract that docs/engines/README.md says the engine does not have.
    lacks: tuple[str, ...] = ()

    def needs(self, feature):
        if feature in self.lacks:
            pytest.skip(f"{self.engine} has no {feature}")

    def write(self, construct, a="", b=""):
        pattern = getattr(self, construct)
        if pattern is None:
            pytest.skip(f"{self.engine} has no {construct}")
        return pattern.replace("$a", a).replace("$b", b)

    def fill(self, template):
        """Turn each `[[name]]` into this engine's way of printing `name`."""
        before, after = self.value.split("$a")
        return template.replace("[[", before).replace("]]", after)

    def file(self, template):
        """A whole file, with its front matter, in this engine's language."""
        if ENGINES[self.engine].runs_code:
            node.require()
        matter, body = re.fullmatch(r"(---\n.*?\n---\n|)(.*)", template, re.S).groups()
        if self.line_value:
            matter = re.sub(r"\[\[(\w+)]]", lambda m: self.line_value.replace("$a", m[1]), matter)
        return self.fill(matter) + self.wrap(self.fill(body))

    def renderer(self, files, **options):
        files = {"t.html": files} if isinstance(files, str) else files
        files = {name: self.file(s) if self.reads(name) else s for name, s in files.items()}
        return Renderer(MemoryLoader(files), engine=self.engine, **options)

    def reads(self, file):
        name = parse_file_name(file)
        return name.is_template and name.engine in (None, self.engine)

    def html(self, files, context=None, **options):
        return self.renderer(files, **{"inline_css": False, **options}).render("t", context).html


def as_pug(text):
    """Text is piped, and what stands in single guillemets is a line of Pug."""
    lines = []
    for line in text.split("\n"):
        pieces = enumerate(re.split("[‹›]", line))
        lines += [piece if n % 2 else f"| {piece}" for n, piece in pieces if piece] or ["|"]
    return "\n".join(lines)


def as_component(text):
    """JSX, on the same lines."""
    text = re.sub(r"""=["']?(\{props[\w.]*})["']?""", r"=\1", text)
    return f"export default (props) => <>{text}</>;"


DIALECTS = [
    Dialect(
        "jinja",
        "j2",
        value="{{ $a }}",
        raw="{{ $a|safe }}",
        when="{% if $a %}$b{% endif %}",
        each="{% for item in $a %}$b{% endfor %}",
        item_title="{{ item.title }}",
        include="{% include '$a' %}",
        translate="{% trans %}Hello {{ $a }}{% endtrans %}",
        syntax_error="{% if %}",
        helper="{{ $b|$a }}",
        captured="{% set kept %}$a{% endset %}{{ kept }}",
    ),
    Dialect(
        "handlebars",
        "hbs",
        value="{{$a}}",
        raw="{{{$a}}}",
        when="{{#if $a}}$b{{/if}}",
        each="{{#each $a}}$b{{/each}}",
        item_title="{{title}}",
        include="{{> '$a'}}",
        translate='{{t "Hello %($a)s" $a=$a}}',
        syntax_error="{{/if}}",
        helper="{{$a $b}}",
        captured='{{#*inline "kept"}}$a{{/inline}}{{> kept}}',
    ),
    Dialect(
        "mustache",
        "mustache",
        value="{{$a}}",
        raw="{{{$a}}}",
        when="{{#$a}}$b{{/$a}}",
        each="{{#$a}}$b{{/$a}}",
        item_title="{{title}}",
        include="{{> $a}}",
        translate="{{#t}}Hello {{$a}}{{/t}}",
        syntax_error="{{/open}}",
    ),
    Dialect(
        "liquid",
        "liquid",
        value="{{ $a }}",
        raw="{{ $a | safe }}",
        when="{% if $a %}$b{% endif %}",
        each="{% for item in $a %}$b{% endfor %}",
        item_title="{{ item.title }}",
        include="{% include '$a' %}",
        translate='{{ "Hello %($a)s" | t: $a: $a }}',
        syntax_error="{% endif %}",
        helper="{{ $b | $a }}",
        captured="{% capture kept %}$a{% endcapture %}{{ kept }}",
    ),
    Dialect(
        "django",
        "dtl",
        value="{{ $a }}",
        raw="{{ $a|safe }}",
        when="{% if $a %}$b{% endif %}",
        each="{% for item in $a %}$b{% endfor %}",
        item_title="{{ item.title }}",
        include="{% include '$a' %}",
        translate="{% load i18n %}{% blocktranslate %}Hello {{ $a }}{% endblocktranslate %}",
        syntax_error="{% endif %}",
        helper="{{ $b|$a }}",
        captured="{% filter default:'' %}$a{% endfilter %}",
    ),
    Dialect(
        "ejs",
        "ejs",
        value="<%= locals.$a %>",
        raw="<%- $a %>",
        when="<% if (locals.$a) { %>$b<% } %>",
        each="<% for (const item of $a) { %>$b<% } %>",
        item_title="<%= item.title %>",
        include="<%- include('$a') %>",
        translate='<%= t("Hello %($a)s", { $a }) %>',
        syntax_error="<% if ) %>",
        helper="<%= $a($b) %>",
    ),
    Dialect(
        "eta",
        "eta",
        value="<%= it.$a %>",
        raw="<%~ it.$a %>",
        when="<% if (it.$a) { %>$b<% } %>",
        each="<% for (const item of it.$a) { %>$b<% } %>",
        item_title="<%= item.title %>",
        include="<%~ include('$a') %>",
        translate='<%= it.t("Hello %($a)s", { $a: it.$a }) %>',
        syntax_error="<% if ) %>",
        helper="<%= it.$a(it.$b) %>",
        captured="<% const kept = capture(() => { %>$a<% }) %><%~ kept %>",
    ),
    Dialect(
        "nunjucks",
        "njk",
        value="{{ $a }}",
        raw="{{ $a|safe }}",
        when="{% if $a %}$b{% endif %}",
        each="{% for item in $a %}$b{% endfor %}",
        item_title="{{ item.title }}",
        include="{% include '$a' %}",
        translate='{{ t("Hello %($a)s", $a=$a) }}',
        syntax_error="{% if %}",
        helper="{{ $b|$a }}",
        captured="{% set kept %}$a{% endset %}{{ kept|safe }}",
    ),
    Dialect(
        "pug",
        "pug",
        value="#{$a}",
        raw="!{$a}",
        when="‹- if ($a) {›$b‹- }›",
        each="‹- for (const item of $a) {›$b‹- }›",
        item_title="#{item.title}",
        include="‹include $a›",
        translate='#{t("Hello %($a)s", { $a })}',
        syntax_error="‹p(a=)) x›",
        helper="#{$a($b)}",
        wrap=as_pug,
        lacks=("outline of helpers",),
    ),
    Dialect(
        "react",
        "tsx",
        value="{props.$a}",
        raw="<div dangerouslySetInnerHTML={{ __html: props.$a }} />",
        when="{props.$a && <>$b</>}",
        each="{props.$a.map((item) => <>$b</>)}",
        item_title="{item.title}",
        include=None,
        translate='{props.t("Hello %($a)s", { $a: props.$a })}',
        syntax_error="{if}",
        helper="{props.$a(props.$b)}",
        wrap=as_component,
        line_value="${$a}",
        lacks=("strictness", "outline of variables", "outline of helpers"),
    ),
]
JINJA = DIALECTS[0]


def _parametrize(dialects):
    return pytest.mark.parametrize("dialect", dialects, ids=lambda dialect: dialect.engine)


every_engine = _parametrize(DIALECTS)
#: Those that can write any markup, however malformed. JSX cannot.
every_dialect = _parametrize([one for one in DIALECTS if one.engine != "react"])
