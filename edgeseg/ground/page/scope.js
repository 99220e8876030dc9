// Which flights the list, the map and the report cover: all, a day's, or one.

import { byId, element } from "./dom.js";
import { recall, remember } from "./memory.js";
import { clock, day } from "./words.js";

export class Scope {
  #select = byId("scope");
  #choice = recall("scope", "");
  #offered = null;

  constructor(onChange) {
    this.#select.onchange = () => {
      this.#choose(this.#select.value);
      onChange();
    };
  }

  widen() {
    this.#choose("");
  }

  /** Offer these flights, and return the ids of the chosen ones, or null for all. */
  narrow(flights) {
    const newestFirst = [...flights.values()].sort((a, b) => b.started_ms - a.started_ms);
    const chosen = newestFirst.filter((flight) => [flight.id, day(flight.started_ms)].includes(this.#choice));
    // Rebuilding the options would close the list under the operator's finger.
    const ids = newestFirst.map((flight) => flight.id).join();
    if (ids !== this.#offered) this.#offer(newestFirst);
    this.#offered = ids;
    this.#select.value = chosen.length ? this.#choice : "";
    return chosen.length ? new Set(chosen.map((flight) => flight.id)) : null;
  }

  #choose(choice) {
    this.#choice = choice;
    remember("scope", choice);
  }

  #offer(flights) {
    const days = new Map();
    for (const { id, aircraft, started_ms } of flights) {
      const label = day(started_ms);
      if (!days.has(label))
        days.set(label, element("optgroup", { label }, new Option(`All of ${label}`, label)));
      days.get(label).append(new Option(`${clock(started_ms)} ${aircraft}`, id));
    }
    this.#select.replaceChildren(new Option("All flights", ""), ...days.values());
    this.#select.hidden = flights.length < 2;
  }
}
