// The shapes on the map, in the colours of the style sheet.

export const MARKER_PX = 11;

export class Pen {
  #context;
  #style;
  #colours = {};

  constructor(canvas) {
    this.#style = getComputedStyle(canvas);
    this.#context = canvas.getContext("2d");
    this.#context.scale(devicePixelRatio, devicePixelRatio);
    const font = `700 12px ${this.#style.fontFamily}`;
    Object.assign(this.#context, {
      font,
      textAlign: "center",
      textBaseline: "middle",
      lineJoin: "round",
      lineCap: "round",
    });
  }

  grid({ width, height }, stepPx) {
    const lines = new Path2D();
    for (let x = 14.5; x < width; x += stepPx) lines.rect(x, -1, 0, height + 2);
    for (let y = height - 12.5; y > 0; y -= stepPx) lines.rect(-1, y, width + 2, 0);
    this.#stroke(lines, "line", 1);
  }

  path(points) {
    const line = new Path2D();
    let last = [Infinity, Infinity];
    for (const point of points) {
      if (Math.abs(point[0] - last[0]) + Math.abs(point[1] - last[1]) > 1) line.lineTo(...(last = point));
    }
    this.#stroke(line, "path", 2.5);
  }

  uncertainty(at, radiusPx) {
    this.#context.setLineDash([3, 5]);
    this.#stroke(circle(at, radiusPx), "soft", 1.5);
    this.#context.setLineDash([]);
  }

  /** Hollow if the position is only where the finding was seen from. */
  marker(at, { number, severity, verdict, position }, radiusPx) {
    const kind = verdict === "dismissed" ? verdict : severity;
    const [shape, hollow] = [circle(at, radiusPx), position.method === "aircraft"];
    const pale = ["moderate", "minor", "dismissed"].includes(kind);
    this.#stroke(shape, hollow ? kind : pale ? "soft" : "card", radiusPx * (hollow ? 0.5 : 0.25));
    this.#fill(shape, hollow ? "card" : kind);
    if (radiusPx < MARKER_PX) return;
    this.#context.fillStyle = hollow ? this.#colour("ink") : pale ? "#10151d" : "#fff";
    this.#context.fillText(number, at[0], at[1] + 0.5, 1.8 * radiusPx);
  }

  /** An arrow the way the camera looks, if that is known. Hollow where the aircraft was last heard. */
  aircraft(at, yawDeg, live) {
    let shape = circle(at, 7);
    if (yawDeg !== null) {
      shape = new Path2D();
      shape.addPath(new Path2D("M0-13 9 9 0 4-9 9z"), new DOMMatrix().translate(...at).rotate(yawDeg));
    }
    this.#stroke(shape, live ? "card" : "soft", 4);
    this.#fill(shape, live ? "path" : "card");
  }

  #colour(name) {
    return (this.#colours[name] ??= this.#style.getPropertyValue(`--${name}`));
  }

  #stroke(shape, colour, lineWidth) {
    Object.assign(this.#context, { strokeStyle: this.#colour(colour), lineWidth }).stroke(shape);
  }

  #fill(shape, colour) {
    Object.assign(this.#context, { fillStyle: this.#colour(colour) }).fill(shape);
  }
}

function circle([x, y], radius) {
  const shape = new Path2D();
  shape.arc(x, y, radius, 0, 2 * Math.PI);
  return shape;
}
