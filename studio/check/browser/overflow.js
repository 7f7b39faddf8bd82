// What makes the page wider than the window, or null if nothing does.
() => {
  const root = document.documentElement;
  const limit = root.clientWidth;
  if (root.scrollWidth <= limit + 1) return null;

  const found = (element, text, fixed_width) => ({
    width: root.scrollWidth,
    element: element.localName,
    number: Number(element.closest("[data-mailstudio]")?.dataset.mailstudio ?? -1),
    text,
    fixed_width,
  });

  for (const element of document.body.querySelectorAll("*")) {
    const asked = [element.style.minWidth, element.style.width, element.getAttribute("width")]
      .find((width) => /^[\d.]+(px)?$/.test(width) && parseFloat(width) > limit);
    const actual = element.getBoundingClientRect().width;
    if (asked && actual >= parseFloat(asked) - 1) return found(element, "", asked);
  }

  // Otherwise it is the widest run of text that cannot wrap, or else an image.
  let widest = { size: 0, element: document.body, text: "" };
  const range = document.createRange();
  const texts = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
  while (texts.nextNode()) {
    const node = texts.currentNode;
    const wraps = !/^(nowrap|pre)$/.test(getComputedStyle(node.parentElement).whiteSpace);
    for (const run of node.data.matchAll(wraps ? /\S{8,}/g : /\S.*/g)) {
      range.setStart(node, run.index);
      range.setEnd(node, run.index + run[0].length);
      const size = Math.max(0, ...Array.from(range.getClientRects(), (box) => box.width));
      if (size > widest.size) widest = { size, element: node.parentElement, text: run[0] };
    }
  }
  for (const element of document.images) {
    if (element.width > widest.size) widest = { size: element.width, element, text: "" };
  }
  return widest.size > limit / 3 ? found(widest.element, widest.text, "") : found(root, "", "");
}
