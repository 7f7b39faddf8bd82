"""`mj-navbar`: a row of links, which can fold into a menu on a phone."""

from renderers.mjml.html.form import Form
from renderers.mjml.html.node import Node

_NAVBAR = Form("""
    {menu}
    <div class="mj-inline-links" style="">
      <mso><table plain align="{align}"><tr></mso>{content}<mso></tr></table></mso>
    </div>""")
_MENU = Form(
    """
    <!--[if !mso]><!-->
      <input type="checkbox" id="{key}" class="mj-menu-checkbox"
          style="display:none !important; max-height:0; visibility:hidden;" />
    <!--<![endif]-->
    <div class="mj-menu-trigger"
        style="display:none;max-height:0px;max-width:0px;font-size:0px;overflow:hidden;">
      <label for="{key}" class="mj-menu-label" align="{ico-align}" style="display:block;
          cursor:pointer;mso-hide:all;-moz-user-select:none;user-select:none;{color; font-size;
          font-family; text-transform; text-decoration; line-height; padding*;}">
        <span class="mj-menu-icon-open" style="mso-hide:all;">{ico-open}</span>
        <span class="mj-menu-icon-close" style="display:none;mso-hide:all;">{ico-close}</span>
      </label>
    </div>""",
    prefix="ico-",
)
_LINK = Form("""
    <mso><td style="{padding*;}" class="{outlook_classes}"></mso>
    <a class="{classes}" href="{href}" rel="{rel}" target="{target}" name="{name}"
        style="display:inline-block;{TYPE letter-spacing; text-transform; padding*;}">{content}</a>
    <mso></td></mso>""")

_WITHOUT_INPUTS = (
    "noinput.mj-menu-checkbox "
    "{ display:block!important; max-height:none!important; visibility:visible!important; }"
)
_ON_PHONES = """
    BOX ~ .mj-inline-links { display:none!important; }
    BOX:checked ~ .mj-inline-links, BOX ~ .mj-menu-trigger { display:block!important;
      max-width:none!important; max-height:none!important; font-size:inherit!important; }
    BOX ~ .mj-inline-links > a { display:block!important; }
    BOX:checked ~ .mj-menu-trigger .mj-menu-icon-close { display:block!important; }
    BOX:checked ~ .mj-menu-trigger .mj-menu-icon-open { display:none!important; }
""".replace("BOX", '.mj-menu-checkbox[type="checkbox"]')


def navbar(node: Node) -> str:
    attributes, page = node.attributes, node.page
    page.styles[_WITHOUT_INPUTS] = None
    page.add_phone_style(_ON_PHONES)
    folds = attributes.get("hamburger") == "hamburger"
    menu = _MENU(attributes, key=page.new_id()) if folds else None
    return _NAVBAR(attributes, menu=menu, content=node.children())


def link(node: Node) -> str:
    href = node.attributes.get("href")
    if base := node.inherited("base-url", "mj-navbar"):
        href = base + (href or "")
    return _LINK(
        node.attributes,
        href=href,
        classes=node.with_css_class("mj-link"),
        outlook_classes=node.css_classes("outlook"),
        content=node.element.content,
    )
