// Joins the station's news and the operator's choices to the parts of the page.

import { Alarm } from "./alarm.js";
import { FindingDetail } from "./detail.js";
import { byId, setPressed, setText } from "./dom.js";
import { showFleet } from "./fleet.js";
import { showHealth } from "./health.js";
import { FindingList } from "./list.js";
import { LiveView } from "./live.js";
import { SurveyMap } from "./map.js";
import { recall, remember } from "./memory.js";
import { Reviews } from "./reviews.js";
import { Scope } from "./scope.js";
import { StationSocket } from "./socket.js";
import { Survey, byUrgency } from "./survey.js";
import { condition, isLinked } from "./words.js";

let stationIsUp = false;
let fleet = [];
let chosenAddress = recall("aircraft", null);
let openKey = null;
let neighbours = [];
let listed = [];

const survey = new Survey();
const live = new LiveView();
const list = new FindingList(open);
const map = new SurveyMap(open);
const alarm = new Alarm(open);
const scope = new Scope(showSurvey);
const reviews = new Reviews((stored) => {
  if (stored) survey.amend(stored);
  showSurvey();
});
const detail = new FindingDetail(reviews, showDetail);
const socket = new StationSocket({
  onPicture: (buffer) => live.showPicture(buffer),
  onNews(news) {
    stationIsUp = true;
    fleet = news.aircraft;
    byId("station-problem").hidden = !news.problem;
    setText(byId("station-problem"), news.problem);
    survey.merge(news);
    if (news.complete || news.findings.length || news.flights.length) showSurvey();
    showAircraft();
  },
  onLost() {
    stationIsUp = false;
    showAircraft();
  },
});

function showAircraft() {
  const chosen = fleet.find(({ address }) => address === chosenAddress) ?? fleet[0];
  showFleet(fleet, chosen, stationIsUp, ({ address }) => {
    remember("aircraft", (chosenAddress = address));
    showAircraft();
  });
  showHealth(chosen, stationIsUp);
  live.show(chosen?.address ?? null, condition(chosen, stationIsUp));
  const heard = fleet
    .filter(({ status }) => status)
    .map((one) => ({ ...one.status, live: stationIsUp && isLinked(one) && one.status.source === "ok" }));
  map.show({ fleet: heard });
  setText(
    byId("no-findings"),
    heard.some(({ live }) => live) ? "Nothing found so far." : "No findings, and no camera is live.",
  );
  // Pictures cost the aircraft time and radio, so a tab in the background asks for none.
  socket.watch(document.hidden ? null : (chosen?.address ?? null));
}

function showSurvey() {
  const flightIds = scope.narrow(survey.flights);
  const covered = (id) => flightIds?.has(id) ?? true;
  const findings = [...survey.findings.values()].map((finding) => reviews.applied(finding));
  listed = findings.filter(({ flight }) => covered(flight)).sort(byUrgency);
  list.show(listed);
  alarm.review(findings);
  map.show({ findings: listed, flights: [...survey.flights.values()].filter(({ id }) => covered(id)) });
  showDetail();
  const query = new URLSearchParams([...(flightIds ?? [])].map((id) => ["flight", id]));
  for (const link of document.querySelectorAll("a.export")) link.search = query;
}

function showDetail() {
  const finding = survey.findings.get(openKey);
  detail.show(finding && reviews.applied(finding));
}

function open(key) {
  if (key && !listed.some((finding) => finding.key === key)) {
    scope.widen();
    showSurvey();
  }
  const closedKey = openKey;
  openKey = key;
  // Fixed now, so that dismissing this finding, which sends it to the end, does not change what comes next.
  const place = listed.findIndex((finding) => finding.key === key);
  neighbours = [listed[place - 1]?.key, listed[place + 1]?.key];
  [byId("previous").disabled, byId("next").disabled] = neighbours.map((neighbour) => !neighbour);
  showDetail();
  map.show({ openKey });
  if (key) alarm.acknowledge([listed[place]]);
  else list.focus(closedKey);
}

function setNight(night) {
  remember("night", document.documentElement.classList.toggle("night", night));
  setPressed(byId("night"), night);
  map.redraw();
}

byId("back").onclick = () => open(null);
byId("previous").onclick = () => open(neighbours[0]);
byId("next").onclick = () => open(neighbours[1]);
byId("night").onclick = () => setNight(!document.documentElement.classList.contains("night"));
setNight(recall("night", false));
document.addEventListener("visibilitychange", () => {
  showAircraft();
  reviews.save();
});
document.addEventListener("keydown", ({ key }) => {
  if (key === "Escape") open(null);
});
document.addEventListener("click", ({ target }) => {
  if (!target.closest("#exports summary")) byId("exports").open = false;
});

for (const link of document.querySelectorAll("a.export")) {
  // The note that was typed a moment ago belongs in the report.
  link.onclick = (event) => {
    if (!event.isTrusted || reviews.allSaved) return;
    event.preventDefault();
    reviews.save().then(() => link.click());
  };
}
