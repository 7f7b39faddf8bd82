"""EJS, Eta, Nunjucks and Pug: each language whole, with the guards around it."""

import json
import subprocess

import pytest
from selectolax.lexbor import LexborHTMLParser

from renderers import (
    MemoryLoader,
    MissingVariableError,
    Renderer,
    TemplateRenderError,
    TemplateSyntaxError,
    UnknownHelperError,
)
from renderers.engines.outline import EACH
from tests.support import node

CONTEXT = {
    "name": "O'Leary & <Co>",
    "url": "https://x.example/?a=1&b=2",
    "rows": [{"title": "Fern", "n": 2}, {"title": "Ivy", "n": 0}],
    "color": "rgb(1, 2, 3)",
    "extra": {"id": "x", "hidden": True},
}
LANGUAGES = {
    "ejs": {
        "t.ejs": """<%# a comment %><%% <%= name // why %> %%>
  <%_ for (const row of rows) { _%>
<%- include('parts/row', { row }) -%>
  <%_ } _%>
<% const card = include('parts/row', { row: { title: name, n: 1 } }) %>
<%= card.length %> <%- card.toUpperCase() %> <%= card %> <%- card %> <%= typeof card; %>
<%- include('parts/row', { row: rows[0] }) + include('parts/row', { row: rows[1] }).slice(0, 7) %>
<% function link(label) { %><a href="<%= url %>"><%= label %></a><% } %><% link(1 + 1) %>""",
        "parts/row.ejs": "<p><%= row.title %><% if (row.n) { %> x<%= row.n %><% } %></p>",
    },
    "eta": {
        "t.eta": """<% layout('/frame', { title: 'T' }) %>
<% block('side', () => { %><i><%= it.name %></i><% }) %>
<% it.rows.forEach((row) => { %><%~ include('./parts/row', { row }) %><% }) %>
<% if (it.absent) { %>a<% } %><% else { %>b<% } %>
<% const kept = capture(() => { %><b><%= it.name %></b><% }) %>
<%= kept.length %><% output(kept) %>""",
        "frame.eta": "<%= it.title %><%~ it.body %><%= it.body.length %><%~ block('side') %>",
        "parts/row.eta": '<a href="<%= it.url %>"><%= it.row.title %></a>',
    },
    "njk": {
        "t.njk": """{% extends "frame.njk" %}{% from "parts/ui.njk" import link, box %}
{% block body %}{{ super() }}{% for row in rows %}{{ loop.index }}{% include "parts/row.njk" %}
{% else %}none{% endfor %}{% include "absent.njk" ignore missing %}
{{ link(name, to=url) }} {{ link(name) | length }} {{ link(name) | lower | trim }}
{% call box() %}{{ name | upper }}{% endcall %}{% filter title %}a b{% endfilter %}
{% set kept %}<b>{{ name }}</b>{% endset %}{{ kept }}{{ kept | safe }}{{ kept | length }}
{{ absent | default("d") }}{{ "y" if absent }}{{ name | escape | nl2br }}
{% raw %}{{ x }}{% endraw %}
{% if absent %}a{% elif rows %}b{% endif %}{% endblock %}""",
        "frame.njk": "<div>{% block body %}<i>{{ name }}</i>{% endblock %}</div>",
        "parts/row.njk": "<p>{{ row.title }}</p>",
        "parts/ui.njk": """{% macro link(label, to="/") %}
<a href="{{ to }}">{{ label }}</a> {% endmacro %}
{% macro box() %}<td>{{ caller() }}</td>{% endmacro %}""",
    },
    "pug": {
        "t.pug": """extends /frame
include parts/ui
block append body
  - const style = "top:0;left:0"
  each row, i in rows
    p.row(class={ none: !row.n } data-n=row.n data-row=row style=style) #{i}: #[b= row.title]
  else
    p none
  +button(name)(href=url class="big" title="A & B" style={ color })
  +button("Go")
    em= name
  div(style=`color:${color};margin:0`)&attributes(extra)!= "<u>raw</u>"
  case rows.length
    when 2: #{"h" + 2} two
    default: p other
  input(checked=true disabled=false value="")
  // kept #{name}
""",
        "frame.pug": "doctype html\nhtml\n  head\n    style\n      include a.css\n  body\n"
        "    block body\n      h1 #{name}",
        "a.css": "p { top: 0 }",
        "parts/ui.pug": "mixin button(label, align)\n"
        "  a.btn(align=align)&attributes(attributes)= label\n"
        "  i(title!=attributes.title)\n    block",
    },
}
BY_ITSELF = """
const [engine, views, context] = [process.argv[1], process.argv[2], JSON.parse(process.argv[3])];
const file = require("path").join(views, `t.${engine}`);
const run = {
  ejs: () => require("ejs").renderFile(file, context),
  eta: () => new (require("eta").Eta)({ views }).render("t", context),
  njk: () => require("nunjucks").configure(views).render("t.njk", context),
  pug: () => require("pug").compileFile(file, { basedir: views })(context),
};
Promise.resolve(run[engine]()).then((html) => process.stdout.write(html));
"""
INCLUDING = {
    "ejs": "<%- include('part') %>",
    "eta": "<%~ include('part') %>",
    "njk": "{% include 'part.njk' %}",
    "pug": "include part",
}


def page_by_itself(folder, engine, files):
    """Write `files` to `folder`, and render `t` with the package alone."""
    for name, text in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(text)
    command = ["node", "-e", BY_ITSELF, engine, folder, json.dumps(CONTEXT)]
    return LexborHTMLParser(subprocess.check_output(command, cwd=node.HOME, encoding="utf-8")).html


@pytest.mark.parametrize("engine", LANGUAGES)
def test_the_page_is_the_one_that_the_package_gives_by_itself(tmp_path, engine):
    expected = page_by_itself(tmp_path, engine, LANGUAGES[engine])

    renderer = Renderer(tmp_path, inline_css=False)

    assert LexborHTMLParser(renderer.render("t", CONTEXT).html).html == expected
    assert [email.name for email in renderer.emails()] == ["t"]
    assert renderer.describe("t").problems == ()


@pytest.mark.parametrize(
    ("engine", "source"),
    [
        ("ejs", "<%= 'We await you' %><%# await %><% const later = async () => await 1 %>"),
        ("eta", "<%= 'We await you' %>"),
        ("eta", "<%~ block('side', () => { %><i><%= it.name %></i><% }) %>"),
        ("eta", "<%~ include('./box', { body: capture(() => { %><%= it.name %><% }) }) %>"),
        ("eta", "<% if (it.absent) %><%= it.name %>, <% for (const r of it.rows) %><%= r.n %>"),
        ("eta", "<% let n = 0 %><% if (it.absent) %><% n++ %><%= n %>"),
        ("eta", "<% const o = { %><% a: 1 } %><%= o.a %>"),
        ("njk", """{{ name | escape | replace(" ", "<br>") }}"""),
        ("njk", """{{ name | safe | replace(r/ /g, name) }}"""),
        ("njk", """{{ "<b>long</b> text" | safe | truncate(11, true, "&hellip;") }}"""),
    ],
)
def test_an_included_idiom_gives_what_the_package_gives(tmp_path, engine, source):
    files = {
        f"t.{engine}": INCLUDING[engine],
        f"part.{engine}": source,
        "box.eta": "<%~ it.body %>",
    }
    expected = page_by_itself(tmp_path, engine, files)

    html = Renderer(tmp_path, inline_css=False).render("t", CONTEXT).html

    assert LexborHTMLParser(html).html == expected


@pytest.mark.parametrize("source", ["<%- include('/a/b') %>", "<%~ include('/a/b') %>"])
def test_a_name_with_a_leading_slash_is_from_the_root(source):
    suffix = "ejs" if "<%-" in source else "eta"
    renderer = Renderer(MemoryLoader({f"c/t.{suffix}": source, f"a/b.{suffix}": "found"}))
    assert renderer.render("c/t").text == "found"
    assert renderer.describe("c/t").problems == ()


def test_a_macros_output_shows_nothing_of_the_render(render):
    source = "{% macro m() %}{{ v }}{% endmacro %}{{ m() | dump }}"
    assert render({"t.njk": source}, {"v": 1}).html == "{}"


def test_an_error_after_a_macro_call_is_where_the_call_is(render):
    files = {
        "t.njk": "{% import 'ui' as ui %}\n\n{{ ui.a() ~ absent() }}",
        "ui.njk": "{% macro a() %}{{ 1 }}{% endmacro %}",
    }
    with pytest.raises(UnknownHelperError, match=r"^t\.njk:3: "):
        render(files)


@pytest.mark.parametrize(
    "files",
    [
        {"t.ejs": "<%- include('a').trim() %>", "a.ejs": '<a href="<%= v %>">'},
        {"t.eta": '<% layout("a") %><a href="<%= it.v %>">', "a.eta": "<%~ it.body.trim() %>"},
        {"t.njk": '{% macro a() %}<a href="{{ v }}">{% endmacro %}{{ a() | lower }}'},
        {"t.pug": "a(href=v)"},
        {"t.pug": "a&attributes({ href: v })"},
        {"t.pug": "mixin a\n  a(href!=attributes.href)\n+a()(href=v)"},
    ],
)
def test_a_link_is_guarded_whichever_way_it_is_printed(render, files):
    with pytest.raises(TemplateRenderError, match="javascript:"):
        render(files, {"v": "javascript:alert(1)"})


@pytest.mark.parametrize(
    "files",
    [
        {"t.pug": "p&attributes({ title: v })"},
        {"t.pug": "p(class=v)"},
        {"t.pug": "p&attributes({ class: v })"},
        {"t.njk": '{% macro p() %}<p>x</p>{% endmacro %}{{ p() | replace("x", v) }}'},
        {"t.njk": '{{ "<p>long text</p>" | safe | truncate(4, true, v) }}'},
    ],
)
def test_what_the_package_would_leave_unescaped_is_escaped(render, files):
    page = LexborHTMLParser(render(files, {"v": '" id="x"><b>'}).html)
    assert not page.css("b, #x")


def test_a_value_that_copies_the_templates_html_is_not_taken_for_a_literal(render):
    source = """<p id="a"><b id="b"></b>{{ "x" | safe | replace("x", v) }}"""
    assert render({"t.njk": source}, {"v": "><b id="}).html.endswith("&gt;&lt;b id=")


@pytest.mark.parametrize("style", ["{ color: v }", '"color:" + v', "`top:0;color:${v}`"])
@pytest.mark.parametrize("form", ["p(style=STYLE)", "p&attributes({ style: STYLE })"])
def test_a_value_adds_no_declaration_to_a_style_in_pug(render, form, style):
    files = {"t.pug": form.replace("STYLE", style)}
    assert "color:red" in render(files, {"v": "red"}).html
    with pytest.raises(TemplateRenderError, match="could end its declaration"):
        render(files, {"v": "red; position: fixed"})


@pytest.mark.parametrize("source", ["#{v} x", "p&attributes({ [v + ' x']: 1 })"])
def test_a_value_names_no_element_or_attribute_in_pug(render, source):
    with pytest.raises(TemplateRenderError):
        render({"t.pug": source}, {"v": "script"})


@pytest.mark.parametrize(
    "files",
    [{"t.ejs": "<%= v %>"}, {"t.eta": "<%= it.v %>"}, {"t.njk": "{{ v }}"}, {"t.pug": "= v"}],
)
def test_context_keys_are_never_options(render, files):
    names = "escape escapeFn delimiter client filename cache async pretty self __append __render"
    options = dict.fromkeys(names.split(), "?") | {"autoescape": False, "autoEscape": False}
    context = {**options, "settings": {"view options": options}, "v": "<b>"}
    assert render(files, context).html == "&lt;b&gt;"


def test_nunjucks_cannot_turn_escaping_off(render):
    with pytest.raises(TemplateSyntaxError, match="autoescape"):
        render({"t.njk": "{% autoescape false %}{{ v }}{% endautoescape %}"})


def test_async_templates_finish(render):
    wait = "<%= await new Promise((go) => setTimeout(() => go('<'), 5)) %>"
    assert render({"t.ejs": "<%- await include('a') %>!", "a.ejs": wait}).html == "&lt;!"
    assert render({"t.eta": "<%~ await includeAsync('a') %>!", "a.eta": wait}).html == "&lt;!"
    assert render({"t.ejs": "<%= await (Promise.resolve(1)) %>"}).html == "1"
    with pytest.raises(TemplateRenderError, match=r"t\.ejs:1: a promise is printed"):
        render({"t.ejs": "<%- include('a') %>", "a.ejs": wait})


@pytest.mark.parametrize(
    ("suffix", "source", "error", "words"),
    [
        ("ejs", "<% null.x %>", TemplateRenderError, "TypeError"),
        ("ejs", "<% await Promise.reject(new Error('no')) %>", TemplateRenderError, "Error: no$"),
        (
            "ejs",
            "<% throw Object.assign(Error('no'), { kind: 'timeout' }) %>",
            TemplateRenderError,
            "no$",
        ),
        ("ejs", "<%= link %>", MissingVariableError, "link is not"),
        ("ejs", "<%= user.nmae %>", MissingVariableError, r"user\.nmae"),
        ("ejs", "<%= format_numbr(1) %>", UnknownHelperError, "mean 'format_number'"),
        ("ejs", "<%= link", TemplateSyntaxError, "close tag"),
        ("eta", "<% throw new Error('no') %>", TemplateRenderError, "Error: no$"),
        ("eta", "<%= it.format_numbr(1) %>", UnknownHelperError, "mean 'format_number'"),
        ("eta", "<%= it.link", TemplateSyntaxError, "unclosed tag$"),
        ("njk", "{{ user.nmae | upper }}", MissingVariableError, r"user\.nmae"),
        ("njk", "{{ 1 | format_numbr }}", UnknownHelperError, "mean 'format_number'"),
        ("njk", "{{ absent() }}", UnknownHelperError, "absent"),
        ("njk", "{% if null | trim %}{% endif %}", TemplateRenderError, "TypeError"),
        ("njk", "{{ 'open }}", TemplateSyntaxError, "expected"),
        ("pug", "a(href=link)", MissingVariableError, "link is not"),
        ("pug", "p= format_numbr(1)", UnknownHelperError, "mean 'format_number'"),
        ("pug", "- const = 1", TemplateSyntaxError, ""),
        ("pug", "a(href=", TemplateSyntaxError, "bracket"),
    ],
)
def test_an_error_has_the_line_in_the_included_file(render, suffix, source, error, words):
    including = INCLUDING | {"ejs": "<%- await include('part') %>"}
    files = {f"t.{suffix}": including[suffix], f"part.{suffix}": f"---\n---\np\n{source}"}
    with pytest.raises(error, match=rf"^part\.{suffix}:4: .*{words}"):
        render(files, {"user": {}})


def test_nunjucks_passes_keywords_to_helpers(render):
    assert render({"t.njk": "{{ 1234.5 | format_number(locale='de') }}"}).html == "1.234,5"


def test_pug_names_its_own_images_even_through_a_mixin(render):
    source = 'mixin logo\n  img&attributes(attributes)\n+logo()(src="a.png")\nimg(src=v)'
    email = render({"t.pug": source, "a.png": b"A", "b.png": b"B"}, {"v": "b.png"})
    assert [image.data for image in email.images] == [b"A"]


@pytest.mark.parametrize(
    ("file", "source"),
    [
        (
            "t.ejs",
            "<%# include('gone') %><%= name %><% const own = 1 %><%= own %><%= t('Hi') %>"
            "<% order.rows.forEach((row) => { %><%= money(row.price) %><% }) %>",
        ),
        (
            "t.eta",
            "<% /* include('gone') */ %><%= it.name %><%= it.t('Hi') %>"
            "<% for (const row of it.order.rows) { %><%= it.money(row.price) %><% } %>",
        ),
        (
            "t.njk",
            "{# {% include 'gone' %} #}{{ name }}{% set own = 1 %}{{ own }}{{ 'Hi' | t }}"
            "{% for row in order.rows %}{{ row.price | money }}{% endfor %}",
        ),
        (
            "t.pug",
            "//-\n  p= gone\np Hi #{name}\n- var own = 1\np(title=own)= t('Hi')\n"
            "each row in order.rows\n  td= money(row.price)",
        ),
    ],
)
def test_an_outline_has_variables_helpers_and_messages(file, source):
    described = Renderer(MemoryLoader({file: source}), helpers={"money": str}).describe("t")
    outline = described.outlines[file]
    paths = {variable.path for variable in outline.variables} - {("order", "rows", EACH)}
    assert paths == {("name",), ("order", "rows"), ("order", "rows", EACH, "price")}
    assert described.required == {"name"}
    assert described.problems == ()
    assert [mention.name for mention in (*outline.helpers, *outline.messages)] == ["money", "Hi"]
