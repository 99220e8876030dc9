"""Flight paths and findings laid out on local maps, north up."""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, field

from edgeseg.records.flight import FlightLog
from edgeseg.records.geometry import offset_m
from edgeseg.survey.entries import Entry

WIDTH, HEIGHT, MARGIN = 720, 400, 45
SMALLEST_SPAN_M = 60.0
# Flights further apart than this get a map each, or every one of them would shrink to a dot.
SAME_SITE_M = 20_000.0
LABEL_SIZE = (52, 14)
LABEL_ABOVE, LABEL_BELOW = -10, 19

Point = tuple[float, float]


@dataclass(frozen=True)
class Marker:
    entry: Entry
    x: float
    y: float
    radius: float
    label_y: int | None
    """From the marker. None where there is no room for a label."""


@dataclass(frozen=True)
class Map:
    anchor: Point
    paths: list[list[Point]]
    unseen: list[list[Point]]
    """The stretches that were flown while the camera was down."""
    markers: list[Marker]
    bar_m: int
    bar_length: float


@dataclass
class _Site:
    anchor: Point
    paths: list[list[Point]] = field(default_factory=list)
    unseen: list[list[Point]] = field(default_factory=list)
    places: list[tuple[Entry, Point]] = field(default_factory=list)


def draw_maps(logs: dict[str, FlightLog], entries: list[Entry]) -> list[Map]:
    sites: list[_Site] = []

    def site_of(place: Point) -> _Site:
        near = next((s for s in sites if math.hypot(*offset_m(*s.anchor, *place)) < SAME_SITE_M), None)
        if near is None:
            sites.append(near := _Site(place))
        return near

    flown = {}
    for log in logs.values():
        if path := [(point.latitude, point.longitude) for point in log.path]:
            flown[log.flight.id] = site = site_of(path[0])
            site.paths.append(track := [offset_m(*site.anchor, *place) for place in path])
            site.unseen += [track[stretch] for stretch in _unseen_stretches(log)]
    for entry in entries:
        if (position := entry.alert.position) and not entry.dismissed:
            place = position.latitude, position.longitude
            site = flown.get(entry.log.flight.id) or site_of(place)
            site.places.append((entry, offset_m(*site.anchor, *place)))
    return [_draw(site) for site in sites if site.places or any(len(set(path)) > 1 for path in site.paths)]


def _unseen_stretches(log: FlightLog) -> Iterator[slice]:
    """From the last waypoint before each outage to the first after it."""
    times = [point.time_ns for point in log.path]
    for outage in log.outages:
        if outage.end_ns > times[0] and outage.start_ns < times[-1]:
            yield slice(
                max(bisect_right(times, outage.start_ns) - 1, 0), bisect_left(times, outage.end_ns) + 1
            )


def _draw(site: _Site) -> Map:
    points = [point for path in site.paths for point in path] + [place for _, place in site.places]
    (west, east), (south, north) = ((min(axis), max(axis)) for axis in zip(*points, strict=True))
    per_metre = min(
        (WIDTH - 2 * MARGIN) / max(east - west, SMALLEST_SPAN_M),
        (HEIGHT - 2 * MARGIN) / max(north - south, SMALLEST_SPAN_M),
    )

    def project(point: Point) -> Point:
        x = WIDTH / 2 + (point[0] - (west + east) / 2) * per_metre
        y = HEIGHT / 2 - (point[1] - (south + north) / 2) * per_metre
        return round(x, 1), round(y, 1)

    # Entries come worst first, so where labels would collide the worst finding keeps its own.
    markers, labels = [], list[Point]()

    def is_free(x: float, y: float) -> bool:
        return all(abs(x - at[0]) >= LABEL_SIZE[0] or abs(y - at[1]) >= LABEL_SIZE[1] for at in labels)

    for entry, place in site.places:
        x, y = project(place)
        label_y = next((shift for shift in (LABEL_ABOVE, LABEL_BELOW) if is_free(x, y + shift)), None)
        if label_y:
            labels.append((x, y + label_y))
        radius_m = (entry.alert.position and entry.alert.position.radius_m) or 0.0
        markers.append(Marker(entry, x, y, round(radius_m * per_metre, 1), label_y))

    longest_m = WIDTH / 4 / per_metre
    decade = 10 ** math.floor(math.log10(longest_m))
    bar_m = max(step * decade for step in (1, 2, 5) if step * decade <= longest_m)
    paths, unseen = ([list(map(project, line)) for line in lines] for lines in (site.paths, site.unseen))
    return Map(site.anchor, paths, unseen, markers[::-1], bar_m, round(bar_m * per_metre, 1))
