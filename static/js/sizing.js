// The width of the frames: scaling them to fit the canvas, and dragging their edges.
import { changed, navigate } from "./address.js";

// Smaller than this, text cannot be read, and the canvas scrolls instead.
const MIN_SCALE = 0.5;
// Clients are compared by their shapes, so they may be smaller, in rows of up to three.
const MIN_CLIENT_SCALE = 0.35;
const KEY_STEPS = { ArrowLeft: -10, ArrowDown: -10, ArrowRight: 10, ArrowUp: 10 };

const widthOf = (figure) => Number(figure.style.getPropertyValue("--width"));

export function fitFrames() {
  const row = document.getElementById("frames");
  if (!row) return;
  const figures = [...row.children];
  const { paddingLeft, columnGap } = getComputedStyle(row);
  const roomFor = (count) => row.clientWidth - 2 * parseFloat(paddingLeft) - (count - 1) * parseFloat(columnGap);
  const scaleFor = (count) =>
    Math.min(1, roomFor(count) / figures.slice(0, count).reduce((sum, figure) => sum + widthOf(figure), 0));
  const scale = row.matches(".clients")
    ? Math.floor(100 * ([3, 2].map(scaleFor).find((each) => each >= MIN_CLIENT_SCALE) ?? scaleFor(1))) / 100
    : Math.max(MIN_SCALE, scaleFor(figures.length));
  const room = roomFor(figures.length);
  document.body.style.setProperty("--scale", scale);
  for (const figure of figures) {
    const width = widthOf(figure) || Math.round(room);
    const zoom = scale < 1 ? ` · ${Math.round(scale * 100)}%` : "";
    figure.querySelector("output")?.replaceChildren(`${width} px${zoom}`);
    figure.querySelector("[role=slider]")?.setAttribute("aria-valuenow", width);
  }
}

function resize(figure, width) {
  const { ariaValueMin, ariaValueMax } = figure.querySelector("[role=slider]");
  const bounded = Math.min(Math.max(Math.round(width), ariaValueMin), ariaValueMax);
  figure.parentElement.classList.remove("fill");
  figure.style.setProperty("--width", bounded);
  fitFrames();
  return bounded;
}

const currentWidth = (figure) => Number(figure.querySelector("[role=slider]").ariaValueNow);

addEventListener("pointerdown", (down) => {
  const handle = down.target.closest(".handle");
  if (!handle) return;
  down.preventDefault();
  const figure = handle.parentElement;
  const start = currentWidth(figure);
  // The frame is centred, so it grows on both sides.
  const gain = handle.matches(".left") ? -2 : 2;
  figure.toggleAttribute("data-keep", true); // A reload must not snatch it from the pointer.
  handle.setPointerCapture(down.pointerId);
  handle.onpointermove = (move) => resize(figure, start + gain * (move.clientX - down.clientX));
  handle.onlostpointercapture = () => {
    handle.onpointermove = null;
    figure.removeAttribute("data-keep");
    navigate(changed(currentWidth(figure) === start ? {} : { width: currentWidth(figure) }));
  };
});

addEventListener("keydown", (event) => {
  if (!event.target.matches(".handle") || !(event.key in KEY_STEPS)) return;
  event.preventDefault();
  const figure = event.target.parentElement;
  const width = resize(figure, currentWidth(figure) + KEY_STEPS[event.key]);
  navigate(changed({ width }), { inPlace: true });
});

addEventListener("resize", fitFrames);
