// Flight paths, aircraft and findings, north up, on a grid of the scale bar's length.

import { byId, setPressed, setText } from "./dom.js";
import { MARKER_PX, Pen } from "./pen.js";
import { View } from "./view.js";
import { roundDown } from "./words.js";

const REACH_PX = 24;
// With more than this in sight, markers shrink to dots.
const NUMBERED = 60;

const pair = ({ latitude, longitude }) => [latitude, longitude];

export class SurveyMap {
  #canvas = byId("chart");
  #view = new View();
  #scene = { flights: [], findings: [], fleet: [], openKey: null };
  #markers = [];
  #following = true;
  #drawIsDue = false;

  constructor(onOpen) {
    const canvas = this.#canvas;
    const move = (change) => {
      change();
      this.#following = false;
      this.redraw();
    };
    byId("zoom-in").onclick = () => move(() => this.#view.zoom(2));
    byId("zoom-out").onclick = () => move(() => this.#view.zoom(0.5));
    byId("fit").onclick = () => {
      this.#following = true;
      this.redraw();
    };
    canvas.onwheel = (event) => {
      event.preventDefault();
      move(() => this.#view.zoom(event.deltaY < 0 ? 1.15 : 1 / 1.15));
    };

    const fingers = new Map();
    let dragged = false;
    const apart = (a, b) => Math.hypot(a.offsetX - b.offsetX, a.offsetY - b.offsetY);
    const place = ({ offsetX, offsetY }) => ({ offsetX, offsetY });
    canvas.onpointerdown = (event) => {
      canvas.setPointerCapture(event.pointerId);
      fingers.set(event.pointerId, place(event));
      dragged = fingers.size > 1;
    };
    canvas.onpointermove = (event) => {
      const last = fingers.get(event.pointerId);
      if (!last || (!dragged && apart(event, last) < 6)) return;
      const other = [...fingers.values()].find((finger) => finger !== last);
      if (other) move(() => this.#view.zoom((apart(event, other) + 1) / (apart(last, other) + 1)));
      else move(() => this.#view.pan(event.offsetX - last.offsetX, event.offsetY - last.offsetY));
      fingers.set(event.pointerId, place(event));
      dragged = true;
    };
    canvas.onlostpointercapture = (event) => fingers.delete(event.pointerId);
    canvas.onclick = (event) => {
      const distance = ({ at: [offsetX, offsetY] }) => apart(event, { offsetX, offsetY });
      const near = this.#markers
        .filter((m) => distance(m) < REACH_PX)
        .sort((a, b) => distance(a) - distance(b));
      // Findings on one pylon cover one another, so each tap goes on to the next.
      const next = near.findIndex(({ finding }) => finding.key === this.#scene.openKey) + 1;
      if (near.length && !dragged) onOpen(near[next % near.length].finding.key);
    };
    new ResizeObserver(() => this.redraw()).observe(canvas);
  }

  show(changes) {
    Object.assign(this.#scene, changes);
    this.redraw();
  }

  redraw() {
    if (!this.#drawIsDue) requestAnimationFrame(() => this.#draw());
    this.#drawIsDue = true;
  }

  #draw() {
    this.#drawIsDue = false;
    const [canvas, view, { flights, fleet }] = [this.#canvas, this.#view, this.#scene];
    const places = placesToFit(this.#scene);
    byId("no-positions").hidden = places.length > 0;
    for (const control of byId("map").querySelectorAll(".tools, .north, #scale-rule"))
      control.hidden = !places.length;
    setPressed(byId("fit"), this.#following);

    [view.width, view.height] = [canvas.clientWidth, canvas.clientHeight];
    [canvas.width, canvas.height] = [view.width * devicePixelRatio, view.height * devicePixelRatio];
    this.#markers = [];
    if (!places.length) return;
    if (this.#following) view.fit(places);

    const pen = new Pen(canvas);
    const stepM = roundDown(110 * view.metresPerPixel);
    byId("scale-rule").style.width = `${stepM / view.metresPerPixel}px`;
    setText(byId("scale-rule"), stepM < 1000 ? `${stepM} m` : `${stepM / 1000} km`);
    pen.grid(view, stepM / view.metresPerPixel);
    const located = fleet.filter(({ pose }) => pose);
    for (const { id, path } of flights) {
      const now = located.filter(({ flight }) => flight === id).map(({ pose }) => pair(pose));
      pen.path(path.concat(now).map((place) => view.toPixels(place)));
    }
    this.#drawFindings(pen);
    for (const { pose, live } of located) pen.aircraft(view.toPixels(pair(pose)), pose.yaw_deg, live);
  }

  #drawFindings(pen) {
    const [view, { findings, openKey }] = [this.#view, this.#scene];
    this.#markers = findings
      .filter(({ position }) => position)
      .map((finding) => ({ finding, at: view.toPixels(pair(finding.position)) }))
      .filter(({ at }) => view.shows(at, MARKER_PX));
    // The worst come first in the list. They are drawn last, and what they would cover is not drawn at all.
    const uncovered = new Map();
    for (const marker of this.#markers) {
      const cell = marker.at.map((px) => px >> 2).join();
      if (!uncovered.has(cell)) uncovered.set(cell, marker);
    }
    const radiusPx = uncovered.size <= NUMBERED ? MARKER_PX : 5;
    for (const { finding, at } of [...uncovered.values()].reverse()) pen.marker(at, finding, radiusPx);

    const open = this.#markers.find(({ finding }) => finding.key === openKey);
    if (!open) return;
    pen.uncertainty(open.at, (open.finding.position.radius_m ?? 0) / view.metresPerPixel);
    pen.marker(open.at, open.finding, MARKER_PX + 4);
  }
}

/** The fleet's present flights, if it has any places: last week's may lie a hundred kilometres away. */
function placesToFit({ flights, findings, fleet, openKey }) {
  const placesOf = (chosen) => {
    const ids = new Set(chosen.map(({ id }) => id));
    const poses = fleet.filter(({ flight }) => ids.has(flight)).map(({ pose }) => pose);
    const found = findings.filter(({ flight, key }) => ids.has(flight) || key === openKey);
    const places = [...poses, ...found.map(({ position }) => position)].filter(Boolean);
    return places.map(pair).concat(...chosen.map(({ path }) => path));
  };
  const present = placesOf(flights.filter(({ id }) => fleet.some(({ flight }) => flight === id)));
  return present.length ? present : placesOf(flights);
}
