// The page's copy of the flights and findings.

export const SEVERITIES = ["critical", "serious", "ungraded", "moderate", "minor"];

const rank = (finding) => (finding.verdict === "dismissed" ? 10 : 0) + SEVERITIES.indexOf(finding.severity);
const ungradedScore = ({ severity, score }) => (severity === "ungraded" ? score : 0);

/** Worst first, dismissed last. Within a grade the newest leads, so rows do not jostle as readings change. */
export const byUrgency = (a, b) =>
  rank(a) - rank(b) ||
  ungradedScore(b) - ungradedScore(a) ||
  b.raised_ms - a.raised_ms ||
  b.number - a.number;

export class Survey {
  flights = new Map();
  findings = new Map();

  merge({ complete, flights, findings }) {
    if (complete) {
      this.flights.clear();
      this.findings.clear();
    }
    for (const flight of flights) {
      const earlier = this.flights.get(flight.id)?.path.slice(0, flight.path_from) ?? [];
      this.flights.set(flight.id, { ...flight, path: earlier.concat(flight.path) });
    }
    for (const finding of findings) this.findings.set(finding.key, finding);
  }

  /** Only the review: newer readings may have overtaken the answer that brought it. */
  amend({ key, verdict, note }) {
    if (this.findings.has(key)) this.findings.set(key, { ...this.findings.get(key), verdict, note });
  }
}
