"""Pieces of regular expressions for HTML and CSS. Compile them with `re.S`.

None captures a group, and what is never closed runs to the end, so a search stays linear.
"""

#: A comment as XML and MJML end it.
COMMENT = r"<!--.*?(?:-->|\Z)"
#: A comment as a browser ends it, which `<!-->` and `--!>` do too.
BROWSER_COMMENT = r"<!--(?:-?>|(?:[^-]++|-(?!-!?>))*+(?:--!?>)?)"
#: From a tag's name up to its `>`. A quote opens a value only after `=`.
IN_TAG = r"""(?:[^>=]++|="[^"]*+"|=\s*+(?:"[^"]*+"|'[^']*+')?+)*+"""
CSS_COMMENT = r"/\*.*?(?:\*/|\Z)"
