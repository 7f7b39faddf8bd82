"""Generated nestings of tags, in which every name must have the value that Jinja gives it."""

import jinja2
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from renderers import MemoryLoader, Renderer

NAMES = st.sampled_from("abc")
LEAVES = st.one_of(
    st.builds("{{{{ {} }}}}".format, NAMES),
    st.builds("{{% set {} = {} ~ 'x' %}}".format, NAMES, NAMES),
    st.just("{% include '_part.html' %}"),
)
WRAPPERS = [
    "{% if NAME|length is odd %}BODY{% else %}BODY{% endif %}",
    "{% if NAME|length > 1 %}BODY{% endif %}",
    "{% for NAME in 'pq' %}BODY{% endfor %}",
    "{% for NAME in 'pq' if NAME != a %}{{ loop.index }}BODY{% else %}BODY{% endfor %}",
    "{% with NAME = b ~ 'w' %}BODY{% endwith %}",
    "{% set NAME %}BODY{% endset %}",
    "{% filter upper %}BODY{% endfilter %}",
    "{% macro m(NAME='d') %}BODY{% endmacro %}{{ m() }}",
    "{% call(NAME) twice() %}BODY{% endcall %}",
]
# Jinja hides the context's value from inner scopes until an outer `set` of that name has run.
# Reading each name first avoids that quirk, which we do not share.
PREAMBLE = "{% macro twice() %}{{ caller('1') }}{{ caller('2') }}{% endmacro %}{{ a ~ b ~ c }}"
FILES = {"_part.html": "({{ a }}{{ b }}{{ c }})"}
CONTEXT = {"a": "A", "b": "B", "c": "C"}


def wrapped(bodies):
    def wrap(wrapper, name, body):
        return wrapper.replace("NAME", name).replace("BODY", "".join(body))

    return st.builds(wrap, st.sampled_from(WRAPPERS), NAMES, st.lists(bodies, max_size=3))


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], deadline=None)
@given(st.lists(st.recursive(LEAVES, wrapped, max_leaves=8), min_size=2, max_size=5))
def test_names_are_scoped_as_in_jinja(render, parts):
    source = PREAMBLE + "".join(parts)
    reference = jinja2.Environment(loader=jinja2.DictLoader(FILES), autoescape=True)
    assert render(source, CONTEXT, files=FILES) == reference.from_string(source).render(CONTEXT)


def test_a_shared_child_follows_a_parent_that_changes_between_renders():
    files = {"t.txt": "{% extends base %}{% block a %}{{ super() }}!{% endblock %}"}
    files |= {f"_{name}.txt": f"{{% block a %}}{name}{{% endblock %}}" for name in "xy"}
    renderer = Renderer(MemoryLoader(files))
    assert [renderer.render("t", {"base": f"_{n}.txt"}).text for n in "xyx"] == ["x!", "y!", "x!"]
