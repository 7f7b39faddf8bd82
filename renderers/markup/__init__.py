"""The syntax of HTML, CSS and URLs, which every stage and tool reads in the same way."""
