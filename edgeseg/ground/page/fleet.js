// One button for each aircraft, with its condition. The chosen one fills the live view.

import { byId, children, element, setPressed, setText } from "./dom.js";
import { condition } from "./words.js";

export function showFleet(fleet, chosen, stationIsUp, onChoose) {
  const buttons = children(byId("fleet"), fleet.length, () =>
    element("button", {}, element("span"), element("small")),
  );
  fleet.forEach((aircraft, index) => {
    const button = buttons[index];
    const { tone, title } = condition(aircraft, stationIsUp);
    button.dataset.tone = tone;
    button.title = aircraft.address;
    button.onclick = () => onChoose(aircraft);
    setPressed(button, aircraft === chosen);
    setText(button.firstChild, aircraft.name);
    setText(button.lastChild, title);
  });
}
