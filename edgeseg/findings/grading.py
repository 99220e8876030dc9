"""From a spot's temperatures to a severity, with the reference and the rule that gave it."""

import math
from typing import Literal, NamedTuple

from edgeseg.findings.profile import Band, load_profile
from edgeseg.records.finding import SEVERITIES, Grade, Severity
from edgeseg.settings.findings import FindingsSettings

Kind = Literal["like parts", "equipment", "air"]

# Equipment is never much cooler than the air, and clear sky reads below freezing in most climates.
SKY_BELOW_AIR_K = 5.0
SKY_BELOW_C = 0.0
# A structure shows against what is behind it by at least this.
STANDS_OUT_K = 5.0


class Reading(NamedTuple):
    """A spot and what is around it in Celsius, NaN where unknown. See `references.Surroundings`."""

    peak: float
    like_parts: float
    frame_equipment: float
    typical: float
    warmest: float
    through: float


class _Verdict(NamedTuple):
    severity: Severity
    rule: str
    reference: Kind | None
    reference_c: float | None


class Grader:
    def __init__(self, settings: FindingsSettings) -> None:
        self._profile = profile = load_profile(settings.profile)
        self._air_c = settings.air_c
        self._sky_c = SKY_BELOW_C if settings.air_c is None else settings.air_c - SKY_BELOW_AIR_K
        self._over_like, self._over_air = profile.over_like_k.in_order(), profile.over_air_k.in_order()
        self._relative = profile.relative_pct.in_order()
        (limit_c, severity), *hotter = profile.peak_c.in_order()
        self.limit_c = limit_c if settings.limit_c is None else settings.limit_c
        self._peak = [(self.limit_c, severity), *((max(c, self.limit_c), worse) for c, worse in hotter)]

    def grade(self, reading: Reading, at_least: bool, over_limit: bool) -> Grade | None:
        """The most severe verdict of the profile's rules, or None for a healthy part."""
        peak_c = round(reading.peak, 2)
        verdicts = self._comparisons(peak_c, reading)
        if over_limit:
            start, severity = _band(self._peak, peak_c) or self._peak[0]
            rule = f"over the {start:g} °C limit"
            verdicts.insert(0, _Verdict(severity, rule, *self._best_reference(reading)))
        if not verdicts:
            return None
        severity, rule, reference, reference_c = max(verdicts, key=lambda v: SEVERITIES.index(v.severity))
        return Grade(
            peak_c=peak_c,
            at_least=at_least,
            reference=reference,
            reference_c=reference_c,
            delta_k=None if reference_c is None else round(peak_c - reference_c, 2),
            severity=severity,
            rule=rule,
        )

    def _comparisons(self, peak_c: float, reading: Reading) -> list[_Verdict]:
        """In order of preference."""
        kind, reference_c = self._best_reference(reading)
        if reference_c is None:
            # Under the limit and with only sky around it, a spot is reported but cannot be ranked.
            warm = peak_c > self._sky_c
            return [_Verdict("minor", "stands out, but has no reference", None, None)] * warm

        name, verdicts = self._profile.name, []
        # Steel that carries no load is about as warm as the air.
        air_kind: Kind = "equipment" if self._air_c is None else "air"
        air_c = self._equipment_c(reading) if self._air_c is None else self._air_c
        if kind != "air" and air_c is not None and air_kind != kind:
            rise_k = peak_c - air_c
            percent = 100 * (peak_c - reference_c) / rise_k if rise_k >= self._profile.relative_from_k else 0
            if band := _band(self._relative, percent):
                rule = f"{name}: relative difference above {band[0]:g} %, against the {air_kind}"
                verdicts.append(_Verdict(band[1], rule, kind, reference_c))
        if kind != "air" and (band := _band(self._over_like, peak_c - reference_c)):
            verdicts.append(_Verdict(band[1], f"{name}: above {band[0]:g} K over {kind}", kind, reference_c))

        # Like parts at a like temperature are healthy, unless all of them are well above the air.
        alike = kind == "like parts" and not verdicts
        if air_c is not None and (air_kind == "air" or alike):
            # A profile with no bands for the air must not lose a spot that has no other reference.
            bands = self._over_air or (self._over_like if not verdicts else [])
            if (band := _band(bands, peak_c - air_c)) and not (alike and band[1] == "minor"):
                rule = f"{name}: above {band[0]:g} K over {air_kind}"
                verdicts.append(_Verdict(band[1], rule, air_kind, air_c))
        return verdicts

    def _best_reference(self, reading: Reading) -> tuple[Kind | None, float | None]:
        if self._sky_c <= reading.like_parts <= self.limit_c:
            return "like parts", round(reading.like_parts, 2)
        if (equipment_c := self._equipment_c(reading)) is not None:
            return "equipment", equipment_c
        return (None, None) if self._air_c is None else ("air", self._air_c)

    def _equipment_c(self, reading: Reading) -> float | None:
        """The structure that the spot sits on, or None if there is only sky, or only more of the spot."""
        carried = reading.warmest - reading.typical > STANDS_OUT_K
        over_ground = reading.typical > reading.frame_equipment - STANDS_OUT_K
        if over_ground and self._sky_c < reading.through < reading.typical - STANDS_OUT_K:
            level_c = reading.through
        elif carried and (self._air_c is None or reading.warmest >= self._sky_c):
            # A fault warms its own conductor, which must not excuse it.
            level_c = min(
                max(reading.warmest, reading.frame_equipment), reading.frame_equipment + STANDS_OUT_K
            )
            level_c = reading.warmest if level_c < self._sky_c else level_c
        elif reading.frame_equipment >= self._sky_c:
            level_c = reading.frame_equipment
        else:
            return None
        return round(level_c, 2) if level_c <= self.limit_c and not math.isnan(level_c) else None


def _band(bands: list[Band], value: float) -> Band | None:
    for band in reversed(bands):
        if round(value, 2) > band[0]:
            return band
    return None
