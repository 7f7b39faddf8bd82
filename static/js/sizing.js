// The width of the frames: scaling them to fit the canvas, and dragging their edges.
import { changed, navigate } from "./address.js";

// Smaller than this, text cannot be read, and the canvas scrolls instead.
const MIN_SCALE = 0.5;
const KEY_STEPS = { ArrowLeft: -10, ArrowDown: -10, ArrowRight: 10, ArrowUp: 10 };

const widthOf = (figure) => Number(figure.style.getPropertyValue("--width"));

export function fitFrames() {
  const row = document.getElementById("frames");
  if (!row) return;
  const figures = [...row.children];
  const { paddingLeft, columnGap } = getComputedStyle(row);
  const spare = 2 * parseFloat(paddingLeft) + (figures.length - 1) * parseFloat(columnGap);
  const room = row.clientWidth - spare;
  const wanted = figures.reduce((sum, figure) => sum + widthOf(figure), 0);
  const scale = Math.max(MIN_SCALE, Math.min(1, room / wanted));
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
