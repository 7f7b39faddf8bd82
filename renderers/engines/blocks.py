"""How the tags of a template language nest, which the source map and coverage go by."""

from dataclasses import dataclass

NEVER = "(?!)"


@dataclass(frozen=True, slots=True)
class Blocks:
    """Patterns that match from the start of a tag. Use them with `re.S`."""

    #: The two ends of a block, each with its name as the one group. A tag that nothing closes
    #: stands alone.
    opens: str = NEVER
    closes: str = NEVER
    #: A tag that starts another branch of its block, as `else` does.
    divides: str = NEVER
    #: Opens a block whose body may be skipped.
    conditional: str = NEVER
    #: Neither prints anything itself nor runs template text that is written elsewhere.
    quiet: str = NEVER
    #: Opens a block whose output the template can go on to read.
    captures: str = NEVER
    #: A whole stretch in which nothing may be inserted, such as a message to translate.
    sealed: str = NEVER


_TAG = r"\{%[-+]?\s*+"
_SEALED_NAMES = ("raw", "verbatim", "doc", "comment", "blocktrans", "blocktranslate")

#: Jinja, Nunjucks, Django and Liquid.
PERCENT_BLOCKS = Blocks(
    opens=rf"{_TAG}(?!set\b[^|]*=)(\w++)",
    closes=rf"{_TAG}end(\w++)",
    divides=rf"{_TAG}(?:else|elif|elsif|when|empty)\b",
    conditional=rf"{_TAG}(?:if|unless|for|case|tablerow)\b",
    quiet=rf"{_TAG}(?:#|(?:if|unless|for|case|set|assign|capture|macro|extends|import|from|load"
    r"|with|do|break|continue|autoescape|comment)\b)",
    captures=rf"{_TAG}(?:capture|set|filter|macro)\b",
    sealed="|".join(
        (
            *(rf"{_TAG}{name}\b.*?(?:{_TAG}end{name}\b[^}}]*+\}}|\Z)" for name in _SEALED_NAMES),
            # With a quoted message, it is Django's tag, which has no end.
            rf"""{_TAG}trans\b(?:(?!{_TAG}trans\b).)*?{_TAG}endtrans\b[^}}]*+\}}""",
        )
    ),
)

#: Handlebars and Mustache.
BRACE_BLOCKS = Blocks(
    opens=r"\{\{~?(?:#[>*]?|[<$^])\s*+([^\s}~]++)",
    closes=r"\{\{~?/\s*+([^\s}~]++)",
    divides=r"\{\{~?\s*+(?:else\b|\^\s*+~?\}\})",
    conditional=r"\{\{~?(?:#(?![>*])|\^)",
    quiet=r"\{\{~?(?:#\*|[=^]|#\s*+(?:if|unless|each|with)\b)",
    sealed=r"\{\{\{\{.*?(?:\{\{\{\{/[^}]*+\}+|\Z)|(?<!\\)\\\{\{.*?(?:\}\}+|\Z)"
    r"|\{\{#\s*+t\s*+\}\}.*?(?:\{\{/\s*+t\s*+\}\}|\Z)",
)
