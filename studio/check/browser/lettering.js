// Each text and image: whether a reader sees it, and a text's colours and WCAG contrast.
() => {
  // A canvas turns any CSS colour, in whichever colour space, into sRGB.
  const pen = new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });
  const paint = (layers) => {
    for (const [colour, opacity] of layers) {
      pen.globalAlpha = opacity;
      pen.fillStyle = colour;
      pen.fillRect(0, 0, 1, 1);
    }
    return [...pen.getImageData(0, 0, 1, 1).data.slice(0, 3)];
  };
  const hex = (rgb) => "#" + rgb.map((part) => part.toString(16).padStart(2, "0")).join("");
  const luminance = (rgb) => {
    const [r, g, b] = rgb.map((part) => part / 255)
      .map((part) => (part <= 0.04045 ? part / 12.92 : ((part + 0.055) / 1.055) ** 2.4));
    return 0.2126 * r + 0.7152 * g + 0.0722 * b;
  };

  const probe = document.documentElement.appendChild(document.createElement("i"));
  probe.style.setProperty("color", "Canvas", "important");
  const canvas = getComputedStyle(probe).color;
  probe.remove();

  // The colours behind an element, from the back. Null if it is hidden.
  const backdrop = (element) => {
    const layers = [];
    let opacity = 1;
    let covered = false;
    let onPicture = false;
    for (let each = element; each; each = each.parentElement) {
      const style = getComputedStyle(each);
      const clipped = style.overflow !== "visible" && !(each.clientHeight && each.clientWidth);
      if (clipped && style.display !== "inline" && each.localName !== "img") return null;
      onPicture ||= !covered && style.backgroundImage !== "none";
      covered ||= style.backgroundColor.startsWith("rgb(");
      layers.unshift([style.backgroundColor, 1]);
      opacity *= style.opacity;
    }
    return opacity ? { layers: [[canvas, 1], ...layers], opacity, onPicture } : null;
  };

  // What VML paints is not known, and it may lie behind text that is not inside it.
  const shapes = Array.from(document.querySelectorAll("[data-vml]"), (each) =>
    each.getBoundingClientRect());
  const isOnShape = (box) => shapes.some((shape) =>
    box.left < shape.right && shape.left < box.right && box.top < shape.bottom && shape.top < box.bottom);

  const known = new Map();
  const colours = (style, { layers, opacity }) => {
    const key = `${style.color} ${opacity} ${layers}`;
    if (!known.has(key)) {
      const background = paint(layers);
      const colour = paint([[style.color, opacity]]);
      const [dark, light] = [luminance(colour), luminance(background)].sort((a, b) => a - b);
      const contrast = (light + 0.05) / (dark + 0.05);
      known.set(key, { colour: hex(colour), background: hex(background), contrast });
    }
    return known.get(key);
  };

  const found = [];
  const nodes = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT | NodeFilter.SHOW_ELEMENT);
  while (nodes.nextNode()) {
    const node = nodes.currentNode;
    const is_image = node.localName === "img";
    const element = is_image ? node : node.parentElement;
    const text = is_image ? node.alt || node.src.split("/").pop().slice(0, 100) : node.data ?? "";
    // Rules and bullets made of punctuation are ornaments.
    if (!/[\p{L}\p{N}]/u.test(text) || element.closest("[aria-hidden=true], style, script, title")) continue;
    const style = getComputedStyle(element);
    const size = parseFloat(is_image ? node.getAttribute("width") ?? Infinity : style.fontSize);
    const [box] = element.getClientRects();
    const isOnPage = box && (box.right > 0 || document.dir === "rtl") && box.bottom > -1;
    const behind = !(size <= 2) && style.visibility === "visible" && isOnPage && backdrop(element);
    const isMeasured = behind && !is_image && !behind.onPicture && !isOnShape(box);
    found.push({
      text: text.trim().replace(/\s+/g, " "),
      element: Number(element.closest("[data-mailstudio]")?.dataset.mailstudio ?? -1),
      is_image,
      is_shown: Boolean(behind),
      is_toggled: Boolean(element.closest("input:is([type=checkbox], [type=radio]) ~ *")),
      is_large: size >= 24 || (size >= 18.66 && style.fontWeight >= 700),
      ...(isMeasured && colours(style, behind)),
    });
  }
  // One string crosses to Python far more quickly than many objects do.
  return JSON.stringify(found);
}
