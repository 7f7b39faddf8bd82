import pytest

from renderers import TemplateError, TemplateNotFoundError
from tests.support.folders import in_memory

PATHS = 'search_paths = ["web", { path = "modules/events/templates", prefix = "events" }]'
FILES = {
    "mailstudio.toml": PATHS,
    "web/base.txt": "web[{% block b %}{% endblock %}]",
    "modules/events/templates/base.txt": "events[{% block b %}{% endblock %}]",
}


@pytest.mark.parametrize("engine", ["jinja", "django"])
@pytest.mark.parametrize(
    ("name", "text"), [("base.txt", "web[x]"), ("events/base.txt", "events[x]")]
)
def test_search_paths_lead_to_includes_by_their_prefix(engine, name, text):
    source = f"{{% extends '{name}' %}}{{% block b %}}x{{% endblock %}}"
    renderer = in_memory(FILES | {"mail/a.txt": source, "mail/base.txt": "beside"}, engine=engine)
    assert renderer.render("mail/a").text == text


@pytest.mark.parametrize("name", ["eventsbase.txt", "events/../../../../x.txt"])
def test_a_prefix_is_a_whole_folder_name_and_leads_nowhere_else(name):
    with pytest.raises(TemplateNotFoundError):
        in_memory(FILES | {"a.txt": f"{{% include '{name}' %}}"}).render("a")


@pytest.mark.parametrize(
    ("entry", "problem"),
    [
        ('"../shared"', "must stay inside"),
        ('"/usr/share"', "must stay inside"),
        ('"wbe"', "no such folder"),
        ('{ folder = "web" }', "each of search_paths"),
    ],
)
def test_a_wrong_search_path_is_an_error_at_its_line(entry, problem):
    with pytest.raises(TemplateError, match=rf"mailstudio\.toml:2: .*{problem}"):
        in_memory(FILES | {"mailstudio.toml": f"\nsearch_paths = [{entry}]"})
