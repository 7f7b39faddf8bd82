// Each pair of text and background colours that a reader sees, with its WCAG contrast.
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

  // The colours behind an element, from the back. Null if it is hidden, or on a picture.
  const backdrop = (element) => {
    const layers = [];
    let opacity = 1;
    let covered = false;
    for (let each = element; each; each = each.parentElement) {
      const style = getComputedStyle(each);
      const clipped = style.overflow !== "visible" && !(each.clientHeight && each.clientWidth);
      if (clipped && style.display !== "inline") return null;
      if (!covered && style.backgroundImage !== "none") return null;
      covered ||= style.backgroundColor.startsWith("rgb(");
      layers.unshift([style.backgroundColor, 1]);
      opacity *= style.opacity;
    }
    return opacity ? { layers: [[canvas, 1], ...layers], opacity } : null;
  };

  const pairs = new Map();
  const texts = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
  while (texts.nextNode()) {
    const { data, parentElement: element } = texts.currentNode;
    // Rules and bullets made of punctuation are ornaments.
    if (!/[\p{L}\p{N}]/u.test(data) || element.closest("[aria-hidden=true]")) continue;
    const style = getComputedStyle(element);
    const size = parseFloat(style.fontSize);
    const shown = size > 2 && style.visibility === "visible" && element.getClientRects().length;
    const behind = shown && backdrop(element);
    if (!behind) continue;
    const background = paint(behind.layers);
    const colour = paint([[style.color, behind.opacity]]);
    const [dark, light] = [luminance(colour), luminance(background)].sort((a, b) => a - b);
    const is_large = size >= 24 || (size >= 18.66 && style.fontWeight >= 700);
    const key = `${colour} ${background} ${is_large}`;
    if (!pairs.has(key)) {
      pairs.set(key, {
        text: data.trim(),
        colour: hex(colour),
        background: hex(background),
        contrast: (light + 0.05) / (dark + 0.05),
        is_large,
      });
    }
  }
  return [...pairs.values()];
}
