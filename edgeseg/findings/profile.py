"""Grading profiles: the bands that turn a temperature into a severity."""

from itertools import pairwise
from pathlib import Path
from typing import Annotated, Literal

from msgspec import Meta

from edgeseg.errors import SettingsError
from edgeseg.records.finding import SEVERITIES, Severity
from edgeseg.settings.section import Section, read_toml

SHIPPED = {path.stem: path for path in sorted(Path(__file__).with_name("profiles").glob("*.toml"))}

Start = Annotated[float, Meta(ge=-60, le=2000)]
Band = tuple[float, Severity]


class Bands(Section, frozen=True, kw_only=True):
    """Where each severity starts. A band ends where the next one starts, so there can be no gap."""

    minor: Start | None = None
    moderate: Start | None = None
    serious: Start | None = None
    critical: Start | None = None

    def __post_init__(self) -> None:
        for (start, severity), (next_start, next_severity) in pairwise(self.in_order()):
            if next_start <= start:
                raise ValueError(f"{next_severity} ({next_start:g}) must start above {severity} ({start:g})")

    def in_order(self) -> list[Band]:
        return [
            (start, severity) for severity in SEVERITIES if (start := getattr(self, severity)) is not None
        ]


class Profile(Section, frozen=True, kw_only=True):
    version: Literal[1] = 1
    name: Annotated[str, Meta(min_length=1, max_length=60)] = "Own profile"
    peak_c: Bands = Bands()
    over_like_k: Bands = Bands()
    over_air_k: Bands = Bands()
    relative_pct: Bands = Bands()
    relative_from_k: Annotated[float, Meta(gt=0, le=200)] = 10

    def __post_init__(self) -> None:
        if not self.peak_c.in_order():
            raise ValueError("a profile needs an absolute limit: a [peak_c] table with, say, critical = 80")


def shipped_path(name: str) -> Path | None:
    return SHIPPED.get(name.strip().lower())


def load_profile(name: str) -> Profile:
    """A shipped profile by its name, or a user's by its path."""
    path = shipped_path(name) or Path(name).expanduser()
    if not path.suffix and not path.is_file():
        raise SettingsError(f"profile {name!r} is neither a file nor one of {', '.join(SHIPPED)}")
    return read_toml(Profile, path)
