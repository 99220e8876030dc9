// The findings, worst first. Only the rows in sight exist, so thousands cost no more than ten.

import { arrange, byId, element, setText } from "./dom.js";
import { SEVERITIES } from "./survey.js";
import { clock, line } from "./words.js";

const ROW_PX = 89;
const SPARE_ROWS = 6;

export class FindingList {
  #findings = [];
  #rows = new Map();
  #onOpen;

  constructor(onOpen) {
    this.#onOpen = onOpen;
    byId("list").style.setProperty("--row", `${ROW_PX}px`);
    byId("scroller").onscroll = () => this.#showRows();
    new ResizeObserver(() => this.#showRows()).observe(byId("scroller"));
  }

  show(findings) {
    this.#findings = findings;
    this.#showRows();
    byId("no-findings").hidden = findings.length > 0;
    setText(byId("tally"), tally(findings) || "None");
  }

  focus(key) {
    this.#rows.get(key)?.item.firstChild.focus({ preventScroll: true });
  }

  #showRows() {
    const [list, scroller] = [byId("list"), byId("scroller")];
    list.style.height = `${this.#findings.length * ROW_PX}px`;
    if (!scroller.clientHeight) return;
    const first = Math.max(Math.floor(scroller.scrollTop / ROW_PX) - SPARE_ROWS, 0);
    const inSight = this.#findings.slice(
      first,
      first + Math.ceil(scroller.clientHeight / ROW_PX) + 2 * SPARE_ROWS,
    );
    this.#rows = new Map(
      inSight.map(({ key }) => [key, this.#rows.get(key) ?? new Row(() => this.#onOpen(key))]),
    );
    for (const finding of inSight) this.#rows.get(finding.key).show(finding);
    list.style.paddingTop = `${first * ROW_PX}px`;
    arrange(
      list,
      [...this.#rows.values()].map((row) => row.item),
    );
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
    if (finding.picture && finding.picture !== this.#shown?.picture)
      this.#image.src = `${finding.picture}&close-up`;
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
