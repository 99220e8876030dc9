// Flight paths, aircraft and findings, north up, on a grid of the scale bar's length.

import { byId, setPressed, setText } from "./dom.js";
import { MARKER_PX, Pen } from "./pen.js";
import { View } from "./view.js";

const REACH_PX = 24;
// With more than this in sight, markers shrink to dots.
const NUMBERED = 60;

export class SurveyMap {
  #canvas = byId("chart");
  #view = new View();
  #scene = { flights: [], findings: [], poses: [], openKey: null };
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
      const [nearest] = this.#markers.filter((m) => distance(m) < REACH_PX).sort((a, b) => distance(a) - distance(b));
      if (nearest && !dragged) onOpen(nearest.finding.key);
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
    const [canvas, view, { flights, findings, poses, openKey }] = [this.#canvas, this.#view, this.#scene];
    const placed = findings.filter((finding) => finding.position);
    const places = [...placed.map((finding) => finding.position), ...poses]
      .map(({ latitude, longitude }) => [latitude, longitude])
      .concat(...flights.map((flight) => flight.path));
    byId("no-positions").hidden = places.length > 0;
    for (const control of byId("map").querySelectorAll(".tools, .north, #scale-rule")) control.hidden = !places.length;
    setPressed(byId("fit"), this.#following);

    [view.width, view.height] = [canvas.clientWidth, canvas.clientHeight];
    [canvas.width, canvas.height] = [view.width * devicePixelRatio, view.height * devicePixelRatio];
    this.#markers = [];
    if (!places.length) return;
    if (this.#following) view.fit(places);

    const pen = new Pen(canvas);
    const stepM = view.roundMetres(110);
    byId("scale-rule").style.width = `${stepM / view.metresPerPixel}px`;
    setText(byId("scale-rule"), stepM < 1000 ? `${stepM} m` : `${stepM / 1000} km`);
    pen.grid(view, stepM / view.metresPerPixel);
    for (const { path } of flights) pen.path(path.map((place) => view.toPixels(...place)));

    this.#markers = placed
      .map((finding) => ({ finding, at: view.toPixels(finding.position.latitude, finding.position.longitude) }))
      .filter(({ at: [x, y] }) => x > -MARKER_PX && y > -MARKER_PX && x < view.width + MARKER_PX && y < view.height + MARKER_PX);
    const numbered = this.#markers.length <= NUMBERED;
    const open = this.#markers.find(({ finding }) => finding.key === openKey);
    if (open?.finding.position.radius_m) pen.uncertainty(open.at, open.finding.position.radius_m / view.metresPerPixel);
    // The worst are drawn last, on top.
    for (const { finding, at } of this.#markers.toReversed()) pen.marker(at, finding, numbered ? MARKER_PX : 5);
    if (open) pen.marker(open.at, open.finding, MARKER_PX + 4);
    for (const pose of poses) pen.aircraft(view.toPixels(pose.latitude, pose.longitude), pose.yaw_deg);
  }
}
