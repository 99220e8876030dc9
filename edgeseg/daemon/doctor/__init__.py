"""The preflight check: what the daemon will need, tried on this board with these settings."""

from collections.abc import Iterator

from edgeseg.daemon.doctor.board import check_disk, check_processor
from edgeseg.daemon.doctor.budget import check_budget
from edgeseg.daemon.doctor.camera import check_camera, check_frame_rate, check_temperatures, watch
from edgeseg.daemon.doctor.check import Check
from edgeseg.daemon.doctor.radios import check_keys, check_telemetry
from edgeseg.settings import Settings


def examine(settings: Settings) -> Iterator[Check]:
    """Each check as soon as it is done. A failure never hides the checks that do not depend on it."""
    footage = watch(settings)
    yield check_camera(footage)
    if footage.frames:
        yield check_frame_rate(footage)
        yield check_temperatures(footage, settings)
        yield check_budget(footage, settings)
    else:
        for subject in ("frame rate", "temperatures", "budget"):
            yield Check(subject, "skipped", "needs frames")
    yield check_telemetry(settings, footage)
    yield check_keys(settings.link)
    yield check_disk(settings.store, footage)
    # Last, so that it sees the processor warm from work.
    yield check_processor()
