// The findings, worst first. Only the rows that changed are touched.

import { arrange, byId, element, setText } from "./dom.js";
import { SEVERITIES } from "./survey.js";
import { clock, line } from "./words.js";

export class FindingList {
  #rows = new Map();
  #onOpen;

  constructor(onOpen) {
    this.#onOpen = onOpen;
  }

  show(findings) {
    this.#rows = new Map(findings.map(({ key }) => [key, this.#rows.get(key) ?? new Row(() => this.#onOpen(key))]));
    for (const finding of findings) this.#rows.get(finding.key).show(finding);
    arrange(byId("list"), [...this.#rows.values()].map((row) => row.item));
    byId("no-findings").hidden = findings.length > 0;
    setText(byId("tally"), tally(findings) || "None");
  }

  focus(key) {
    this.#rows.get(key)?.item.firstChild.focus();
  }
}

function tally(findings) {
  const counts = new Map([...SEVERITIES, "dismissed"].map((kind) => [kind, 0]));
  for (const { severity, verdict } of findings) {
    const kind = verdict === "dismissed" ? verdict : severity;
    counts.set(kind, counts.get(kind) + 1);
  }
  return line(...[...counts].map(([kind, number]) => number && `${number} ${kind}`));
}

class Row {
  #shown = null;
  #image = element("img", { loading: "lazy", alt: "" });
  #peak = element("strong");
  #severity = element("span", { className: "severity" });
  #verdict = element("span", { className: "verdict" });
  #rule = element("span", { className: "rule" });
  #whereabouts = element("small");

  constructor(onclick) {
    const thumbnail = element("span", { className: "thumbnail" }, this.#image);
    const headline = element("span", { className: "headline" }, this.#severity, this.#peak, this.#verdict);
    const summary = element("span", { className: "summary" }, headline, this.#rule, this.#whereabouts);
    this.item = element("li", {}, element("button", { onclick }, thumbnail, summary));
  }

  show(finding) {
    if (finding === this.#shown) return;
    if (finding.picture && finding.picture !== this.#shown?.picture) this.#image.src = `${finding.picture}&close-up`;
    this.#image.hidden = !finding.picture;
    this.#shown = finding;
    const { aircraft, number, severity, verdict, peak, rise, rule, place, note, raised_ms } = finding;
    Object.assign(this.item.firstChild.dataset, { severity, verdict });
    setText(this.#severity, severity);
    setText(this.#peak, peak);
    setText(this.#verdict, line(verdict !== "unreviewed" && verdict, note && "note"));
    setText(this.#rule, line(rise, rule) || "Uncalibrated camera");
    setText(this.#whereabouts, line(`#${number}`, aircraft, raised_ms && clock(raised_ms), place));
  }
}
