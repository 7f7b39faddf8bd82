"""Pieces of regular expressions for HTML and CSS. Compile them with `re.S`.

None captures a group, and what is never closed runs to the end, so a search stays linear.
"""

#: A comment as XML and MJML end it.
COMMENT = r"<!--.*?(?:-->|\Z)"
CSS_COMMENT = r"/\*.*?(?:\*/|\Z)"
