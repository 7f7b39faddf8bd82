"""`mj-accordion`: titles that open their text, where a client has checkboxes."""

from renderers.mjml.components import COMPONENTS
from renderers.mjml.html.form import Form
from renderers.mjml.html.node import Node
from renderers.mjml.parser import Element

_ACCORDION = Form("""
    <table cellspacing="0" cellpadding="0" class="mj-accordion"
        style="width:100%;border-collapse:collapse;{border;}border-bottom:none;{font-family;}">
      <tbody>{content}</tbody>
    </table>""")
_ELEMENT = Form("""
    <tr class="{css-class}"><td style="padding:0px;{background-color;}">
      <label class="mj-accordion-element" style="font-size:13px;{font-family;}">
        <!--[if !mso | IE]><!-->
          <input class="mj-accordion-checkbox" type="checkbox" style="display:none;" />
        <!--<![endif]-->
        <div>{content}</div>
      </label>
    </td></tr>""")
_PART = Form("""
    <div class="{part}">
      <table cellspacing="0" cellpadding="0" style="width:100%;border-bottom:{border};">
        <tbody><tr>{cells}</tr></tbody>
      </table>
    </div>""")
_TITLE = Form("""
    <td class="{css-class}" style="width:100%;{background-color; color; font-size; font-weight;}
        font-family:{family};{padding*;}">{content}</td>""")
_ICONS = Form("""
    <!--[if !mso | IE]><!-->
    <td class="mj-accordion-ico"
        style="padding:16px;background:{background-color};vertical-align:{icon-align};">
      <img src="{icon-wrapped-url}" alt="{icon-wrapped-alt}" class="mj-accordion-more"
          style="display:none;width:{icon-width};height:{icon-height};" />
      <img src="{icon-unwrapped-url}" alt="{icon-unwrapped-alt}" class="mj-accordion-less"
          style="display:none;width:{icon-width};height:{icon-height};" />
    </td>
    <!--<![endif]-->""")
_TEXT = Form("""
    <td class="{css-class}" style="background:{background-color};font-family:{family};{font-size;
        font-weight; letter-spacing; line-height; color; padding*;}">{content}</td>""")

_STYLE = """
    noinput.mj-accordion-checkbox { display:block!important; }
    @media yahoo, only screen and (min-width:0) {
      .mj-accordion-element { display:block; }
      BOX[type="checkbox"], .mj-accordion-less { display:none!important; }
      BOX[type="checkbox"] + * .mj-accordion-title { cursor:pointer; touch-action:manipulation;
        -webkit-user-select:none; -moz-user-select:none; user-select:none; }
      BOX[type="checkbox"] + * .mj-accordion-content { overflow:hidden; display:none; }
      BOX[type="checkbox"] + * .mj-accordion-more { display:block!important; }
      BOX:checked + * .mj-accordion-content { display:block; }
      BOX:checked + * .mj-accordion-more { display:none!important; }
      BOX:checked + * .mj-accordion-less { display:block!important; }
    }
    .moz-text-html inputBOX + * .mj-accordion-title { cursor:auto; touch-action:auto;
      -webkit-user-select:auto; -moz-user-select:auto; user-select:auto; }
    .moz-text-html inputBOX + * .mj-accordion-content { overflow:hidden; display:block; }
    .moz-text-html inputBOX + * .mj-accordion-ico { display:none; }
    @goodbye { @gmail }
""".replace("BOX", ".mj-accordion-checkbox")
_HANDED_DOWN = (
    "border icon-align icon-width icon-height icon-position icon-wrapped-url icon-wrapped-alt "
    "icon-unwrapped-url icon-unwrapped-alt"
)


def accordion(node: Node) -> str:
    node.page.styles[_STYLE] = None
    content = node.children(handed_down=node.only(_HANDED_DOWN.split()))
    return _ACCORDION(node.attributes, content=content)


def element(node: Node) -> str:
    handed_down = node.only(_HANDED_DOWN.split())
    present = {child.name for child in node.element.children}

    def if_missing(name: str) -> str:
        if name in present:
            return ""
        attributes = {**COMPONENTS[name].defaults, **handed_down}
        return Node(node.page, Element(name), attributes, node.room, node).html()

    content = node.children(handed_down=handed_down)
    content = if_missing("mj-accordion-title") + content + if_missing("mj-accordion-text")
    return _ELEMENT(node.attributes, content=content)


def title(node: Node) -> str:
    attributes = node.attributes
    words = _TITLE(attributes, family=_font_family(node), content=node.element.content)
    icons = _ICONS(attributes)
    cells = words + icons if attributes["icon-position"] == "right" else icons + words
    return _PART(attributes, part="mj-accordion-title", cells=cells)


def text(node: Node) -> str:
    cell = _TEXT(node.attributes, family=_font_family(node), content=node.element.content)
    return _PART(node.attributes, part="mj-accordion-content", cells=cell)


def _font_family(node: Node) -> str | None:
    return (
        node.element.attributes.get("font-family")
        or node.inherited("font-family", "mj-accordion-element")
        or node.inherited("font-family", "mj-accordion")
    )
