"""`mj-social`: a row or a list of icons that link to social networks."""

from renderers.mjml.html.form import Form
from renderers.mjml.html.lengths import integer
from renderers.mjml.html.node import Node

_ACROSS = Form("""
    <mso><table plain align="{align}"><tr></mso>{content}<mso></tr></table></mso>""")
_CELL = Form("""
    <mso><td></mso>
    <table plain align="{align}" style="float:none;display:inline-table;">
      <tbody>{content}</tbody>
    </table>
    <mso></td></mso>""")
_DOWN = Form('<table plain style="margin:0px;"><tbody>{content}</tbody></table>')
_ELEMENT = Form('<tr class="{css-class}">{first}{second}</tr>')
_ICON = Form("""
    <td style="{padding*; vertical-align;}">
      <table plain style="background:{background-color};{border-radius;}width:{icon-size};">
        <tbody><tr><td style="padding:{icon-padding};font-size:0;height:{tall};
            vertical-align:middle;width:{icon-size};">{content}</td></tr></tbody>
      </table>
    </td>""")
_IMAGE = Form("""
    <img alt="{alt}" title="{title}" src="{src}" style="{border; border-radius;}display:block;"
        width="{pixels}" sizes="{sizes}" srcset="{srcset}" />""")
_LINK = Form('<a href="{href}" style="{style}" rel="{rel}" target="{target}">{content}</a>')
_LABEL = Form("""
    <td style="vertical-align:middle;padding:{text-padding};text-align:{align};">{content}</td>""")
_LABEL_STYLE = Form("{TYPE}")

_HANDED_DOWN = (
    "border border-radius color font-family font-size font-weight font-style icon-size "
    "icon-height icon-padding text-padding line-height text-decoration"
)
_ICONS = "https://www.mailjet.com/images/theme/v1/icons/ico-social/{}.png"
_ICON_NAMES = {"x": "twitter-x", "google": "google-plus"}
_COLOURS = {
    "dribbble": "#D95988", "facebook": "#3b5998", "github": "#000000", "google": "#dc4e41",
    "instagram": "#3f729b", "linkedin": "#0077b5", "medium": "#000000", "pinterest": "#bd081c",
    "snapchat": "#FFFA54", "soundcloud": "#EF7F31", "tumblr": "#344356", "twitter": "#55acee",
    "vimeo": "#53B4E7", "web": "#4BADE9", "x": "#000000", "xing": "#296366", "youtube": "#EB3323",
}  # fmt: skip
_SHARING = {
    "facebook": "https://www.facebook.com/sharer/sharer.php?u={}",
    "google": "https://plus.google.com/share?url={}",
    "linkedin": "https://www.linkedin.com/shareArticle?mini=true&url={}&title=&summary=&source=",
    "pinterest": "https://pinterest.com/pin/create/button/?url={}&media=&description=",
    "tumblr": "https://www.tumblr.com/widgets/share/tool?canonicalUrl={}",
    "twitter": "https://twitter.com/intent/tweet?url={}",
    "x": "https://twitter.com/intent/tweet?url={}",
    "xing": "https://www.xing.com/app/user?op=share&url={}",
}


def social(node: Node) -> str:
    attributes, handed_down = node.attributes, node.only(_HANDED_DOWN.split())
    if padding := attributes.get("inner-padding"):
        handed_down["padding"] = padding
    if attributes["mode"] != "horizontal":
        return _DOWN({"content": node.children(handed_down=handed_down)})
    cells = node.children(lambda each: _CELL(attributes, content=each.html()), "", handed_down)
    return _ACROSS(attributes, content=cells)


def element(node: Node) -> str:
    attributes, name = node.attributes, node.attributes.get("name", "")
    if (network := name.removesuffix("-noshare")) in _COLOURS:
        attributes["background-color"] = attributes.get("background-color") or _COLOURS[network]
        icon = _ICONS.format(_ICON_NAMES.get(network, network))
        attributes["src"] = attributes.get("src") or icon
    size = attributes["icon-size"]
    image, label = _IMAGE(attributes, pixels=integer(size)), node.element.content
    style = _LABEL_STYLE(attributes)
    if href := attributes.get("href"):
        href = _SHARING.get(name, "{}").format(href)
        image = _LINK(attributes, href=href, style=None, content=image)
        label = label and _LINK(attributes, href=href, style=style, content=label)
    elif label:
        label = f'<span style="{style}">{label}</span>'
    cells = [
        _ICON(attributes, tall=attributes.get("icon-height") or size, content=image),
        label and _LABEL(attributes, content=label),
    ]
    first, second = cells if attributes["icon-position"] == "left" else reversed(cells)
    return _ELEMENT(attributes, first=first, second=second)
