"""Marks that earlier steps leave for the Markdown compiler, which takes them out."""

#: Put before HTML that holds blocks, which cannot be inside `<p>`. It is not a character.
HOLDS_BLOCKS = "\ufde0"
# These two are white space to every engine and to HTML, so they do no harm anywhere else.
#: In place of indentation that only lays out the template.
NO_SPACE = "\f"
#: At the end of a line that is to leave no trace if nothing is printed on it.
NO_LINE = "\t\f"
