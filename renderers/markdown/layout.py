"""A theme in one locale: the Markdown stage, and the layout of emails that name none."""

import re
from html import escape
from string import Template

from renderers.finishing.markup_stage import MarkupStage
from renderers.limits import Budget, Limits
from renderers.markdown.compiler import compile_markdown
from renderers.markdown.stage import MarkdownSource
from renderers.markdown.theme import Theme, label_color, readable
from renderers.skeleton import HOLE, Skeleton, well_formed

#: What follows `![words](` or a reference's `[name]:`.
_IMAGE = re.compile(r"""\](?:\(|:)\s*+<?((?<=<)[^<>"\n]++|[^\s<>()"]++)""")
_FONT = "-apple-system, BlinkMacSystemFont, 'Segoe UI', Roboto, Helvetica, Arial, sans-serif"
_TABLE = '<table role="presentation" cellpadding="0" cellspacing="0" border="0"'

_BEFORE = Template("""<!doctype html>
<html lang="$locale" dir="$direction">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="color-scheme" content="light dark">
<meta name="supported-color-schemes" content="light dark">
<title>$subject</title>
<style>
body { margin: 0; padding: 0; -webkit-text-size-adjust: 100% }
.page { background-color: #f3f4f6 }
.frame { padding: 32px 16px }
.column { max-width: 600px; table-layout: fixed }
.masthead, .content, .footer, .panel, .table { font-family: $font }
.masthead { padding: 0 0 24px; color: #111827; font-size: 20px; font-weight: 700 }
.content { padding: 32px 40px 20px; background-color: #ffffff; border-radius: 8px }
.content, .panel, .table { color: #374151; font-size: 16px; line-height: 1.5 }
.masthead, .content, .footer { word-wrap: break-word }
h1, h2, h3, h4, h5, h6 { margin: 24px 0 12px; color: #111827; font-size: 16px; line-height: 1.25 }
h1 { font-size: 26px }
h2 { font-size: 20px }
h1:first-child, h2:first-child, h3:first-child { margin-top: 0 }
p, pre { margin: 0 0 16px }
ul, ol { margin: 0 0 16px; padding: 0; margin-$start: 24px }
li { margin: 4px 0 }
li ul, li ol, .panel p:last-child, .panel ul:last-child, .panel ol:last-child { margin-bottom: 0 }
a { color: $link }
img { max-width: 100%; border: 0 }
hr { margin: 24px 0; border: 0; border-top: 1px solid #d1d5db }
code { font-family: Menlo, Consolas, monospace; font-size: 90% }
pre { padding: 12px 16px; background-color: #f3f4f6; border-radius: 6px; white-space: pre-wrap;
  direction: ltr; text-align: left }
th { color: #111827 }
div > blockquote { margin: 0 0 16px; padding-$start: 16px; border-$start: 3px solid #9ca3af }
div > table { margin: 0 0 16px }
div > table th, div > table td { padding: 4px 8px }
.footer { padding: 24px 16px 0; color: #4b5563; font-size: 13px; line-height: 1.5 }
.footer p { margin: 0 0 8px }
.footer a { color: #4b5563 }
</style>
<style>
@media (max-width: 480px) {
  .frame { padding: 20px 8px !important }
  .content { padding: 24px 20px 12px !important }
  .table { font-size: 14px !important; word-break: break-word !important }
}
@media (prefers-color-scheme: dark) {
  .page, .panel, pre { background-color: #111827 !important }
  .content { background-color: #1f2937 !important }
  .content, .panel, .table { color: #e5e7eb !important }
  .masthead, h1, h2, h3, h4, h5, h6, th { color: #f9fafb !important }
  .content a { color: $dark_link !important }
  .content a.button { color: $label !important }
  .table th, .table td, hr { border-color: #4b5563 !important }
  .footer, .footer a { color: #9ca3af !important }
  .logo { padding: 8px 12px !important; background-color: #ffffff !important;
    border-radius: 8px !important }
}
</style>
<!--[if mso]><style>td, th { font-family: 'Segoe UI', Arial, sans-serif !important }</style>\
<![endif]-->
</head>
<body class="page">
$table class="page" width="100%" lang="$locale" dir="$direction"><tr>\
<td class="frame" align="center">
<!--[if mso]>$table width="600"><tr><td><![endif]-->
$table class="column" width="100%">
$masthead<tr><td class="content" align="$start">""")
_AFTER = Template("""</td></tr>
$footer</table>
<!--[if mso]></td></tr></table><![endif]-->
</td></tr></table>
</body>
</html>
""")


class MarkdownLayout:
    """A theme in one locale."""

    def __init__(self, theme: Theme, locale: str, direction: str) -> None:
        self._options = (theme.color, direction)
        #: It compiles one file's output, before that goes into a layout of HTML or MJML.
        self.stage = MarkupStage(MarkdownSource, self._options)
        name = escape(well_formed(theme.name))
        logo = escape(well_formed(theme.logo))
        masthead = f'<img class="logo" src="{logo}" alt="{name}" height="40">' if logo else name
        footer = self._compile(well_formed(theme.footer))
        self._from_theme = masthead + footer
        self._before = _BEFORE.substitute(
            locale=escape(locale.replace("_", "-")),
            direction=direction,
            start="right" if direction == "rtl" else "left",
            subject=HOLE,
            font=_FONT,
            table=_TABLE,
            link=readable(theme.color, "#f3f4f6"),
            dark_link=readable(theme.color, "#1f2937"),
            label=label_color(theme.color),
            masthead=_row("masthead", masthead),
        )
        self._after = _AFTER.substitute(footer=_row("footer", footer))

    def around(self, content: Skeleton, subject: str) -> Skeleton:
        """The built-in layout around `content`, which is HTML by now."""
        return Skeleton((self._before, *content.chunks, self._after), [subject, *content.values])

    def image_tags(self, text: str) -> str:
        """HTML that names each image of the theme and of `text`, which is Markdown with holes."""
        return self._from_theme + "".join(f'<img src="{name}">' for name in _IMAGE.findall(text))

    def _compile(self, markdown: str) -> str:
        return compile_markdown(markdown, *self._options, Budget(Limits())) if markdown else ""


def _row(name: str, html: str) -> str:
    return html and f'<tr><td class="{name}" align="center">{html}</td></tr>\n'
