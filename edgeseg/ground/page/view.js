// Which part of the earth the map shows. Over a survey's few kilometres, the earth is flat.

const METRES_PER_DEGREE = 111_320;
const SMALLEST_SPAN_M = 60;
const MARGIN_PX = { x: 64, y: 36 };

const wrapped = (degrees) => degrees - 360 * Math.round(degrees / 360);

export class View {
  latitude = 0;
  longitude = 0;
  metresPerPixel = 1;
  width = 1;
  height = 1;
  #shrink = 1;

  /** Show all these [latitude, longitude] pairs. */
  fit(places) {
    let [south, north, west, east] = [90, -90, 180, -180];
    for (const [latitude, longitude] of places) {
      const eastward = wrapped(longitude - places[0][1]);
      [south, north] = [Math.min(south, latitude), Math.max(north, latitude)];
      [west, east] = [Math.min(west, eastward), Math.max(east, eastward)];
    }
    this.#centre((south + north) / 2, places[0][1] + (west + east) / 2);
    const needed = (degrees, room) =>
      Math.max(degrees * METRES_PER_DEGREE, SMALLEST_SPAN_M) / Math.max(room, 40);
    this.metresPerPixel = Math.max(
      needed((east - west) * this.#shrink, this.width - 2 * MARGIN_PX.x),
      needed(north - south, this.height - 2 * MARGIN_PX.y),
    );
  }

  pan(rightPx, downPx) {
    const degrees = this.metresPerPixel / METRES_PER_DEGREE;
    this.#centre(this.latitude + downPx * degrees, this.longitude - (rightPx * degrees) / this.#shrink);
  }

  zoom(factor) {
    this.metresPerPixel = Math.min(Math.max(this.metresPerPixel / factor, 0.02), 50_000);
  }

  toPixels([latitude, longitude]) {
    const pixels = METRES_PER_DEGREE / this.metresPerPixel;
    return [
      this.width / 2 + wrapped(longitude - this.longitude) * this.#shrink * pixels,
      this.height / 2 - (latitude - this.latitude) * pixels,
    ];
  }

  shows([x, y], marginPx) {
    return x > -marginPx && y > -marginPx && x < this.width + marginPx && y < this.height + marginPx;
  }

  #centre(latitude, longitude) {
    this.latitude = Math.min(Math.max(latitude, -89), 89);
    this.longitude = longitude;
    this.#shrink = Math.cos((this.latitude * Math.PI) / 180);
  }
}
