// Times, counts and states in words. Temperatures arrive already worded, as the report has them.

const CLOCK = new Intl.DateTimeFormat([], { timeStyle: "medium" });
const DAY = new Intl.DateTimeFormat([], { dateStyle: "medium" });

export const clock = (ms) => CLOCK.format(ms);
export const day = (ms) => DAY.format(ms);
export const count = (number, noun) => `${number.toLocaleString()} ${noun}${number === 1 ? "" : "s"}`;
export const line = (...parts) => parts.filter(Boolean).join(" · ");

/** To 1, 2 or 5 times a power of ten. */
export function roundDown(number) {
  const power = 10 ** Math.floor(Math.log10(number));
  return power * ([5, 2].find((step) => step * power <= number) ?? 1);
}

export function duration(seconds) {
  if (seconds < 90) return `${Math.floor(seconds)} s`;
  return seconds < 5400 ? `${Math.round(seconds / 60)} min` : `${Math.round(seconds / 3600)} h`;
}

/** Its status is the present, rather than the last that was heard. */
export const isLinked = (aircraft) =>
  ["camera down", "nothing found", "faults found"].includes(aircraft?.link);

const CAMERA = {
  starting: ["warn", "Camera starting", "Nothing has been inspected yet."],
  stalled: ["bad", "Camera stalled", "The link is up, but nothing is being inspected."],
  down: ["bad", "Camera down", "The link is up, but nothing is being inspected."],
};

/** The first thing that is wrong on the way from this browser to the camera, or else what was found. */
export function condition(aircraft, stationIsUp) {
  const says = (tone, title, ...detail) => ({ tone, title, detail: detail.filter(Boolean).join(" ") });
  if (!stationIsUp)
    return says("bad", "Station unreachable", "Is edgeseg ground still running? Trying again.");
  const { address, link, link_detail, silent_s, status } = aircraft;
  if (link === "refused") return says("bad", "Link refused", link_detail);
  if (link === "link down" && status) {
    return says("bad", "Link down", `Last heard ${duration(silent_s)} ago. Any new findings wait on board.`);
  }
  if (link === "link down") return says("bad", "Link down", link_detail || `No answer from ${address}.`);
  if (link === "connecting" || !status) return says("idle", "Connecting", address);
  if (status.source === "ended") return says("idle", "Flight ended", `Last heard ${duration(silent_s)} ago.`);
  if (status.source !== "ok") return says(...CAMERA[status.source], status.source_detail);
  const found = status.findings
    ? `${count(status.findings, "finding")} on this flight`
    : "Nothing found so far";
  const uncalibrated = status.frames && !status.scale && "uncalibrated, so no temperatures";
  const doubts = line(
    status.source_detail,
    status.disk !== "ok" && status.disk_detail,
    status.recording_problem,
  );
  return says(doubts ? "warn" : "good", "Live", line(found, uncalibrated, doubts));
}
