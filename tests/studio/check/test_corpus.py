"""Real templates: a rule that starts to fire here must be right about them."""

import pytest

from renderers import Renderer
from studio.check import Checker
from tests.support.corpus import CORPUS, HELPERS, ROWS

#: Nearly all of them keep their subjects in code, and were written before these were asked for.
COMMON = {"missing-subject", "missing-lang", "table-role", "missing-alt"}
EXPECTED = {
    "dispatch": set(),
    "mailgun": {"empty-url", "insecure-url", "no-fixture"},
    "notifo": {"leftover-tag"},
    "saleor": {"leftover-tag", "never-shown"},
    "sendgrid": {"empty-url", "leftover-tag", "raw-value", "relative-url"},
    "shopify-ink": {"never-shown", "unused-partial"},
    "synapse": {"never-shown"},
    "unleash": {
        "leftover-tag",
        "never-shown",
        "raw-value",
        "text-lacks-link",
        "unbalanced-tag",
    },
    # Its templates call functions, which a JSON fixture cannot hold.
    "warehouse": {"missing-variable", "never-shown"},
}


@pytest.mark.parametrize("root", EXPECTED)
def test_only_the_known_faults_are_found(root):
    engine = next(row["engine"] for row in ROWS if row["root"] == root)
    renderer = Renderer(CORPUS / root, engine=engine, helpers=HELPERS)
    findings = Checker(renderer).check_folder().findings
    assert {finding.rule for finding in findings} - COMMON == EXPECTED[root]
