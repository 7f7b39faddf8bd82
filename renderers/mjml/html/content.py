"""The plain components: text, buttons, images, dividers, spacers and tables."""

from renderers.mjml.html.form import Form
from renderers.mjml.html.lengths import decimal, integer, length, px
from renderers.mjml.html.node import Node

_TEXT = Form("""
    <div style="{TYPE letter-spacing; text-transform; height;}text-align:{align};">
      {content}
    </div>""")
_OUTLOOK_HEIGHT = Form("""
    <mso><table plain><tr><td height="{height}" style="vertical-align:top;{height;}"></mso>
      {content}
    <mso></td></tr></table></mso>""")
_BUTTON = Form("""
    <table plain style="border-collapse:separate;{width;}line-height:100%;"><tbody><tr>
      <td align="center" bgcolor="{colour}" role="presentation" valign="{vertical-align}"
          style="{border*; border-radius;}cursor:auto;{font-style; height;}
          mso-padding-alt:{inner-padding};{text-align;}background:{background-color};">
        <{tag} href="{href}" name="{name}" rel="{rel}" title="{title}" target="{target}"
            style="display:inline-block;width:{label_width};background:{background-color};
            {TYPE letter-spacing; text-transform;}margin:0;padding:{inner-padding};
            mso-padding-alt:0px;{border-radius;}">{content}</{tag}>
      </td>
    </tr></tbody></table>""")
_IMAGE = Form("""
    <img alt="{alt}" src="{src}" srcset="{srcset}" sizes="{sizes}" title="{title}"
        style="{border*; border-radius;}display:block;outline:none;text-decoration:none;
        {height; max-height;}{stretch}width:100%;{font-size;}" width="{pixels}"
        usemap="{usemap}" height="{tall}" />""")
_IMAGE_LINK = Form("""
    <a href="{href}" target="{target}" rel="{rel}" name="{name}" title="{title}">{content}</a>""")
_IMAGE_FRAME = Form("""
    <table plain style="{stretch}width:{outer};border-collapse:collapse;border-spacing:0px;"
        class="{fluid}"><tbody><tr>
      <td style="width:{inner};" class="{fluid}">{content}</td>
    </tr></tbody></table>""")
_FLUID_IMAGES = (
    "table.mj-full-width-mobile { width: 100% !important; } "
    "td.mj-full-width-mobile { width: auto !important; }"
)
_DIVIDER = Form("""
    <p style="border-top:{line};font-size:1px;margin:{margin};{width;}"></p>
    <mso><table plain align="{align}" width="{pixels}"
        style="border-top:{line};font-size:1px;margin:{margin};width:{pixels};">
      <tr><td style="height:0;line-height:0;">&nbsp;</td></tr>
    </table></mso>""")
_DIVIDER_MARGINS = {"left": "0px", "right": "0px 0px 0px auto"}
_SPACER = Form('<div style="{height;}line-height:{height};">&#8202;</div>')
_TABLE = Form("""
    <table cellpadding="{cellpadding}" cellspacing="{cellspacing}" role="{role}" width="{span}"
        border="0" style="{color; font-family; font-size; line-height; table-layout; width; border;}
        border-collapse:{collapse};">{content}</table>""")


def text(node: Node) -> str:
    html = _TEXT(node.attributes, content=node.element.content)
    return _OUTLOOK_HEIGHT(node.attributes, content=html) if node.attributes.get("height") else html


def button(node: Node) -> str:
    attributes = node.attributes
    href, colour = attributes.get("href") or None, attributes["background-color"]
    label_width = None
    if (width := attributes.get("width")) and length(width).unit == "px":
        label_width = px(integer(width) - node.padding("inner-padding") - node.borders())
    return _BUTTON(
        attributes,
        tag="a" if href else "p",
        href=href,
        target=href and attributes["target"],
        colour=None if colour == "none" else colour,
        label_width=label_width,
        content=node.element.content,
    )


def image(node: Node) -> str:
    attributes = node.attributes
    node.page.add_phone_style(_FLUID_IMAGES)
    pixels, height = node.inner_width(), attributes["height"] or None
    if width := attributes.get("width"):
        pixels = min(pixels, integer(width) if width != "auto" else pixels)
    full_width = attributes.get("full-width") == "full-width"
    stretch = "min-width:100%;max-width:100%;" if full_width else None
    tall = integer(height) if height and height != "auto" else height
    html = _IMAGE(attributes, pixels=pixels, tall=tall, stretch=stretch)
    if attributes.get("href"):
        html = _IMAGE_LINK(attributes, content=html)
    fluid = attributes.get("fluid-on-mobile", "") not in ("", "false")
    return _IMAGE_FRAME(
        {"stretch": stretch, "outer" if full_width else "inner": px(pixels), "content": html},
        fluid="mj-full-width-mobile" if fluid else None,
    )


def divider(node: Node) -> str:
    attributes = node.attributes
    room, width = integer(node.room) - node.padding(), length(attributes["width"])
    pixels = {"px": attributes["width"], "%": px(room * (int(width.size) / 100))}
    return _DIVIDER(
        attributes,
        line=" ".join(attributes[f"border-{part}"] for part in ("style", "width", "color")),
        margin=_DIVIDER_MARGINS.get(attributes["align"], "0px auto"),
        pixels=pixels.get(width.unit, px(room)),
    )


def spacer(node: Node) -> str:
    return _SPACER(node.attributes)


def table(node: Node) -> str:
    width = node.attributes["width"]
    return _TABLE(
        node.attributes,
        span=width if width == "auto" or width.endswith("%") else integer(width),
        collapse="separate" if decimal(node.attributes["cellspacing"]) > 0 else None,
        content=node.element.content,
    )
