"""A tag that an author has commented out cannot fail an email."""

import pytest

from renderers import MissingVariableError, TemplateRenderError
from tests.support.dialects import every_dialect
from tests.support.folders import in_memory

MJML = "<mjml><mj-body>{}<mj-section><mj-column><mj-text>{}</mj-text></mj-column></mj-section>"


@every_dialect
def test_a_missing_variable_in_a_comment_is_no_error(dialect):
    if dialect.engine in ("react", "pug"):
        pytest.skip("it has comments of its own")
    renderer = dialect.renderer('<!-- <a href="[[old]]">[[old]]</a> --><p>Hi [[name]]</p>')
    assert renderer.render("t", {"name": "Ada"}).text == "Hi Ada"
    assert '<!-- <a href="7">7</a> -->' in renderer.render("t", {"name": "A", "old": 7}).html
    assert "old" not in renderer.describe("t").required
    with pytest.raises(TemplateRenderError, match="name"):
        renderer.render("t")


@pytest.mark.parametrize(
    "files",
    [
        {"t.html": "<!--\n{% for x in old %}{{ x.y|upper }}{% else %}{% endfor %}\n-->{{ name }}"},
        {"t.html": "{% include '_a.html' %}{{ name }}", "_a.html": "<!-- {{ old }} -->"},
        {"t.html": "<!-- {% include '_a.html' %} -->{{ name }}", "_a.html": "{{ old }}"},
        {"t.html": "---\nlayout: a\n---\n{{ name }}", "_a.html": "<!--{{ old }}-->{{ content }}"},
        {
            "t.html": "{% extends '_a.html' %}{% block b %}{{ name }}{% endblock %}",
            "_a.html": "<!-- {{ old }} -->{% block b %}{% endblock %}",
        },
        {"t.html": "<!-- {% if name %} -->{{ name }}<!-- {% endif %} --><!-- {{ old }} -->"},
        {"t.html": "{% for x in letters %}{{ x }}{% endfor %}<!-- {{ old }} -->"},
        {"t.html": "<style>p { /* color: {{ old }}; */ margin: 0 }</style><p>{{ name }}</p>"},
        {"t.mjml": MJML.format("<!-- {{ old }} -->", "{{ name }}") + "</mj-body></mjml>"},
        {"t.md": "---\nsubject: s\n---\n<!-- {{ old }} -->\n\n{{ name }}"},
    ],
)
def test_wherever_the_comment_is(files):
    renderer = in_memory(files)
    for _ in range(3):
        assert renderer.render("t", {"name": "Ada", "letters": iter("Ada")}).text == "Ada"
    assert "old" not in renderer.describe("t").required


@pytest.mark.parametrize(
    "files",
    [
        {"t.html": "<!--[if mso]>{{ old }}<![endif]-->"},
        {"t.html": "<!--[if !mso]><!-->{{ old }}<!--<![endif]-->"},
        {"t.html": "<style><!-- p { color: {{ old }} } --></style>"},
        {"t.html": '<p title="<!-- {{ old }} -->">'},
        {"t.html": "{% if 0 %}<!--{% endif %}{{ old }}{% if 0 %}-->{% endif %}"},
        {"t.html": "<!-- {% for x in old %} -->a<!-- {% endfor %} -->"},
        {"t.html": "<!-- {{ other }} -->{{ old }}"},
        {"t.txt": "<!-- {{ old }} -->"},
        {"t.md": "---\nsubject: s\n---\n`<!-- {{ old }} -->`"},
    ],
)
def test_what_a_reader_may_see_still_needs_its_variables(files):
    with pytest.raises(MissingVariableError, match="old"):
        in_memory(files).render("t")
