// The live picture with its scale and hot spots, and the aircraft's condition above it.

import { byId, children, element, setPressed, setText } from "./dom.js";
import { recall, remember } from "./memory.js";
import { PALETTES, colourTables, gradient } from "./palettes.js";
import { paint, unpack } from "./picture.js";
import { duration, roundDown } from "./words.js";

const STALE_MS = 1500;

export class LiveView {
  #address = null;
  #condition = { tone: "idle", title: "Connecting", detail: "" };
  #picture = null;
  #takenMs = 0;
  #colours;
  #withMask = recall("mask", true);

  constructor() {
    const palette = byId("palette");
    palette.append(...Object.keys(PALETTES).map((name) => new Option(name)));
    palette.value = recall("palette", "Inferno");
    palette.onchange = () => this.#restyle();
    byId("mask").onclick = () => {
      this.#withMask = !this.#withMask;
      this.#restyle();
    };
    this.#restyle();
    // The page's own timer, so that a picture goes stale whatever has failed.
    setInterval(() => this.#showCondition(), 200);
  }

  show(address, condition) {
    if (address !== this.#address) this.#picture = null;
    this.#address = address;
    this.#condition = condition;
    this.#showCondition();
  }

  async showPicture(buffer) {
    const arrivedMs = performance.now();
    const picture = await unpack(buffer);
    if (picture.address !== this.#address) return;
    this.#picture = picture;
    this.#takenMs = arrivedMs - 1000 * picture.age_s;
    paint(byId("pixels"), picture, this.#colours, this.#withMask);
    byId("picture").style.setProperty("--aspect", picture.width / picture.height);
    labelScale(picture);
    markSpots(picture);
    this.#showCondition();
  }

  #restyle() {
    const palette = byId("palette").value;
    remember("palette", palette);
    remember("mask", this.#withMask);
    this.#colours = colourTables(palette);
    setPressed(byId("mask"), this.#withMask);
    byId("scale-bar").style.background = gradient(palette);
    if (this.#picture) paint(byId("pixels"), this.#picture, this.#colours, this.#withMask);
  }

  #showCondition() {
    const ageMs = performance.now() - this.#takenMs;
    const { tone, title, detail } = this.#condition;
    const fresh = this.#picture !== null && ageMs < STALE_MS && tone !== "bad";
    const onlyThePicture = !fresh && title === "Live";
    const shownTone = onlyThePicture ? "warn" : tone;
    if (byId("live").dataset.tone !== shownTone) byId("live").dataset.tone = shownTone;
    setText(byId("condition-title"), onlyThePicture ? "Linked, no new picture" : title);
    setText(byId("condition-detail"), detail);
    byId("picture").hidden = byId("scale").hidden = this.#picture === null;
    byId("picture").classList.toggle("stale", !fresh);
    byId("stale").hidden = fresh;
    if (fresh) return;
    setText(byId("stale-title"), this.#picture ? "Stale picture" : "No picture");
    setText(byId("stale-detail"), this.#picture ? `${duration(ageMs / 1000)} old` : "");
  }
}

/** Round temperatures that slide along the bar are calmer to read than ends that change with each frame. */
function labelScale({ low_c, high_c }) {
  let ticks = [
    ["cool", 0],
    ["warm", 1],
  ];
  if (low_c !== null) {
    const step = roundDown(Math.max((high_c - low_c) / 3, 0.1));
    const first = Math.ceil(low_c / step);
    ticks = Array.from({ length: Math.floor(high_c / step) - first + 1 }, (_, index) => {
      const celsius = (first + index) * step;
      return [`${celsius.toFixed(step < 1 ? 1 : 0)} °C`, (celsius - low_c) / (high_c - low_c)];
    });
  }
  const labels = children(byId("scale-ticks"), ticks.length, () => element("span"));
  ticks.forEach(([text, share], index) => {
    setText(labels[index], text);
    labels[index].style.bottom = `${100 * share}%`;
  });
}

function markSpots({ spots, width, height }) {
  const marks = children(byId("spots"), spots.length, () =>
    element("div", { className: "spot" }, element("span")),
  );
  // The most important spot comes first, and is drawn last, on top.
  spots.toReversed().forEach(({ box: [left, top, right, bottom], finding, severity, peak }, index) => {
    const mark = marks[index];
    mark.style.left = `${(100 * left) / width}%`;
    mark.style.top = `${(100 * top) / height}%`;
    mark.style.width = `${(100 * (right - left)) / width}%`;
    mark.style.height = `${(100 * (bottom - top)) / height}%`;
    mark.dataset.severity = severity;
    mark.classList.toggle("suspect", finding === null);
    mark.classList.toggle("high", top < 0.12 * height);
    mark.classList.toggle("right", left > 0.65 * width);
    setText(mark.firstChild, finding === null ? peak : `#${finding} · ${peak}`);
  });
}
