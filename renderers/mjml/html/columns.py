"""`mj-column` and `mj-group`, and the gutters between columns."""

from math import floor

from renderers.mjml.html.form import Form
from renderers.mjml.html.lengths import (
    Length,
    decimal,
    integer,
    length,
    number,
    percentage,
    px,
    rounded,
)
from renderers.mjml.html.node import Node

_COLUMN = Form("""
    <div class="{classes}" style="font-size:0px;text-align:left;{direction;}display:inline-block;
        {vertical-align;}width:{phone_width};padding:{gutter};">{content}</div>""")
_BOX = "background-color; border*; border-radius;"
_OUTER_BOX = Form(f"{{{_BOX} vertical-align;}}border-collapse:{{collapse}};")
_INNER_BOX = Form(f"{{{_BOX}}}", prefix="inner-")
_ROWS = Form("""
    <table plain style="{box}border-collapse:{collapse};" width="100%">
      <tbody>{content}</tbody>
    </table>""")
_PADDED = Form("""
    <table plain width="100%" style="{separate}"><tbody><tr>
      <td style="{box}{padding*;}">{content}</td>
    </tr></tbody></table>""")
_ROW = Form("""
    <tr><td align="{align}" background="{backdrop}" class="{css-class}"
        style="background:{container-background-color};font-size:0px;{padding*;}
        word-break:break-word;">{content}</td></tr>""")
_GROUP = Form("""
    <div class="{classes}" style="font-size:0;line-height:0;text-align:left;display:inline-block;
        width:100%;{direction; vertical-align; background-color;}">
      <mso><table plain bgcolor="{colour}"><tr></mso>{content}<mso></tr></table></mso>
    </div>""")
_OUTLOOK_CELL = Form("""
    <mso><td align="{align}" class="{classes}"
        style="{vertical-align;}width:{pixels};padding:{gutter};"></mso>
      {content}
    <mso></td></mso>""")
_OUTLOOK_CELL_IN_GROUP = Form("""
    <mso><td style="{align; vertical-align;}width:{pixels};"></mso>{content}<mso></td></mso>""")

_PADDINGS = frozenset({"padding", "padding-top", "padding-right", "padding-bottom", "padding-left"})


def column(node: Node) -> str:
    gutter = _Gutter.beside(node)
    width = gutter.narrowed(_width(node)) if gutter else _width(node)
    if width.unit == "px":
        width = Length(rounded(width.size))
    classes = _width_class(node, width, number(width.size))
    group = node.ancestor("mj-group")
    in_group = group and group is node.parent
    padding = None
    if gutter:
        name, padding = gutter.class_name(width.unit), gutter.beside_column(width.unit)
        classes += f" {name}"
        if not group:
            node.page.desktop_rules[name] = f"padding: {padding} !important;"
            padding = gutter.around_stacked_column()
    return _COLUMN(
        node.attributes,
        classes=node.with_css_class(f"{classes} mj-outlook-group-fix"),
        phone_width=_width_in_group(node, width, bool(gutter)) if in_group else "100%",
        gutter=padding,
        content=_box(node),
    )


def group(node: Node) -> str:
    width, colour = _width(node), node.attributes.get("background-color")
    classes = _width_class(node, width, str(int(width.size)))
    return _GROUP(
        node.attributes,
        classes=node.with_css_class(f"{classes} mj-outlook-group-fix"),
        colour=None if colour == "none" else colour,
        content=node.children(_outlook_cell_in_group, px(_room_inside(node) - node.padding())),
    )


def row(child: Node, backdrop: str | None = None) -> str:
    """A child of a column or a hero, with its padding."""
    return _ROW(child.attributes, backdrop=backdrop, content=child.html())


def outlook_cell(child: Node) -> str:
    """A child of a section. Outlook puts only a table's cells side by side."""
    name, pixels, gutter = child.element.name, None, None
    if name in ("mj-column", "mj-group"):
        pixels = _outlook_width(child)
        gutter = _Gutter.beside(child) if name == "mj-column" else None
    return _OUTLOOK_CELL(
        child.only(("align", "vertical-align") if pixels else ("align",)),
        classes=child.css_classes("outlook"),
        pixels=pixels,
        gutter=gutter and gutter.beside_column("px"),
        content=child.html(),
    )


def _box(node: Node) -> str:
    """A column's rows. Padding needs a second table around them."""
    attributes = node.attributes
    taken = node.padding() + node.borders() + node.borders("inner-border")
    rows = node.children(row, px(_room_inside(node) - taken))
    box = _OUTER_BOX(attributes, collapse=node.separate())
    padded = not _PADDINGS.isdisjoint(attributes)
    html = _ROWS(
        {"box": _INNER_BOX(attributes) if padded else box, "content": rows},
        collapse=node.separate("inner-border-radius"),
    )
    if padded:
        separate = node.separate() and "border-collapse:separate;"
        html = _PADDED(attributes, separate=separate, box=box, content=html)
    return html


def _outlook_cell_in_group(child: Node) -> str:
    pixels = _outlook_width(child)
    return _OUTLOOK_CELL_IN_GROUP(child.attributes, pixels=pixels, content=child.html())


def _width(node: Node) -> Length:
    """As it is written, or else an equal share. `auto` is no width, and must not count as 0."""
    written = node.attributes.get("width") or ""
    return length(written) if any(map(str.isdigit, written)) else Length(100 / node.sharers, "%")


def _outlook_width(node: Node) -> str:
    pixels = _width(node).pixels(decimal(node.room))
    return px(pixels if node.element.name == "mj-group" else rounded(pixels))


def _room_inside(node: Node) -> float:
    room, written = decimal(node.room), node.attributes.get("width")
    return length(written).pixels(room) if written else int(room / node.sharers)


def _width_class(node: Node, width: Length, size: str) -> str:
    name = f"mj-column-{'per' if width.unit == '%' else 'px'}-{size.replace('.', '-')}"
    node.page.desktop_rules[name] = f"width:{width} !important; max-width: {width};"
    return name


def _width_in_group(node: Node, width: Length, narrowed: bool) -> str:
    """A group's columns stay side by side on a phone, so their widths must be relative."""
    if width.unit != "%":
        return str(Length(round(percentage(width.size, integer(node.room)), 6), "%"))
    return str(width) if narrowed else node.attributes.get("width") or f"{int(width.size)}%"


class _Gutter:
    """The space that a section's `gutter` leaves between one column and its neighbours."""

    def __init__(self, node: Node, written: str, columns: int) -> None:
        self.length = length(written)
        self.room = decimal(node.room)
        self.index, self.columns = node.index, columns
        self.first, self.last = node.index == 0, node.index == columns - 1
        self.rtl = node.inherited("direction", "mj-group", "mj-section", "mj-wrapper") == "rtl"

    @classmethod
    def beside(cls, node: Node) -> "_Gutter | None":
        if node.parent and (written := node.inherited("gutter", "mj-section", "mj-wrapper")):
            return cls(node, written, len(node.parent.element.children))
        return None

    def size(self, unit: str) -> float:
        if (unit, self.length.unit) == ("%", "px"):
            return percentage(self.length.size, self.room)
        return self.length.pixels(self.room) if unit == "px" else self.length.size

    def narrowed(self, width: Length) -> Length:
        """Each column gives up an equal part. The first ones get the pixels that are left over."""
        given_up = self.size(width.unit) * (self.columns - 1) / self.columns
        size = max(0, round(width.size - given_up, 6))
        if width.unit == "px":
            size = floor(size) + (self.index < rounded(self.columns * (size - floor(size))))
        return Length(size, width.unit)

    def class_name(self, unit: str) -> str:
        size = number(rounded(self.size(unit)) if unit == "px" else round(self.size(unit), 6))
        amount = f"{'per' if unit == '%' else unit}-{size.replace('.', '-')}"
        return f"mj-column-gutter-{self.columns}-{self.index + 1}-{amount}{'-rtl' * self.rtl}"

    def beside_column(self, unit: str) -> str:
        before = after = self.size(unit) / 2
        if unit == "px":
            before = rounded(self.size(unit)) // 2
            after = rounded(self.size(unit)) - before
        before, after = 0 if self.first else before, 0 if self.last else after
        return _padding((0, before, 0, after) if self.rtl else (0, after, 0, before), unit)

    def around_stacked_column(self) -> str:
        half = self.size("%") / 2
        return _padding((0 if self.first else half, 0, 0 if self.last else half, 0), "%")


def _padding(sides: tuple[float, ...], unit: str) -> str:
    return " ".join(number(round(side, 6)) + unit for side in sides)
