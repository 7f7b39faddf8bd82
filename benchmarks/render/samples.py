"""One receipt, spelled for each engine, and contexts whose values never repeat."""

import random
import re
from typing import Any

SUBJECT = "Your order {{ order.number }}"

_CONTROL = {
    "jinja": ("{% for line in order.lines %}", "{% endfor %}", "{% if $ %}", "{% endif %}"),
    "liquid": ("{% for line in order.lines %}", "{% endfor %}", "{% if $ %}", "{% endif %}"),
    "handlebars": ("{{#each order.lines}}", "{{/each}}", "{{#if $}}", "{{/if}}"),
    "mustache": ("{{#order.lines}}", "{{/order.lines}}", "{{#$}}", "{{/$}}"),
}
ENGINES = tuple(_CONTROL)

_CSS = """
body { margin: 0; padding: 0; background-color: #f4f4f7; color: #33363d; }
body, td, th { font-family: Helvetica, Arial, sans-serif; }
a { color: #2f5bd0; } a img { border: 0; } a:hover { text-decoration: none; }
h1 { margin-top: 0; font-size: 22px; font-weight: bold; } h3 { margin: 0; font-size: 14px; }
p { margin: 6px 0 18px; font-size: 16px; line-height: 1.6; } p + p { margin-top: 0; }
.wrapper { width: 100%; margin: 0; padding: 0; } .masthead { padding: 25px 0; text-align: center; }
.card { width: 570px; margin: 0 auto; background-color: #ffffff; } .cell { padding: 35px; }
.lines { width: 100%; padding: 25px 0 0; } .lines th { padding-bottom: 8px; font-size: 12px; }
.lines td { padding: 10px 0; font-size: 15px; } .lines tr:last-child td { font-weight: bold; }
.right { text-align: right; } .muted { color: #6b6e76; font-size: 13px; }
.button { display: inline-block; padding: 10px 18px; background-color: #2f5bd0; color: #ffffff; }
.panel { padding: 16px; background-color: #f4f4f7; } .footer { width: 570px; text-align: center; }
@media (max-width: 600px) { .card, .footer { width: 100% !important; } }
@media (prefers-color-scheme: dark) { body, .card { background-color: #222 !important; } }
"""
_ROW = """<tr><td><a href="{{ line.url }}">{{ line.title }}</a><br>
<span class="muted">{{ line.sku }}</span></td><td class="right">{{ line.quantity }}</td>
<td class="right">{{ line.price }}</td><td class="right">{{ line.total }}</td></tr>"""
_ROWS = f"""<tr><th align="left">Item</th><th class="right">Quantity</th><th class="right">Each</th>
<th class="right">Amount</th></tr>[each]{_ROW}[/each]
[if order.discount]<tr><td colspan="3">Discount</td><td>{{{{ order.discount }}}}</td></tr>[/if]
<tr><td colspan="3">Total</td><td class="right">{{{{ order.total }}}}</td></tr>"""
_GREETING = """<h1>Thank you, {{ customer.name }}</h1><p>We have your order {{ order.number }} of
{{ order.date }}, and will write again when it ships.</p>[if customer.member]<p>As a member you get
free returns.</p>[/if]"""
_ADDRESS = "{{ customer.name }}<br>{{ customer.street }}<br>{{ customer.city }}"
_NOTICE = """<h3>Good to know, part {n}</h3><p class="muted">You can send anything back within
30 days of delivery. Pack it as it came, print the label from your account and leave the parcel at
any post office. We refund to the card that you paid with, within a week of getting it. The details
are in our <a href="https://shop.example.com/help/{n}">help pages</a>.</p>"""

_COMMENT_BLOCKS = (
    "<p>…, and ….</p>",
    '<p>… <a href="https://example.org/posts/#">…</a> … &amp; …</p>',
    "<p><strong>…</strong> …<br>…?</p>",
    "<ul><li>…</li><li>…</li></ul>",
    "<blockquote><p>…</p></blockquote>",
)


def html_source(engine: str, notices: int) -> str:
    panels = "".join(
        '<table role="presentation" width="100%" cellpadding="0" cellspacing="0"><tr>'
        f'<td class="panel">{_NOTICE.format(n=n)}</td></tr></table>\n'
        for n in range(notices)
    )
    source = f"""<!DOCTYPE html><html lang="en"><head><meta charset="utf-8"><style>{_CSS}</style>
</head><body><table class="wrapper" role="presentation"><tr><td class="masthead">
<a href="https://shop.example.com">Shop</a></td></tr><tr><td align="center">
<table class="card" role="presentation"><tr><td class="cell">{_GREETING}
<table class="lines" cellpadding="0" cellspacing="0">{_ROWS}</table><p>{_ADDRESS}</p>
<p><a class="button" href="{{{{ order.url }}}}">See your order</a></p>{panels}</td></tr></table>
</td></tr><tr><td class="footer"><p class="muted">Sent to {{{{ customer.email }}}}.</p></td></tr>
</table></body></html>"""
    return _spelled(source, engine)


def mjml_source(engine: str, notices: int) -> str:
    def section(inside: str) -> str:
        return f'<mj-section background-color="#fff"><mj-column>{inside}</mj-column></mj-section>'

    sections = [
        f"<mj-text>{_GREETING}</mj-text><mj-table>{_ROWS}</mj-table>",
        f'<mj-text>{_ADDRESS}</mj-text><mj-button href="{{{{ order.url }}}}">See it</mj-button>',
        *(f"<mj-text>{_NOTICE.format(n=n)}</mj-text>" for n in range(notices // 3)),
    ]
    head = "<mj-head><mj-style>.right { text-align: right }</mj-style></mj-head>"
    body = "".join(map(section, sections))
    return _spelled(f"<mjml>{head}<mj-body>{body}</mj-body></mjml>", engine)


def _spelled(source: str, engine: str) -> str:
    each, end_each, when, end_when = _CONTROL[engine]
    source = source.replace("[each]", each).replace("[/each]", end_each)
    source = re.sub(
        r"\[if (\S+?)\](.*?)\[/if\]",
        lambda m: when.replace("$", m[1]) + m[2] + end_when.replace("$", m[1]),
        source,
        flags=re.S,
    )
    return source.replace("{{ line.", "{{ ") if each.startswith("{{") else source


def comment(n: int) -> str:
    """One to three blocks of five kinds, as a rich-text editor writes them: 155 orders of tags."""
    chance = random.Random(n)
    vocabulary = re.findall(r"\w+", _NOTICE.partition(">You")[2])

    def words(found: re.Match[str]) -> str:
        return " ".join(chance.choices(vocabulary, k=chance.randint(2, 12)))

    blocks = "".join(chance.choices(_COMMENT_BLOCKS, k=chance.randint(1, 3)))
    return re.sub("…", words, blocks).replace("#", str(n))


def context(n: int, rows: int, member: bool = True, discount: bool = False) -> dict[str, Any]:
    chance = random.Random(n)

    def money() -> str:
        return f"${chance.randrange(100, 99_999) / 100:.2f}"

    lines = [
        {
            "title": f"{chance.choice(['Pen & ink', 'Notebook', 'Desk lamp'])} no. {n}-{row}",
            "url": f"https://shop.example.com/items/{n}{row}?from=receipt&row={row}",
            "sku": f"SKU-{chance.randrange(10**6)}",
            "quantity": chance.randrange(1, 9),
            "price": money(),
            "total": money(),
        }
        for row in range(rows)
    ]
    customer = {"name": f"Zoë O'Neil {n}", "street": f"{n} Mill Lane", "city": f"York YO{n}"}
    order = {"number": f"A-{n}", "date": f"{n % 28 + 1} March", "total": money(), "lines": lines}
    order |= {"url": f"https://shop.example.com/orders/{n}", "discount": discount and money()}
    return {"customer": customer | {"email": f"z{n}@example.com", "member": member}, "order": order}
