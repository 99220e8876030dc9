"""Flight paths and findings laid out on local maps, north up."""

import math
from dataclasses import dataclass, field

from edgeseg.records.flight import FlightLog
from edgeseg.records.geometry import offset_m
from edgeseg.survey.entries import Entry

WIDTH, HEIGHT, MARGIN = 720, 400, 45
SMALLEST_SPAN_M = 60.0
# Flights further apart than this get a map each, or every one of them would shrink to a dot.
SAME_SITE_M = 20_000.0
LABEL_CELL = (52, 14)

Point = tuple[float, float]


@dataclass(frozen=True)
class Marker:
    entry: Entry
    x: float
    y: float
    radius: float
    labelled: bool


@dataclass(frozen=True)
class Map:
    anchor: Point
    paths: list[list[Point]]
    markers: list[Marker]
    bar_m: int
    bar_length: float


@dataclass
class _Site:
    anchor: Point
    paths: list[list[Point]] = field(default_factory=list)
    places: list[tuple[Entry, Point]] = field(default_factory=list)


def draw_maps(logs: list[FlightLog], entries: list[Entry]) -> list[Map]:
    sites: list[_Site] = []

    def site_of(place: Point) -> _Site:
        near = next((s for s in sites if math.hypot(*offset_m(*s.anchor, *place)) < SAME_SITE_M), None)
        if near is None:
            sites.append(near := _Site(place))
        return near

    flown = {}
    for log in logs:
        if path := [(point.latitude, point.longitude) for point in log.path]:
            flown[log.flight.id] = site = site_of(path[0])
            site.paths.append([offset_m(*site.anchor, *place) for place in path])
    for entry in entries:
        if (position := entry.alert.position) and not entry.dismissed:
            place = position.latitude, position.longitude
            site = flown.get(entry.log.flight.id) or site_of(place)
            site.places.append((entry, offset_m(*site.anchor, *place)))
    return [_draw(site) for site in sites if site.places or any(len(set(path)) > 1 for path in site.paths)]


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
    markers, taken = [], set[tuple[int, int]]()
    for entry, place in site.places:
        x, y = project(place)
        column, row = round(x / LABEL_CELL[0]), round(y / LABEL_CELL[1])
        free = taken.isdisjoint((column + i, row + j) for i in (-1, 0, 1) for j in (-1, 0, 1))
        if free:
            taken.add((column, row))
        radius_m = (entry.alert.position and entry.alert.position.radius_m) or 0.0
        markers.append(Marker(entry, x, y, round(radius_m * per_metre, 1), free))

    longest_m = WIDTH / 4 / per_metre
    decade = 10 ** math.floor(math.log10(longest_m))
    bar_m = max(step * decade for step in (1, 2, 5) if step * decade <= longest_m)
    paths = [[project(point) for point in path] for path in site.paths]
    return Map(site.anchor, paths, markers[::-1], bar_m, round(bar_m * per_metre, 1))
