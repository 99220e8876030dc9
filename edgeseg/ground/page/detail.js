// One finding in full, and its review.

import { byId, element, setPressed, setText } from "./dom.js";
import { clock, day, line } from "./words.js";

export class FindingDetail {
  #finding = null;
  #facts = "";
  #reviews;

  constructor(reviews, onEdit) {
    this.#reviews = reviews;
    const edit = (change) => {
      reviews.edit(this.#finding.key, change);
      onEdit();
    };
    const toggle = (verdict) => edit({ verdict: this.#finding.verdict === verdict ? "unreviewed" : verdict });
    byId("confirm").onclick = () => toggle("confirmed");
    byId("dismiss").onclick = () => toggle("dismissed");
    byId("note").oninput = ({ target }) => edit({ note: target.value });
  }

  show(finding) {
    const another = finding?.key !== this.#finding?.key;
    this.#finding = finding;
    byId("detail").hidden = !finding;
    byId("overview").hidden = Boolean(finding);
    if (!finding) return;

    const { key, aircraft, number, severity, verdict, note, picture, raised_ms } = finding;
    byId("detail").dataset.severity = severity;
    setText(byId("detail-title"), `Finding ${number}`);
    setText(byId("detail-severity"), severity);
    setText(byId("detail-origin"), line(aircraft, raised_ms && `${clock(raised_ms)}, ${day(raised_ms)}`));
    this.#showFacts(finding);
    showPicture(picture);

    setPressed(byId("confirm"), verdict === "confirmed");
    setPressed(byId("dismiss"), verdict === "dismissed");
    const box = byId("note");
    if ((another || document.activeElement !== box) && box.value !== note) box.value = note;
    const unsaved = this.#reviews.isUnsaved(key);
    const problem = unsaved && this.#reviews.problem;
    const saved = note || verdict !== "unreviewed" ? "Saved" : "";
    byId("saved").dataset.tone = problem ? "bad" : "idle";
    setText(byId("saved"), problem ? `Kept in this browser: ${problem}` : unsaved ? "Saving…" : saved);
  }

  #showFacts({ severity, peak, rise, reference, rule, place, position }) {
    const facts = [
      severity === "ungraded"
        ? ["Stands out, from 0 to 1", peak, "Uncalibrated camera: no temperatures"]
        : ["Peak", peak],
      ["Rise", rise, reference && `Reference ${reference}`],
      ["Rule", rule],
      [
        "Position",
        place || "Unknown",
        position && position.method !== "aircraft" && METHODS[position.method],
      ],
    ].filter(([, value]) => value);
    if (String(facts) === this.#facts) return;
    this.#facts = String(facts);
    byId("facts").replaceChildren(
      ...facts.map(([name, value, remark]) =>
        element(
          "div",
          {},
          element("dt", {}, name),
          element("dd", {}, value, element("small", {}, remark || "")),
        ),
      ),
    );
  }
}

const METHODS = {
  triangulated: "Triangulated",
  rangefinder: "By rangefinder",
  ground: "Assuming flat ground",
};

function showPicture(address) {
  const link = byId("best-view");
  if (address === link.getAttribute("href")) return;
  if (!address) return link.removeAttribute("href");
  link.href = address;
  // A new element, because the old one would show another finding's picture until this one has loaded.
  link.firstChild.replaceWith(element("img", { src: address, alt: "Best picture" }));
}
