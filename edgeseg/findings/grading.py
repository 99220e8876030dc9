"""From a spot's temperatures to a severity, with the reference and the rule that gave it."""

from typing import Literal, NamedTuple

from edgeseg.findings.profile import Band, load_profile
from edgeseg.findings.references import Reading
from edgeseg.findings.sky import CLEAR_SKY_C
from edgeseg.records.finding import SEVERITIES, Grade, Severity
from edgeseg.settings.findings import FindingsSettings

Kind = Literal["like parts", "equipment", "air"]
Reference = tuple[Kind, float]

# With no reference at all, a spot is ranked against this, or against what is behind it if that is warmer.
ASSUMED_AIR_C = 20.0
HOTTEST_AIR_C = 45.0


class _Verdict(NamedTuple):
    severity: Severity
    rule: str
    reference: Reference | None


class Grader:
    def __init__(self, settings: FindingsSettings) -> None:
        self._profile = profile = load_profile(settings.profile)
        self._air: Reference | None = None if settings.air_c is None else ("air", settings.air_c)
        self._over_like, self._over_air = profile.over_like_k.in_order(), profile.over_air_k.in_order()
        self._relative = profile.relative_pct.in_order()
        (limit_c, severity), *hotter = profile.peak_c.in_order()
        self.limit_c = limit_c if settings.limit_c is None else settings.limit_c
        self._peak = [(self.limit_c, severity), *((max(c, self.limit_c), worse) for c, worse in hotter)]
        self._limit_rules = {start: f"over the {start:g} °C limit" for start, _ in self._peak}

    def grade(self, reading: Reading, at_least: bool, over_limit: bool) -> Grade | None:
        """The most severe verdict of the profile's rules, or None for a healthy part."""
        peak_c, like_c, equipment_c, behind_c = reading
        # What is over the limit itself is no reference, and neither is NaN.
        like: Reference | None = ("like parts", like_c) if like_c <= self.limit_c else None
        equipment: Reference | None = ("equipment", equipment_c) if equipment_c <= self.limit_c else None
        # Steel that carries no load is about as warm as the air, and stands in for it beside like parts.
        air = self._air or (like and equipment)
        nearest = like or equipment

        if over_limit:
            start, severity = _band(self._peak, peak_c) or self._peak[0]
            verdicts = [_Verdict(severity, self._limit_rules[start], nearest or air)]
            if severity != SEVERITIES[-1]:
                verdicts += self._comparisons(peak_c, nearest, air)
        elif nearest or air:
            verdicts = self._comparisons(peak_c, nearest, air)
            if like and verdicts and verdicts[0].severity == "minor" and verdicts[0].reference is air:
                # Like parts at a like temperature are healthy, unless all of them are well above the air.
                return None
        else:
            verdicts = [self._unreferenced(peak_c, behind_c)] if peak_c > CLEAR_SKY_C else []
        if not verdicts:
            return None

        severity, rule, reference = verdicts[0] if len(verdicts) == 1 else max(verdicts, key=_rank)
        kind, reference_c = reference or (None, None)
        return Grade(
            peak_c=peak_c,
            at_least=at_least,
            reference=kind,
            reference_c=reference_c,
            delta_k=None if reference_c is None else round(peak_c - reference_c, 2),
            severity=severity,
            rule=rule,
        )

    def _comparisons(self, peak_c: float, nearest: Reference | None, air: Reference | None) -> list[_Verdict]:
        """In order of preference."""
        tests = []
        if nearest and air and (rise_k := peak_c - air[1]) >= self._profile.relative_from_k:
            percent = 100 * (peak_c - nearest[1]) / rise_k
            tests.append((self._relative, percent, "% relative difference from", nearest))
        if nearest:
            tests.append((self._over_like, peak_c - nearest[1], "K over", nearest))
        if air:
            # A profile with no bands for the air must not lose a spot that has no other reference.
            bands = self._over_air or ([] if nearest else self._over_like)
            tests.append((bands, peak_c - air[1], "K over", air))
        return [
            _Verdict(band[1], f"{self._profile.name}: above {band[0]:g} {measure} {reference[0]}", reference)
            for bands, value, measure, reference in tests
            if (band := _band(bands, value))
        ]

    def _unreferenced(self, peak_c: float, behind_c: float) -> _Verdict:
        air_c = round(behind_c) if ASSUMED_AIR_C < behind_c <= HOTTEST_AIR_C else ASSUMED_AIR_C
        for severity, rule, _ in self._comparisons(peak_c, None, ("air", air_c)):
            return _Verdict(severity, f"{rule}, assumed to be {air_c:g} °C", None)
        return _Verdict("minor", "stands out, with no reference to rank it by", None)


def _rank(verdict: _Verdict) -> int:
    return SEVERITIES.index(verdict.severity)


def _band(bands: list[Band], value: float) -> Band | None:
    for band in reversed(bands):
        # Temperatures are kept to hundredths, and their differences carry rounding error.
        if value > band[0] + 1e-6:
            return band
    return None
