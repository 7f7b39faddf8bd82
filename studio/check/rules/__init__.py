"""The registry. A new rule is one function, one line here, and one row in docs/check.md."""

from renderers.plugins import PluginTable
from studio.check.rules import (
    accessibility,
    catalogues,
    clients,
    escaping,
    failures,
    headers,
    hygiene,
    layout,
    links,
    locales,
    output,
    structure,
)
from studio.check.rules.rule import Fault, Rule, rule

__all__ = ["RULES", "Fault", "Rule", "rule"]

RULES: PluginTable[Rule] = PluginTable("mailstudio.rules", {
    each.name: each
    for each in (
        failures.syntax,
        failures.missing_file,
        failures.unknown_helper,
        failures.missing_variable,
        failures.limit,
        failures.invalid_mjml,
        failures.render_error,
        failures.invalid_fixture,
        failures.invalid_config,
        hygiene.no_emails,
        hygiene.no_fixture,
        hygiene.unused_partial,
        output.missing_subject,
        output.empty_subject,
        headers.invalid_header,
        output.leftover_tag,
        output.gmail_clip,
        output.near_gmail_clip,
        links.empty_url,
        links.relative_url,
        links.missing_image,
        links.localhost_url,
        links.insecure_url,
        links.text_lacks_link,
        escaping.raw_value,
        escaping.unencoded_query,
        locales.missing_locale,
        locales.untranslated_subject,
        locales.missing_translation,
        locales.variant_variables,
        locales.missing_lang,
        locales.missing_dir,
        catalogues.fuzzy_translation,
        catalogues.mismatched_translation,
        clients.unsupported_html,
        clients.unsupported_css,
        clients.gmail_style_size,
        structure.mjml_structure,
        structure.mjml_attribute,
        structure.unbalanced_tag,
        structure.unbalanced_comment,
        accessibility.missing_alt,
        accessibility.table_role,
        layout.overflow,
        layout.long_value_overflow,
        layout.low_contrast,
        layout.snapshot,
    )
})  # fmt: skip
