import pytest

from studio.check.browser.chromium import find_browser, open_browser
from tests.support.needs import missing


@pytest.fixture(scope="module")
def email_browser():
    if not find_browser():
        missing("needs Chrome or Chromium")
    with open_browser() as browser:
        yield browser
