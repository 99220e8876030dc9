// The banner and the chime for serious findings that nobody has looked at yet.

import { byId, setPressed, setText } from "./dom.js";
import { recall, remember } from "./memory.js";
import { byUrgency } from "./survey.js";
import { line } from "./words.js";

// Without temperatures, any hot spot may be serious.
const ALARMING = ["critical", "serious", "ungraded"];
const CHIME_GAP_MS = 2000;
const REMEMBERED = 10000;

// A finding that goes from serious to critical is news again.
const stamp = (finding) => `${finding.key} ${finding.severity}`;

export class Alarm {
  #seen = new Set(recall("seen", []));
  #announced = new Set();
  #waiting = [];
  #audio = new AudioContext();
  #soundIsOn = recall("sound", true);
  #chimedMs = -Infinity;

  constructor(onOpen) {
    byId("alarm-open").onclick = () => onOpen(this.#waiting[0].key);
    byId("alarm-clear").onclick = () => this.acknowledge(this.#waiting);
    // Browsers keep a page silent until it has been touched.
    let wasBlocked = false;
    for (const gesture of ["pointerdown", "keydown"]) {
      addEventListener(gesture, () => (wasBlocked = this.#soundIsOn && this.#audio.state !== "running"));
    }
    for (const gesture of ["click", "keyup"]) addEventListener(gesture, () => this.#audio.resume());
    byId("sound").onclick = () => {
      this.#soundIsOn = wasBlocked || !this.#soundIsOn;
      remember("sound", this.#soundIsOn);
      this.#audio.resume().then(() => this.#chime());
      this.#showSound();
    };
    this.#audio.onstatechange = () => this.#showSound();
    this.#showSound();
  }

  /** Give it every finding: an alarm must not depend on which flights are on show. */
  review(findings) {
    this.#waiting = findings
      .filter((f) => ALARMING.includes(f.severity) && f.verdict === "unreviewed" && !this.#seen.has(stamp(f)))
      .sort(byUrgency);
    const announcedBefore = this.#announced.size;
    for (const finding of this.#waiting) this.#announced.add(stamp(finding));
    if (this.#announced.size > announcedBefore) this.#chime();
    this.#showBanner();
  }

  acknowledge(findings) {
    for (const finding of findings) this.#seen.add(stamp(finding));
    remember("seen", [...this.#seen].slice(-REMEMBERED));
    this.review(this.#waiting);
  }

  #showBanner() {
    const [worst, ...others] = this.#waiting;
    byId("alarm").hidden = !worst;
    document.title = worst ? `(${this.#waiting.length}) New finding · edgeseg` : "edgeseg";
    if (!worst) return;
    byId("alarm").dataset.severity = worst.severity;
    setText(byId("alarm-title"), `New ${worst.severity} finding`);
    setText(
      byId("alarm-detail"),
      line(`#${worst.number}`, worst.peak, others.length && `${others.length} more`),
    );
  }

  #showSound() {
    const blocked = this.#soundIsOn && this.#audio.state !== "running";
    setPressed(byId("sound"), this.#soundIsOn && !blocked);
    const label = blocked ? "Tap for sound" : this.#soundIsOn ? "Sound on" : "Muted";
    byId("sound").dataset.tone = blocked ? "warn" : "idle";
    byId("sound").setAttribute("aria-label", label);
    setText(byId("sound-label"), label);
  }

  #chime() {
    const audio = this.#audio;
    if (!this.#soundIsOn || audio.state !== "running" || performance.now() - this.#chimedMs < CHIME_GAP_MS)
      return;
    this.#chimedMs = performance.now();
    [880, 1175, 880, 1175].forEach((frequency, index) => {
      const start = audio.currentTime + 0.18 * index;
      const tone = new OscillatorNode(audio, { frequency, type: "triangle" });
      const volume = new GainNode(audio, { gain: 0 });
      volume.gain.setTargetAtTime(0.7, start, 0.005).setTargetAtTime(0, start + 0.11, 0.02);
      tone.connect(volume).connect(audio.destination);
      tone.start(start);
      tone.stop(start + 0.25);
    });
  }
}
