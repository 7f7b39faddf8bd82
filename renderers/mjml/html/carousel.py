"""`mj-carousel`: pictures that take turns, where a client has radio buttons."""

from renderers.mjml.html.form import Form
from renderers.mjml.html.lengths import integer
from renderers.mjml.html.node import Node

_CAROUSEL = Form("""
    <!--[if !mso]><!-->
    <div class="mj-carousel">
      {radios}
      <div class="mj-carousel-content {own}-content"
          style="display:table;width:100%;table-layout:fixed;text-align:center;font-size:0px;">
        {thumbnails}
        <table plain width="100%" class="mj-carousel-main"
            style="caption-side:top;display:table-caption;table-layout:fixed;width:100%;">
          <tbody><tr>
            {previous}
            <td style="padding:0px;"><div class="mj-carousel-images">{images}</div></td>
            {next}
          </tr></tbody>
        </table>
      </div>
    </div>
    <!--<![endif]-->
    {fallback}""")
_RADIO = Form("""
    <input class="mj-carousel-radio {own}-radio {own}-radio-{place}" checked="{checked}"
        type="radio" name="mj-carousel-radio-{key}" id="{own}-radio-{place}"
        style="display:none;mso-hide:all;" />""")
_THUMBNAIL = Form("""
    <a style="border:{tb-border};border-radius:{tb-border-radius};display:{display};
        overflow:hidden;width:{tb-width};" href="#{place}" target="{target}"
        class="mj-carousel-thumbnail {own}-thumbnail {own}-thumbnail-{place} {classes}">
      <label for="{own}-radio-{place}">
        <img style="display:block;width:100%;height:auto;" src="{src}" alt="{alt}"
            width="{pixels}" />
      </label>
    </a>""")
_ARROWS = Form("""
    <td class="{own}-icons-cell" style="font-size:0px;display:none;mso-hide:all;padding:0px;">
      <div class="mj-carousel-{way}-icons" style="display:none;mso-hide:all;">{content}</div>
    </td>""")
_ARROW = Form("""
    <label for="{own}-radio-{place}" class="mj-carousel-{way} mj-carousel-{way}-{place}">
      <img src="{src}" alt="{way}" style="display:block;width:{icon-width};height:auto;"
          width="{pixels}" />
    </label>""")
_IMAGE = Form("""
    <img title="{title}" src="{src}" alt="{alt}" width="{pixels}" border="0"
        style="{border-radius;}display:block;width:{room};max-width:100%;height:auto;" />""")
_LINK = Form('<a href="{href}" rel="{rel}" target="_blank">{content}</a>')
_SLIDE = Form('<div class="{classes}" style="{style}">{content}</div>')


def carousel(node: Node) -> str:
    attributes, count = node.attributes, len(node.element.children)
    key = node.page.new_id()
    own = f"mj-carousel-{key}"
    # Its CSS has selectors for each image, which count all the others.
    node.page.check_size(20 * count**2)
    if count:
        node.page.own_styles.append(_style(own, count, attributes))
        node.page.budget.allocate(len(node.page.own_styles[-1]))

    def radio(child: Node) -> str:
        checked = None if child.index else "checked"
        return _RADIO({"own": own, "key": key, "place": child.index + 1, "checked": checked})

    def thumbnail(child: Node) -> str:
        return _THUMBNAIL(
            child.attributes,
            own=own,
            place=child.index + 1,
            classes=child.css_classes("thumbnail"),
            display="none" if attributes["thumbnails"] == "supported" else "inline-block",
            src=child.attributes.get("thumbnails-src") or child.attributes.get("src"),
            pixels=integer(child.attributes["tb-width"]),
        )

    def arrows(way: str, src: str) -> str:
        shared = {"own": own, "way": way, "src": src, "pixels": integer(attributes["icon-width"])}
        node.page.check_size(count * (len(src) + len(attributes["icon-width"])))
        labels = (_ARROW(attributes, place=place + 1, **shared) for place in range(count))
        return _ARROWS(shared, content="".join(labels))

    thumbnails = None
    if attributes["thumbnails"] in ("visible", "supported"):
        looks = node.only(("tb-border", "tb-border-radius"))
        looks["tb-width"] = attributes.get("tb-width") or "110px"
        thumbnails = node.children(thumbnail, handed_down=looks)
    corners = node.only(("border-radius",))
    first = node.children(handed_down=corners, elements=node.element.children[:1])
    return _CAROUSEL(
        {"own": own, "radios": node.children(radio), "thumbnails": thumbnails},
        previous=arrows("previous", attributes["left-icon"]),
        images=node.children(handed_down=corners),
        next=arrows("next", attributes["right-icon"]),
        fallback=first and f"<!--[if mso]>{first}<![endif]-->",
    )


def image(node: Node) -> str:
    html = _IMAGE(node.attributes, room=node.room, pixels=integer(node.room))
    return _SLIDE(
        {"style": "display:none;mso-hide:all;" if node.index else ""},
        classes=node.with_css_class(f"mj-carousel-image mj-carousel-image-{node.index + 1}"),
        content=_LINK(node.attributes, content=html) if node.attributes.get("href") else html,
    )


def _style(own: str, count: int, attributes: dict[str, str]) -> str:
    """Each radio button reaches the pictures through the sibling elements that follow it."""

    def each(selector: str) -> str:
        return ",".join(
            selector.format(
                place=index + 1,
                next=(index + 1) % count + 1,
                previous=(index - 1) % count + 1,
                before="+ * " * index,
                after="+ * " * (count - index - 1),
            )
            for index in range(count)
        )

    chosen = f".{own}-radio-{{place}}:checked {{after}}+ .mj-carousel-content"
    hovered = "{after}+ .mj-carousel-main .mj-carousel-image"
    hide, show = "{ display:none !important; }", "{ display:block !important; }"
    return f"""
    .mj-carousel {{ -webkit-user-select:none; -moz-user-select:none; user-select:none; }}
    .{own}-icons-cell {{
      display:table-cell !important; width:{attributes["icon-width"]} !important; }}
    .mj-carousel-radio, .mj-carousel-next, .mj-carousel-previous {hide}
    .mj-carousel-thumbnail, .mj-carousel-next, .mj-carousel-previous {{
      touch-action:manipulation; }}
    {each(f".{own}-radio:checked {{before}}+ .mj-carousel-content .mj-carousel-image")} {hide}
    {each(chosen + " .mj-carousel-image-{place}")} {show}
    .mj-carousel-previous-icons, .mj-carousel-next-icons,
    {each(chosen + " .mj-carousel-next-{next}")},
    {each(chosen + " .mj-carousel-previous-{previous}")} {show}
    {each(f"{chosen} .{own}-thumbnail-{{place}}")} {{
      border-color:{attributes["tb-selected-border-color"]} !important; }}
    {each(f"{chosen} .{own}-thumbnail")} {{ display:inline-block !important; }}
    .mj-carousel-image img + div, .mj-carousel-thumbnail img + div {hide}
    {each(f".{own}-thumbnail:hover {hovered}")} {hide}
    .mj-carousel-thumbnail:hover {{
      border-color:{attributes["tb-hover-border-color"]} !important; }}
    {each(f".{own}-thumbnail-{{place}}:hover {hovered}-{{place}}")} {show}
    .mj-carousel noinput {show}
    .mj-carousel noinput .mj-carousel-image-1 {show}
    .mj-carousel noinput .mj-carousel-arrows, .mj-carousel noinput .mj-carousel-thumbnails {hide}
    [owa] .mj-carousel-thumbnail {hide}
    @media screen yahoo {{
      .{own}-icons-cell, .mj-carousel-previous-icons, .mj-carousel-next-icons {hide}
      .{own}-radio-1:checked {"+ * " * (count - 1)}+ .mj-carousel-content .{own}-thumbnail-1 {{
        border-color:transparent; }}
    }}"""
