"""A project's URLs and its library of tags."""

from django import template
from django.urls import path
from django.utils.html import format_html
from django.utils.safestring import mark_safe
from django.utils.translation import gettext

urlpatterns = [path("orders/<str:number>/", lambda request: None, name="order")]
register = template.Library()


@register.filter
def money(cents):
    return f"${cents / 100:.2f}"


@register.filter
def count_rows(order):
    return len(list(order["rows"]))


@register.simple_tag(takes_context=True)
def rows_in_context(context):
    return count_rows(context["order"])


register.simple_tag(count_rows)


@register.simple_tag
def echo(value):
    return value


@register.simple_tag
def greet(name, word="Hi"):
    return f"{word} {name}"


@register.simple_tag(takes_context=True)
def bold_name(context):
    return format_html("<b>{}</b>", context["name"])


@register.simple_tag
def styles():
    return mark_safe("color:red;margin:0")


@register.simple_tag
def yes():
    return gettext("Yes")


@register.inclusion_tag("button.html")
def button(url, label=None):
    return {"url": url, "label": label}


@register.simple_block_tag
def card(content, title):
    return format_html("<div><h2>{}</h2>{}</div>", title, content)


class Backwards(template.Node):
    def __init__(self, nodelist):
        self.nodelist = nodelist

    def render(self, context):
        return "".join([node.render_annotated(context) for node in self.nodelist][::-1] * 2)


@register.tag
def backwards(parser, token):
    nodelist = parser.parse(("endbackwards",))
    parser.delete_first_token()
    return Backwards(nodelist)
