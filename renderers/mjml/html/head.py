"""The document around an email's body."""

import re
from collections.abc import Iterable, Mapping

from renderers.limits import Budget
from renderers.mjml.html.node import Page

_START = """<!doctype html>
<html lang="{lang}" dir="{dir}" xmlns="http://www.w3.org/1999/xhtml" \
xmlns:v="urn:schemas-microsoft-com:vml" xmlns:o="urn:schemas-microsoft-com:office:office">
<head><title>{title}</title>
"""
_RESETS = """\
<!--[if !mso]><!--><meta http-equiv="X-UA-Compatible" content="IE=edge"><!--<![endif]-->
<meta http-equiv="Content-Type" content="text/html; charset=UTF-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<style type="text/css">
#outlook a { padding:0; }
body { margin:0;padding:0;-webkit-text-size-adjust:100%;-ms-text-size-adjust:100%; }
table, td { border-collapse:collapse;mso-table-lspace:0pt;mso-table-rspace:0pt; }
img { border:0;height:auto;line-height:100%;outline:none;text-decoration:none;\
-ms-interpolation-mode:bicubic; }
p { display:block;margin:13px 0; }
</style>
<!--[if mso]><noscript><xml><o:OfficeDocumentSettings><o:AllowPNG/>\
<o:PixelsPerInch>96</o:PixelsPerInch></o:OfficeDocumentSettings></xml></noscript><![endif]-->
<!--[if lte mso 11]><style type="text/css">.mj-outlook-group-fix { width:100% !important; }\
</style><![endif]-->
"""
_FONT_FAMILY = re.compile(r'font-family:[^"}]*+', re.I)


def start(lang: str, direction: str, title: str) -> str:
    """Up to the part of the head that depends on the body."""
    return _START.format(lang=lang, dir=direction, title=title) + _RESETS


def style(sheets: Iterable[str]) -> str:
    css = "\n".join(sheets)
    return css and f'<style type="text/css">{css}</style>'


def font_links(fonts: Mapping[str, str], markup: str, budget: Budget) -> str:
    """Links for those of the fonts, given by name, that `markup` uses."""
    used = " ".join(set(_FONT_FAMILY.findall(markup))).lower() if fonts else ""
    urls = [url for name, url in budget.timed(fonts.items()) if name.lower() in used]
    links = "".join(f'<link href="{url}" rel="stylesheet" type="text/css">' for url in urls)
    imports = style(f"@import url({url});" for url in urls)
    return links and f"<!--[if !mso]><!-->{links}{imports}<!--<![endif]-->"


def desktop_styles(page: Page, in_outlook_web: bool) -> str:
    """The columns' widths. Thunderbird and Outlook on the web need copies without `@media`."""
    by_declarations: dict[str, list[str]] = {}
    for name, declarations in page.desktop_rules.items():
        by_declarations.setdefault(declarations, []).append(name)

    def rules(scope: str = "") -> str:
        return "\n".join(
            f"{', '.join(f'{scope}.{name}' for name in names)} {{ {declarations} }}"
            for declarations, names in by_declarations.items()
        )

    if not by_declarations:
        return ""
    screen = f"screen and (min-width:{page.breakpoint})"
    return (
        style([f"@media only {screen} {{ {rules()} }}"])
        + f'<style media="{screen}">{rules(".moz-text-html ")}</style>'
        + (style([rules("[owa] ")]) if in_outlook_web else "")
    )
