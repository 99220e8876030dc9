// The operator's edits. Each stays in this browser, through reloads too, until the station has stored it.

import { recall, remember } from "./memory.js";

const TYPING_PAUSE_MS = 500;
const RETRY_MS = 2000;
const PATIENCE_MS = 5000;

export class Reviews {
  problem = "";
  #unsaved = recall("unsaved", {});
  #timer;
  #saving = Promise.resolve();
  #onSettled;

  /** `onSettled` gets the finding as stored, or nothing if the station could not store it. */
  constructor(onSettled) {
    this.#onSettled = onSettled;
    this.save();
  }

  isUnsaved(key) {
    return key in this.#unsaved;
  }

  /** The finding as this operator has left it. */
  applied(finding) {
    return this.isUnsaved(finding.key) ? { ...finding, ...this.#unsaved[finding.key] } : finding;
  }

  /** Only the changed field is sent, so one operator's verdict never undoes another's note. */
  edit(key, change) {
    this.#unsaved[key] = { ...this.#unsaved[key], ...change };
    // Another tab may hold edits of its own.
    remember("unsaved", { ...recall("unsaved", {}), [key]: this.#unsaved[key] });
    this.#saveIn("note" in change ? TYPING_PAUSE_MS : 0);
  }

  get allSaved() {
    return Object.keys(this.#unsaved).length === 0;
  }

  save() {
    this.#saving = this.#saving.then(async () => {
      for (const key of Object.keys(this.#unsaved)) await this.#send(key);
    });
    return this.#saving;
  }

  #saveIn(ms) {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.save(), ms);
  }

  async #send(key) {
    const change = this.#unsaved[key];
    let stored;
    try {
      const response = await fetch(`findings/${key}`, {
        method: "PATCH",
        body: JSON.stringify(change, (_, value) =>
          typeof value === "string" ? value.toWellFormed() : value,
        ),
        keepalive: true,
        signal: AbortSignal.timeout(PATIENCE_MS),
      });
      // The finding belongs to another store. Its edit stays in the browser, for when that store is back.
      if (response.status === 404) return void delete this.#unsaved[key];
      if (!response.ok) throw new Error(await response.text());
      stored = await response.json();
      this.problem = "";
      if (this.#unsaved[key] === change) this.#forget(key);
    } catch (error) {
      this.problem = error.name === "Error" ? error.message : "the station is unreachable";
      this.#saveIn(RETRY_MS);
    }
    this.#onSettled(stored);
  }

  #forget(key) {
    delete this.#unsaved[key];
    remember("unsaved", { ...recall("unsaved", {}), [key]: undefined });
  }
}
