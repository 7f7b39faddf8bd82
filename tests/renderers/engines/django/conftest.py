import pytest
from django.test import override_settings

from renderers import MemoryLoader, Renderer

HERE = "tests.renderers.engines.django.project"


@pytest.fixture(autouse=True, scope="session")
def django_is_set_up():
    Renderer(MemoryLoader({"t.txt": ""}), engine="django").render("t")


@pytest.fixture
def project():
    """Settings as a project has them. Gives a function that adds to Django's own templates."""
    files = {}
    options = {
        "libraries": {"shop": HERE},
        "loaders": [("django.template.loaders.locmem.Loader", files)],
    }
    backend = {"BACKEND": "django.template.backends.django.DjangoTemplates", "OPTIONS": options}
    with override_settings(TEMPLATES=[backend], ROOT_URLCONF=HERE, STATIC_URL="https://cdn.test/"):
        yield files.update
