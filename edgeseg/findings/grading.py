"""From a spot's temperatures to a severity, with the reference and the rule that gave it."""

import math
from typing import Literal, NamedTuple

from edgeseg.findings.profile import Band, load_profile
from edgeseg.records.finding import SEVERITIES, Grade, Severity
from edgeseg.settings.findings import FindingsSettings

Kind = Literal["like parts", "equipment", "air"]
Reference = tuple[Kind, float]

# Equipment is never much cooler than the air, and clear sky reads below freezing in most climates.
SKY_BELOW_AIR_K = 5.0
SKY_BELOW_C = 0.0
# A structure shows against what is behind it by at least this.
STANDS_OUT_K = 5.0
LOADED_K = 5.0
# Surroundings that vary less than this in every direction are one broad body.
EVEN_K = 2.0


class Reading(NamedTuple):
    """A spot and what is around it, in Celsius and NaN where unknown."""

    peak: float
    frame_equipment: float
    # From `likeness.like_parts`:
    like_parts: float
    other_parts: float
    # From `equipment.surroundings`:
    typical: float
    warmest: float
    through: float


class _Verdict(NamedTuple):
    severity: Severity
    rule: str
    reference: Reference | None


class Grader:
    def __init__(self, settings: FindingsSettings) -> None:
        self._profile = profile = load_profile(settings.profile)
        self._air: Reference | None = None if settings.air_c is None else ("air", settings.air_c)
        self._sky_c = SKY_BELOW_C if settings.air_c is None else settings.air_c - SKY_BELOW_AIR_K
        self._over_like, self._over_air = profile.over_like_k.in_order(), profile.over_air_k.in_order()
        self._relative = profile.relative_pct.in_order()
        (limit_c, severity), *hotter = profile.peak_c.in_order()
        self.limit_c = limit_c if settings.limit_c is None else settings.limit_c
        self._peak = [(self.limit_c, severity), *((max(c, self.limit_c), worse) for c, worse in hotter)]

    def grade(self, reading: Reading, skyless: bool, at_least: bool, over_limit: bool) -> Grade | None:
        """The most severe verdict of the profile's rules, or None for a healthy part."""
        peak_c = reading.peak
        equipment_c, like_c = self._equipment_c(reading, skyless), reading.like_parts
        # Where the equipment is the cool thing in view, the warm shapes around it are patches of ground.
        over_ground = skyless and equipment_c < reading.frame_equipment - STANDS_OUT_K
        equipment = self._usable("equipment", equipment_c)
        like = self._usable("like parts", like_c) if like_c >= self._sky_c and not over_ground else None
        # Steel that carries no load is about as warm as the air, and stands in for it beside like parts.
        air = self._air or (like and equipment)
        nearest = like or equipment

        verdicts = self._comparisons(peak_c, nearest, air)
        if over_limit:
            start, severity = _band(self._peak, peak_c) or self._peak[0]
            verdicts.insert(0, _Verdict(severity, f"over the {start:g} °C limit", nearest or air))
        elif like and verdicts and verdicts[0].severity == "minor" and verdicts[0].reference is air:
            # Like parts at a like temperature are healthy, unless all of them are well above the air.
            return None
        elif not nearest and not air and peak_c > self._sky_c:
            verdicts.append(_Verdict("minor", "stands out, with no reference to rank it by", None))
        if not verdicts:
            return None

        severity, rule, reference = max(verdicts, key=lambda verdict: SEVERITIES.index(verdict.severity))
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

    def _usable(self, kind: Kind, celsius: float) -> Reference | None:
        """What is over the limit itself is no reference, and neither is NaN."""
        return (kind, celsius) if celsius <= self.limit_c else None

    def _equipment_c(self, reading: Reading, skyless: bool) -> float:
        """The structure that the spot sits on, or NaN if there is only sky."""
        usual_c = reading.frame_equipment
        cooler_c = usual_c - STANDS_OUT_K
        skyless |= reading.typical > cooler_c
        if skyless and self._sky_c < reading.through < cooler_c:
            return reading.through
        if skyless and self._sky_c < reading.through > reading.warmest - EVEN_K:
            return reading.typical
        carried = reading.warmest - reading.typical > STANDS_OUT_K
        if usual_c < self._sky_c:
            # In a frost, a structure is told from the sky only by standing well out against it.
            solid = reading.warmest - reading.typical > 2 * STANDS_OUT_K
            return (
                reading.warmest if solid and (not self._air or reading.warmest >= self._sky_c) else math.nan
            )
        # Parts under load run a little warmer than the rest. More than that is the fault's own heat.
        loaded_c = max(usual_c, reading.other_parts, reading.warmest if carried else usual_c)
        return min(loaded_c, round(usual_c + LOADED_K, 2))


def _band(bands: list[Band], value: float) -> Band | None:
    for band in reversed(bands):
        # Temperatures are kept to hundredths, and their differences carry rounding error.
        if value > band[0] + 1e-6:
            return band
    return None
