// Health at a glance. A figure that is no longer current is not shown.

import { byId, element, setText } from "./dom.js";
import { isLinked } from "./words.js";

const DISK_TONES = { ok: "good", low: "warn", slow: "warn" };
const CAMERA_TONES = { ok: "good", starting: "warn", stalled: "bad", down: "bad", ended: "idle" };

const capitalised = (word) => (word === "ok" ? "OK" : word[0].toUpperCase() + word.slice(1));
const milliseconds = (ms) => `${ms.toFixed(ms < 10 ? 1 : 0)} ms`;

/** Each gives a tone, a value and a remark. */
const TILES = {
  "Frame rate": ({ fps, effort }) => [
    effort === "full" ? "good" : "warn",
    `${fps.toFixed(fps < 10 ? 1 : 0)} fps`,
    effort === "full" ? "full effort" : effort,
  ],
  "Latency, p99": ({ latency_p99_ms: worst, budget_ms: budget }) => [
    budget && worst > budget ? "warn" : "good",
    worst === null ? "–" : milliseconds(worst),
    budget ? `${milliseconds(budget)} budget` : "no budget",
  ],
  Drops: ({ drops, frames }) => [
    drops > 0.05 * frames ? "warn" : "good",
    drops.toLocaleString(),
    `of ${(frames + drops).toLocaleString()}`,
  ],
  Camera: ({ source, source_name }) => [CAMERA_TONES[source], capitalised(source), source_name],
  Telemetry: ({ telemetry, pose }) => [
    ["ok", "off"].includes(telemetry) ? "good" : "warn",
    capitalised(telemetry === "off" && pose ? "ok" : telemetry),
    pose ? (pose.height_m === null ? "no height" : `${pose.height_m.toFixed(0)} m up`) : "no positions",
  ],
  Disk: ({ disk, disk_free_mb: freeMb, recording_problem }) => [
    DISK_TONES[disk === "ok" && recording_problem ? "low" : disk] ?? "bad",
    capitalised(disk),
    recording_problem ||
      (freeMb === null ? "on board" : `${(freeMb / 1000).toFixed(freeMb < 1e4 ? 1 : 0)} GB free`),
  ],
};

const tiles = Object.entries(TILES).map(([name, read]) => {
  const value = element("dd", { className: "value" });
  const remark = element("dd");
  const tile = byId("health").appendChild(element("div", {}, element("dt", {}, name), value, remark));
  return { tile, value, remark, read };
});

export function showHealth(aircraft, stationIsUp) {
  const current = stationIsUp && isLinked(aircraft) && aircraft.status;
  for (const { tile, value, remark, read } of tiles) {
    const [tone, valueText, remarkText] = current ? read(current) : ["idle", "–", "unknown"];
    tile.dataset.tone = tone;
    tile.title = remarkText;
    setText(value, valueText);
    setText(remark, remarkText);
  }
}
