"""What the engine adds to Django, or does otherwise."""

from enum import Enum

import pytest
from django.core.exceptions import ObjectDoesNotExist
from django.utils import translation

from renderers import (
    Limits,
    MemoryLoader,
    MissingVariableError,
    Renderer,
    TemplateError,
    TemplateLimitError,
    TemplateRenderError,
    TemplateSyntaxError,
    UnknownHelperError,
)


def renderer(files, **options):
    files = {"t.html": files} if isinstance(files, str) else files
    return Renderer(MemoryLoader(files), engine="django", **{"inline_css": False, **options})


def html(files, context=None, **options):
    return renderer(files, **options).render("t", context).html


class Order:
    def price_in(self, currency):
        return 1

    @property
    def overdue(self):
        return self.typo

    @property
    def invoice(self):
        raise ObjectDoesNotExist


@pytest.mark.parametrize(
    ("source", "name"),
    [
        ("{{ nope }}", "nope"),
        ("{{ nope|upper }}", "nope"),
        ("{{ order.nope }}", "order.nope"),
        ("{{ order.price_in }}", "order.price_in"),
        ("{{ order.invoice.number }}", "order.invoice.number"),
        ("{{ order|default:no.pe }}", "no.pe"),
        ("{% for x in nope %}{% endfor %}", "nope"),
        ("{% if order and nope > 0 %}{% endif %}", "nope"),
        ("{% with alias=nope %}{{ alias }}{% endwith %}", "nope"),
        ("{% blocktranslate %}{{ nope }}{% endblocktranslate %}", "nope"),
        ("{% blocktrans count n=nope %}a{% plural %}b{% endblocktrans %}", "nope"),
        ("{% translate nope %}", "nope"),
        ("{% url 'order' nope %}", "nope"),
        ("{% greet nope %}", "nope"),
        ("{% card 'c' %}{{ nope }}{% endcard %}", "nope"),
        ("{% card nope %}\n{% now 'Y' %}\n{% endcard %}", "nope"),
    ],
)
def test_a_missing_value_is_an_error_that_names_it(project, source, name):
    with pytest.raises(MissingVariableError) as raised:
        html("{% load i18n shop %}\n" + source, {"order": Order()})
    assert (raised.value.name, raised.value.file, raised.value.line) == (name, "t.html", 2)


@pytest.mark.parametrize("test", ["order.overdue", "not order.overdue", "nope or order.overdue"])
def test_a_property_that_fails_in_a_condition_is_an_error_on_its_line(test):
    with pytest.raises(TemplateRenderError, match=r"t\.html:2: .*overdue raised AttributeError"):
        html(f"{{% if nope %}}\n{{% elif {test} %}}{{% endif %}}", {"order": Order()})


def test_text_filters_do_not_spell_out_none_an_enum_or_a_dict():
    status = Enum("Status", {"PAID": "paid"}, type=str).PAID
    assert html("{{ s }} {{ s|title }}{{ none|upper }}", {"s": status, "none": None}) == "paid Paid"
    with pytest.raises(TemplateRenderError):
        html("{{ user|upper }}", {"user": {"password_hash": "x"}})


@pytest.mark.parametrize(
    "source",
    [
        '{% blocktranslate %}<a href="{{ url }}">x</a>{% endblocktranslate %}',
        '{% card "c" %}<a href="{{ url }}">x</a>{% endcard %}',
        '<a href="{% firstof url %}">x</a>',
        "{% button url %}",
    ],
)
def test_a_value_is_guarded_inside_any_tag(project, source):
    files = {"t.html": "{% load i18n shop %}" + source, "button.html": '<a href="{{ url }}">'}
    with pytest.raises(TemplateRenderError, match="javascript:"):
        html(files, {"url": "javascript:alert(1)"})


def test_escape_does_not_make_a_value_fit_for_css():
    with pytest.raises(TemplateRenderError):
        html('<p style="color:{{ c|escape }}">', {"c": "red;position:fixed;"})


def test_nothing_is_escaped_in_a_text_part():
    source = "{{ x }} {% autoescape on %}{{ x }} {% firstof x %}{% endautoescape %} {{ x|escape }}"
    assert renderer({"t.txt": source}).render("t", {"x": "&"}).text == "& & & &amp;"


def test_an_mjml_block_needs_no_node():
    source = """{% load mjml %}{% mjml %}<mjml><mj-body><mj-section><mj-column>
    {% for x in rows %}<mj-text>{{ x }}</mj-text>{% endfor %}
    </mj-column></mj-section></mj-body></mjml>{% endmjml %}"""
    email = renderer(source).render("t", {"rows": ["a<b", "c"]})
    assert "<mj-" not in email.html
    assert email.text.split() == ["a<b", "c"]


def test_with_no_project_its_tags_and_filters_are_helpers():
    source = (
        "{% load shop i18n static %}{% load x from other %}{% url 'o' id=1 %} {% static 'a' %}\n"
        "{% box 2 as b %}{{ n }}{% endbox %}{{ b|money }}{% translate 'Yes' %}"
    )
    needed = renderer(source).describe("t").outlines["t.html"].helpers
    assert [(one.name, one.line) for one in needed] == [
        ("url", 1), ("static", 1), ("box", 2), ("money", 2)
    ]  # fmt: skip
    with pytest.raises(UnknownHelperError, match=r"t\.html:1: there is no tag named 'url'"):
        html(source)
    helpers = {
        "url": lambda name, id: f"/{name}/{id}",
        "static": str.upper,
        "box": lambda content, times: content * times,
        "money": "${}".format,
    }
    assert html(source, {"n": 7}, helpers=helpers) == "/o/1 A\n$77Yes"


def test_in_a_project_an_unknown_library_is_an_error(project):
    with pytest.raises(TemplateSyntaxError, match="'shpo' is not a registered tag library"):
        html("{% load shpo %}")


def test_an_error_in_a_tag_does_not_quote_the_recipients_data(project):
    with pytest.raises(TemplateRenderError, match=r"t\.html:1: no URL pattern") as raised:
        html("{% url 'order' token %}", {"token": "se/cret"})
    assert "se/cret" not in str(raised.value)


def test_the_folders_catalogue_serves_every_kind_of_message_and_is_put_away_after():
    catalogue = """
msgid "Hi"
msgstr "Moin"

msgctxt "door"
msgid "Open"
msgstr "Offen"

msgid "%(a)s in %(n)s box"
msgid_plural "%(a)s in %(n)s boxes"
msgstr[0] "%(n)s Kiste: %(a)s"
msgstr[1] "%(n)s Kisten: %(a)s"

msgid "Bad %(a)s"
msgstr "Falsch %(b)s"
"""
    source = (
        "{% load i18n %}{% language 'fr' %}{% trans 'Yes' %}{% endlanguage %} {{ _('Hi') }} "
        "{% trans 'Open' context 'door' %} {% blocktrans %}Bad {{ a }}{% endblocktrans %} "
        "{% blocktrans count n=n %}{{ a }} in {{ n }} box{% plural %}{{ a }} in {{ n }} boxes"
        "{% endblocktrans %}"
    )
    mail = renderer({"t.html": source, "_locales/de.po": catalogue})
    with translation.override("it"):
        assert mail.render("t", {"a": "<", "n": 2}, "de").html == (
            "Oui Moin Offen Bad &lt; 2 Kisten: &lt;"
        )
        assert translation.get_language() == "it"
    messages = mail.describe("t").outlines["t.html"].messages
    assert [(m.context, m.name, m.plural) for m in messages] == [
        (None, "Yes", None),
        (None, "Hi", None),
        ("door", "Open", None),
        (None, "Bad %(a)s", None),
        (None, "%(a)s in %(n)s box", "%(a)s in %(n)s boxes"),
    ]


def test_an_unclosed_block_is_reported_where_it_opens():
    files = {"t.html": "{% for a in b %}\n{% if c %}x\n\n{% endfor %}"}
    with pytest.raises(TemplateSyntaxError, match=r"t\.html:2: Unclosed tag"):
        renderer(files).render("t")


def test_blocks_are_the_parts_of_one_email():
    files = {
        "t.html": "{% extends '_base.html' %}"
        "{% block subject %}{{ block.super }}{{ x }}{% endblock %}"
        "{% block html %}<p>{{ x }}</p>{% endblock %}{% block plain %}{{ x }}!{% endblock %}",
        "_base.html": "{% block subject %}[Shop] {% endblock %}"
        "{% block html %}{% endblock %}{% block plain %}{% endblock %}",
    }
    email = renderer(files).render("t", {"x": "&"})
    assert (email.subject, email.html, email.text) == ("[Shop] &", "<p>&amp;</p>", "&!")


def test_the_outline_follows_loops_and_aliases():
    source = (
        "{% for l in order.lines.all %}{% with p=l.price %}{{ p|floatformat }}{% endwith %}"
        "{{ forloop.counter }}{% endfor %}{% if a or b > 1 %}{% endif %}"
        "{% firstof c as d %}{{ d }}{{ e|safe }}{{ f|default:g }}"
    )
    description = renderer(source).describe("t")
    variables = description.outlines["t.html"].variables
    assert [".".join(v.path) for v in variables] == [
        "order.lines.all", *["order.lines.all.[].price"] * 2, "a", "b", "c", "e", "f", "g"
    ]  # fmt: skip
    assert [v.path for v in variables if v.raw] == [("e",)]
    assert description.required == {"e"}


def test_the_outline_has_what_a_tag_compiles_after_its_content(project):
    source = (
        "{% load shop %}{% card a %}\n{% ifchanged b|unknown %}\n{% else %}{% endifchanged %}"
        "{% if c %}\n{% elif d %}{{ e }}{% endif %}{% endcard %}"
    )
    outline = renderer(source).describe("t").outlines["t.html"]
    assert [(*v.path, v.line) for v in outline.variables] == [
        ("a", 1), ("b", 2), ("c", 3), ("d", 4), ("e", 4)
    ]  # fmt: skip
    assert [(helper.name, helper.line) for helper in outline.helpers] == [("unknown", 2)]


def test_it_is_refused_for_untrusted_templates():
    with pytest.raises(TemplateError, match="untrusted"):
        html("x", untrusted=True)


def endless():
    while True:
        yield 1


@pytest.mark.parametrize(
    ("source", "limit"),
    [
        ("{% for a in n %}{% for b in n %}{% endfor %}{% endfor %}", "loop_steps"),
        ("{% for a in endless %}{% endfor %}", "loop_steps"),
        ("{% if n %}" * 99 + "{% endif %}" * 99, "expression_depth"),
        ("{% for a in n %}{% if n %}" + "x" * 99 + "{% endif %}{% endfor %}", "output_size"),
    ],
)
def test_the_limits_hold(source, limit):
    with pytest.raises(TemplateLimitError) as raised:
        html(
            source,
            {"n": range(999), "endless": endless},
            limits=Limits(loop_steps=5000, output_size=5000),
        )
    assert raised.value.limit == limit
