// One button for each aircraft, with its condition. The chosen one fills the live view.

import { byId, element, setPressed, setText } from "./dom.js";
import { condition } from "./words.js";

export function showFleet(fleet, chosen, stationIsUp, onChoose) {
  const bar = byId("fleet");
  while (bar.children.length > fleet.length) bar.lastChild.remove();
  while (bar.children.length < fleet.length) bar.append(element("button", {}, element("span"), element("small")));
  fleet.forEach((aircraft, index) => {
    const button = bar.children[index];
    const { tone, title } = condition(aircraft, stationIsUp);
    button.dataset.tone = tone;
    button.title = aircraft.address;
    button.onclick = () => onChoose(aircraft);
    setPressed(button, aircraft === chosen);
    setText(button.firstChild, aircraft.name);
    setText(button.lastChild, title);
  });
}
