"""Every setting, declared once with its default, range and help. A stage receives only its own section."""

import socket
from pathlib import Path
from typing import Annotated, Any

from msgspec import Meta, field

from edgeseg.settings.camera import CameraSettings
from edgeseg.settings.clustering import ClusteringSettings
from edgeseg.settings.daemon import DaemonSettings
from edgeseg.settings.findings import FindingsSettings
from edgeseg.settings.ground import GroundSettings
from edgeseg.settings.link import LinkSettings
from edgeseg.settings.section import Section, read_toml
from edgeseg.settings.simulator import SimulatorSettings
from edgeseg.settings.source import SourceSettings
from edgeseg.settings.store import StoreSettings
from edgeseg.settings.survey import SurveySettings
from edgeseg.settings.telemetry import TelemetrySettings


class Settings(Section, frozen=True, kw_only=True):
    aircraft: Annotated[
        str, Meta(min_length=1, max_length=64, description="The aircraft's name. By default, the host name.")
    ] = field(default_factory=socket.gethostname)
    source: SourceSettings = SourceSettings()
    camera: CameraSettings = CameraSettings()
    simulator: SimulatorSettings = SimulatorSettings()
    clustering: ClusteringSettings = ClusteringSettings()
    findings: FindingsSettings = FindingsSettings()
    telemetry: TelemetrySettings = TelemetrySettings()
    daemon: DaemonSettings = DaemonSettings()
    link: LinkSettings = LinkSettings()
    store: StoreSettings = StoreSettings()
    ground: GroundSettings = GroundSettings()
    survey: SurveySettings = SurveySettings()


def load_settings(path: str | Path | None = None, **changes: Any) -> Settings:
    """The defaults, then the TOML file, then `changes` such as `clustering={"method": "fcm"}`."""
    settings = Settings() if path is None else read_toml(Settings, Path(path))
    return settings.updated(**changes)
