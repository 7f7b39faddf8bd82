"""The merge tags that mail providers fill in after an email has been handed to them."""

import re

#: By the name that `provider_tags` accepts: the provider's own name, and its tags.
PROVIDERS = {
    "mailchimp": ("Mailchimp", r"\*\|[A-Za-z][^|\n<>]{0,200}\|\*"),
    "mailgun": (
        "Mailgun",
        r"%(?:recipient(?:[._]\w+){0,4}|(?:tag_|mailing_list_)?unsubscribe_(?:url|email))%",
    ),
    "postmark": ("Postmark", r"\{\{\{?\s*+pm:unsubscribe\s*+\}\}\}?"),
    "sendgrid": (
        "SendGrid",
        r"<%\s*+asm_\w++\s*+%>|\[%\w++%\]|\{\{\{?\s*+unsubscribe(?:_preferences)?\s*+\}\}\}?"
        r"|\[(?:Unsubscribe(?:_Preferences)?|Weblink|Sender_\w++)\]",
    ),
}
MERGE_TAG = re.compile("|".join(f"(?P<{key}>{tags})" for key, (_, tags) in PROVIDERS.items()))


def provider_of(text: str) -> str | None:
    """The key in `PROVIDERS` of the one whose tag `text` starts with."""
    found = MERGE_TAG.match(text)
    return found.lastgroup if found else None
