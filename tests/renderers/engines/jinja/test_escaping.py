import jinja2
import pytest

from renderers import TemplateRenderError, TemplateSyntaxError
from tests.support.folders import in_memory

LINK = '{% macro link(to) %} <a href="{{ to }}">x</a> {% endmacro %}'
LINKS = [
    LINK + "{{ link(url) }}",
    LINK + "{{ link(url)|trim }}",
    LINK + "{{ link(url)|indent }}",
    LINK + "{{ link(url) ~ '!' }}",
    LINK + "{{ [link(url)]|join }}",
    LINK + "{{ link('URL')|replace('URL', url) }}",
    '{% set a %}<a href="{{ url }}">x</a>{% endset %}{{ a|safe }}',
    '{% trans %}<a href="{{ url }}">x</a>{% endtrans %}',
    """{{ _('<a href="%(u)s">x</a>')|format(u=url) }}""",
    """{{ _('<a href="%s">x</a>') % url }}""",
    """{{ '<a href="'|safe ~ url ~ '">x</a>'|safe }}""",
    """{{ '<a href="'|safe + url + '">x</a>'|safe }}""",
    """{{ '<a href="%s">x</a>'|safe|format(url) }}""",
    """{{ ('<a href="{}">x</a>'|safe).format(url) }}""",
    "<a{{ {'href': url}|xmlattr }}>x</a>",
    '<a href="{{ url|e }}">x</a>',
]


@pytest.mark.parametrize("source", LINKS)
def test_an_ordinary_url_passes_however_the_link_is_built(render, source):
    assert '<a href="https://a.example/?b&amp;c">x</a>' in render(
        source, {"url": "https://a.example/?b&c"}
    )


@pytest.mark.parametrize("source", LINKS)
def test_a_script_url_is_refused_however_the_link_is_built(render, source):
    with pytest.raises(TemplateRenderError):
        render(source, {"url": "javascript:alert(1)"})


@pytest.mark.parametrize(
    "expression",
    [
        "('a\\nb'|e)|indent(x)",
        "('a'|e).translate({97: x})",
        "(x|e).unescape()",
        "x|e|striptags",
        "'a'|safe|replace('a', x)",
        "('a b c d e f g h i j k l m n'|safe)|truncate(9, end=x, leeway=0)",
        "['a'|safe, 'b']|join(x)",
        "'a b'|wordwrap(1, wrapstring=x)",
        "'%c'|safe % 60 ~ x",
        "_(x)",
        "ngettext('a', x, 2)",
        "x|urlize",
    ],
)
def test_no_filter_turns_a_recipients_text_into_markup(render, expression):
    assert "<" not in render(f"{{{{ {expression} }}}}", {"x": "<img>"})


def test_a_constant_that_looks_like_a_hole_takes_no_value(render):
    assert render("{{ '\\x00' }}{{ '\\x00'|safe }}[{{ a }}]", {"a": "A"}).endswith("[A]")


def test_autoescape_false_needs_permission(render):
    source = "\n{% autoescape false %}{{ a }}{% endautoescape %}{{ a }}"
    with pytest.raises(TemplateSyntaxError, match="allow_unescaped") as raised:
        render(source, {"a": "<br>"})
    assert raised.value.line == 2
    assert render(source, {"a": "<br>"}, allow_unescaped=True).strip() == "<br>&lt;br&gt;"


def test_autoescape_false_is_harmless_in_a_text_part(render):
    source = "{% autoescape false %}{{ a }}{% endautoescape %}"
    assert render(source, {"a": "<br>"}, part="txt") == "<br>"


def test_tojson_gives_json_in_a_json_ld_script(render):
    source = '<script type="application/ld+json">{{ a|tojson }}</script>'
    assert '>{"b": "\\u003c/script\\u003e"}<' in render(source, {"a": {"b": "</script>"}})


@pytest.mark.parametrize("expression", ["'%s'|safe % a", "('{}'|safe).format(a)", "''|safe + a"])
def test_safe_does_not_start_escaping_in_a_text_part(render, expression):
    assert render(f"{{{{ {expression} }}}}", {"a": "O'Leary & Co"}, part="txt") == "O'Leary & Co"


@pytest.mark.parametrize(
    "use", ["replace('C', x)", "replace('C', x|e)", "truncate(25, true, x, 0)", "indent(x, true)"]
)
def test_a_value_mixed_into_raw_css_is_not_trusted_with_it(render, use):
    source = f'<p style="{{{{ css|safe|{use} }}}}">a</p>'
    context = {"css": "color:C                        ", "x": "red;position:fixed"}
    with pytest.raises(TemplateRenderError):
        render(source, context)


@pytest.mark.parametrize("arguments", ["2", "2, true", "2, blank=true", "'\\t'"])
@pytest.mark.parametrize("value", ["", "a", "<a\n\nb\n", "a\r\nb"])
def test_indenting_a_macro_gives_what_jinja_gives(render, arguments, value):
    source = "{% macro m() %}<p>\n{{ v }}\n\n{{ v }}</p>\n{% endmacro %}{{ m()|indent(ARGS) }}."
    source = source.replace("ARGS", arguments)
    expected = jinja2.Template(source, autoescape=True).render(v=value)
    assert render(source, {"v": value}) == expected


def test_an_indented_macro_keeps_its_mjml_and_its_images(render):
    source = (
        '{% macro m() %}\n<mj-image src="logo.png" alt="{{ v }}" />\n{% endmacro %}<mjml><mj-body>'
        "<mj-section><mj-column>{{ m()|indent }}</mj-column></mj-section></mj-body></mjml>"
    )
    assert 'src="cid:' in render(source, {"v": "a"}, files={"logo.png": b"PNG"})


def test_declarations_in_quotes_are_the_authors_own_css():
    source = """<p style="{{ 'margin: 0; top: 0' if first else css }}">"""
    renderer = in_memory({"t.html": source})
    assert 'style="margin: 0; top: 0"' in renderer.render("t", {"first": True}).html
    with pytest.raises(TemplateRenderError, match="one CSS value"):
        renderer.render("t", {"css": "margin: 0; top: 0"})
