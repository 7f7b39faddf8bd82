"""What spans the email's width: `mj-body`, `mj-wrapper`, `mj-section` and `mj-hero`."""

import re

from renderers.mjml.html.columns import outlook_cell, row
from renderers.mjml.html.form import Form
from renderers.mjml.html.lengths import decimal, integer, number, percentage, px, rounded
from renderers.mjml.html.node import Node

_BODY = Form("""
    <body id="{id}" class="{css-class}" style="word-spacing:normal;{background-color;}">
      {preview}
      <div aria-label="{label}" aria-roledescription="email" role="article" lang="{lang}"
          dir="{dir}" style="word-spacing:normal;{background-color;}">{content}</div>
    </body>""")
_SECTION = Form("""
    <div class="{classes}" style="{fill}margin:0px auto;max-width:{room};{border-radius;}
        overflow:{overflow};margin-top:{gap};">
      {over_picture}
      <table plain align="center" background="{picture}"
          style="{fill}width:100%;border-collapse:{collapse};"><tbody><tr>
        <td style="{border*; border-radius; direction;}font-size:0px;{padding*; text-align;}">
          <mso><table plain></mso>{content}<mso></table></mso>
        </td>
      </tr></tbody></table>
      {over_picture_end}
    </div>""")
_OUTLOOK_SECTION = Form("""
    <mso><table plain align="center" class="{classes}" style="width:{room};padding-top:{gap};"
        width="{pixels}" bgcolor="{colour}"><tr>
      <td style="line-height:0px;font-size:0px;mso-line-height-rule:exactly;"></mso>
        {content}
    <mso></td></tr></table></mso>""")
_FULL_WIDTH = Form("""
    <table plain align="center" class="{css-class}" background="{picture}"
        style="{fill}width:100%;"><tbody><tr><td>{content}</td></tr></tbody></table>""")
_WRAPPED = Form("""
    <mso><tr><td align="{align}" class="{classes}" width="{room}"></mso>
      {content}
    <mso></td></tr></mso>""")
_ROW = Form("<mso><tr></mso>{content}<mso></tr></mso>")
_COLOUR_FILL = Form("background:{background-color};{background-color;}")
_PICTURE_FILL = Form("""
    background:{colour}url('{background-url}') {x} {y} / {background-size} {background-repeat};
    background-position:{x} {y};{background-repeat; background-size;}""")
_OUTLOOK_PICTURE = Form("""
    <mso><v:rect style="{span}" xmlns:v="urn:schemas-microsoft-com:vml" fill="true" stroke="false">
      <v:fill origin="{origin}" position="{origin}" src="{background-url}"
          color="{background-color}" type="{kind}" size="{size}" aspect="{aspect}" />
      <v:textbox style="mso-fit-shape-to-text:true" inset="0,0,0,0"></mso>
        {content}
    <mso></v:textbox></v:rect></mso>""")
_HERO = Form("""
    <mso><table plain align="center" style="width:{room};" width="{pixels}"><tr>
      <td style="line-height:0;font-size:0;mso-line-height-rule:exactly;">
        <v:image style="border:0;height:{background-height};mso-position-horizontal:center;
            position:absolute;top:0;width:{picture_width};z-index:-3;" src="{picture}"
            xmlns:v="urn:schemas-microsoft-com:vml" /></mso>
    <div align="{align}" class="{css-class}" style="margin:0 auto;max-width:{room};">
      <table plain style="width:100%;"><tbody><tr style="vertical-align:top;">
        {strut}
        <td background="{picture}" height="{height}" style="background:{fill};
            {background-position;}background-repeat:no-repeat;
            {border-radius; padding*; vertical-align;}height:{css_height};">
          <mso><table align="{align}" border="0" cellpadding="0" cellspacing="0"
              style="width:{inner};" width="{inner_pixels}"><tr><td style="{inside}"></mso>
          <div align="{align}" class="mj-hero-content"
              style="{inside}float:{align};margin:0px auto;{width;}">
            <table plain style="width:100%;margin:0px;"><tbody><tr><td style="">
              <table plain style="width:100%;margin:0px;"><tbody>{content}</tbody></table>
            </td></tr></tbody></table>
          </div>
          <mso></td></tr></table></mso>
        </td>
        {strut}
      </tr></tbody></table>
    </div>
    <mso></td></tr></table></mso>""")
_HERO_INSIDE = Form("{background-color; padding*;}", prefix="inner-")
_STRUT = Form('<td style="width:0.01%;padding-bottom:{ratio};mso-padding-bottom-alt:0;"></td>')

_PERCENTAGE = re.compile(r"[0-9]+(?:\.[0-9]+)?%")
_ACROSS = {"left": 0, "center": 50, "right": 100}
_DOWN = {"top": 0, "center": 50, "bottom": 100}


def body(node: Node) -> str:
    return _BODY(node.attributes, content=node.children(room=node.attributes["width"]))


def section(node: Node) -> str:
    """A wrapper too, whose children go one below another."""
    attributes, room = node.attributes, node.room
    if node.element.name == "mj-wrapper":
        content = node.children(lambda child: _wrapped(child, room), px(node.inner_width()))
    else:
        content = _ROW({"content": node.children(outlook_cell, px(node.inner_width()))})
    picture = attributes.get("background-url") or None
    colour = attributes.get("background-color") or None
    fill = _COLOUR_FILL(attributes)
    if picture:
        x, y = _position(attributes)
        fill = _PICTURE_FILL(attributes, colour=colour and f"{colour} ", x=x, y=y)
    full_width = attributes.get("full-width") == "full-width"
    wrapper_gap = node.inherited("gap", "mj-wrapper", "mj-section")
    gap = wrapper_gap if node.index else None
    html = _SECTION(
        attributes,
        classes=None if full_width else attributes.get("css-class"),
        fill=None if full_width else fill,
        picture=None if full_width else picture,
        over_picture=picture and '<div style="line-height:0;font-size:0;">',
        over_picture_end=picture and "</div>",
        collapse=node.separate(),
        overflow=node.separate() and "hidden",
        room=room,
        gap=gap,
        content=content,
    )
    if picture and not full_width:
        html = _on_outlook_picture(attributes, f"width:{room};", html)
    html = _OUTLOOK_SECTION(
        {"room": room, "pixels": integer(room), "gap": gap, "content": html},
        classes=node.css_classes("outlook"),
        colour=None if wrapper_gap else colour,
    )
    if picture and full_width:
        html = _on_outlook_picture(attributes, "mso-width-percent:1000;", html)
    return _FULL_WIDTH(attributes, picture=picture, fill=fill, content=html) if full_width else html


def hero(node: Node) -> str:
    attributes, room = node.attributes, node.room
    picture = attributes.get("background-url") or None
    fill = [attributes["background-color"]]
    if picture:
        fill.append(f"url('{picture}') no-repeat {attributes['background-position']} / cover")
    height = strut = None
    if attributes["mode"] == "fluid-height":
        # Padding in percent is relative to the width, so it keeps the picture's proportions.
        tall, wide = (attributes.get(f"background-{side}") for side in ("height", "width"))
        ratio = f"{rounded(percentage(integer(tall), integer(wide)))}%" if tall and wide else None
        strut = _STRUT({"ratio": ratio})
    else:
        height = integer(attributes["height"]) - node.padding(sides=("top", "bottom"))
    inner = px(decimal(room) - node.padding())
    return _HERO(
        attributes,
        room=room,
        pixels=integer(room),
        inner=inner,
        inner_pixels=integer(inner),
        inside=_HERO_INSIDE(attributes),
        picture=picture,
        picture_width=attributes.get("background-width") or room,
        fill=" ".join(filter(None, fill)),
        strut=strut,
        height=height,
        css_height=None if height is None else px(height),
        content=node.children(
            lambda child: row(child, child.attributes.get("container-background-color")), inner
        ),
    )


def _wrapped(child: Node, room: str) -> str:
    classes = child.css_classes("outlook")
    return _WRAPPED(child.attributes, classes=classes, room=room, content=child.html())


def _position(attributes: dict[str, str]) -> tuple[str, str]:
    """Where the background picture is: across, then down."""
    match attributes["background-position"].split(" "):
        case [("top" | "bottom") as y]:
            x = "center"
        case [x]:
            y = "center"
        case [("top" | "bottom") as y, x] | ["center" as y, ("left" | "right") as x] | [x, y]:
            pass
        case _:
            x, y = "center", "top"
    get = attributes.get
    return get("background-position-x") or x, get("background-position-y") or y


def _on_outlook_picture(attributes: dict[str, str], span: str, content: str) -> str:
    """Outlook shows a background picture only in VML."""
    size, repeat = attributes["background-size"], attributes["background-repeat"]
    if size == "auto":
        # Only a tile keeps the picture's own size.
        fill: dict[str, object] = {"origin": "0.5, 0", "kind": "tile", "size": None, "aspect": None}
        return _OUTLOOK_PICTURE(attributes, span=span, content=content, **fill)
    x, y = _position(attributes)
    shares = [
        (integer(place) if _PERCENTAGE.fullmatch(place) else named.get(place, usual)) / 100
        for place, named, usual in ((x, _ACROSS, 50), (y, _DOWN, 0))
    ]
    origin = (share if repeat == "repeat" else (share * 100 - 50) / 100 for share in shares)
    return _OUTLOOK_PICTURE(
        attributes,
        span=span,
        content=content,
        origin=", ".join(map(number, origin)),
        kind="frame" if repeat == "no-repeat" else "tile",
        size="1,1" if size in ("cover", "contain") else size.replace(" ", ","),
        aspect=None if " " in size else "atleast" if size == "cover" else "atmost",
    )
