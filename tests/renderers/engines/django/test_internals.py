"""What the engine needs of Django and cannot get by a documented name.

If one of these fails on a new Django, mend the engine before raising the bound in pyproject.toml.
"""

import tomllib

import django
from django.template import Context, Engine, defaultfilters
from django.utils import translation
from django.utils.functional import lazy
from django.utils.translation import trans_real
from packaging.requirements import Requirement

from tests.support.needs import REPOSITORY


def test_the_installed_django_is_within_the_bound():
    project = tomllib.loads((REPOSITORY / "pyproject.toml").read_text("utf-8"))["project"]
    versions = Requirement(project["optional-dependencies"]["django"][0]).specifier
    assert django.__version__ in versions
    assert "99" not in versions


def test_any_object_can_be_the_active_translation():
    class Shouting:
        gettext = staticmethod(str.upper)
        to_language = staticmethod(lambda: "xx")

    with translation.override("de"):
        assert trans_real._active.value is trans_real.translation("de")
        trans_real._active.value = Shouting()
        assert (translation.gettext("yes"), translation.get_language()) == ("YES", "xx")


def test_a_lazy_value_gives_its_result():
    assert lazy(list, list)("ab")._proxy____cast() == ["a", "b"]


def test_a_filter_for_text_is_known_by_its_wrapper():
    assert defaultfilters.upper.__code__.co_qualname.startswith("stringfilter.")


def test_a_context_is_a_list_of_dicts_and_nodes_are_run_by_render_annotated():
    context = Context({"a": 1})
    assert context.dicts[-1] == {"a": 1}
    template = Engine().from_string("{{ a }}")
    template.nodelist[0].render_annotated = lambda _: "ours"
    assert template.render(context) == "ours"
