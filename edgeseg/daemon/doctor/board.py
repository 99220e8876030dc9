"""The disk, and the processor's heat and power."""

import contextlib
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

from edgeseg.daemon.doctor.camera import Footage
from edgeseg.daemon.doctor.check import Check
from edgeseg.settings.store import StoreSettings
from edgeseg.store import default_directory

THERMAL = Path("/sys/class/thermal")
# A Raspberry Pi slows down from 80 C, and an airframe in the sun is hotter than a bench.
WARM_C = 70
LEAST_FREE_MB = 100
FLIGHT_MINUTES = 30
RECORDED_SHARE = 0.6
"""Of the raw size: noisy thermal frames seldom take more."""

# Bits of `vcgencmd get_throttled`. The same bits, 16 places up, tell what has happened since boot.
UNDER_VOLTAGE, SLOWED = 0b0001, 0b1110
MORE_POWER = "Give the board a 5.1 V supply with current to spare, on short, thick wires."
MORE_COOLING = "Fit a heat sink and put it in the airflow, out of the sun."


def check_disk(settings: StoreSettings, footage: Footage) -> Check:
    directory = Path(settings.directory or default_directory()).expanduser().absolute()
    try:
        nearest = next(folder for folder in (directory, *directory.parents) if folder.exists())
        with tempfile.TemporaryFile(dir=nearest):
            free_mb = shutil.disk_usage(nearest).free / 1e6
    except OSError as error:
        remedy = "Give this user the folder, or set store.directory. A card that turns read-only is worn out."
        return Check("disk", "failed", f"{directory}: {error.strerror}", remedy)

    detail, remedy = (
        f"{directory}: {free_mb:,.0f} MB free",
        "Make room, or set store.directory to another disk.",
    )
    if free_mb < max(LEAST_FREE_MB, settings.min_free_mb):
        return Check("disk", "failed" if free_mb < LEAST_FREE_MB else "warning", detail, remedy)
    if settings.record and footage.period_s:
        mb_a_minute = RECORDED_SHARE * footage.frames[0].pixels.nbytes / 1e6 * 60 / footage.period_s
        minutes = min(free_mb - settings.min_free_mb, settings.max_mb) / mb_a_minute
        detail += f", for about {minutes:,.0f} minutes of recording"
        if minutes < FLIGHT_MINUTES:
            remedy = "The oldest recordings will be deleted in flight. Make room, or raise store.max_mb."
            return Check("disk", "warning", detail, remedy)
    return Check("disk", "ok", detail)


def check_processor() -> Check:
    readings = [_read(zone / "temp") for zone in _thermal("thermal_zone*", "cpu|soc|x86_pkg")]
    hottest_c = max((int(reading) / 1000 for reading in readings if reading.isdecimal()), default=None)
    detail = "no temperature sensor" if hottest_c is None else f"{hottest_c:.0f} C"
    held_back = any(_read(each / "cur_state").strip("0") for each in _thermal("cooling_device*", "cpufreq"))
    flags = _pi_throttling()

    if flags & UNDER_VOLTAGE:
        return Check("processor", "failed", f"{detail}; the supply voltage is too low", MORE_POWER)
    if flags & SLOWED or held_back:
        return Check("processor", "failed", f"{detail}; throttled", MORE_COOLING)
    if flags >> 16 & UNDER_VOLTAGE:
        return Check("processor", "warning", f"{detail}; the voltage has dipped since boot", MORE_POWER)
    if flags >> 16 & SLOWED:
        return Check("processor", "warning", f"{detail}; throttled at some time since boot", MORE_COOLING)
    if hottest_c is None:
        return Check("processor", "skipped", detail)
    if hottest_c >= WARM_C:
        return Check("processor", "warning", detail, MORE_COOLING)
    return Check("processor", "ok", f"{detail}, not throttled")


def _thermal(names: str, kinds: str) -> list[Path]:
    return [entry for entry in THERMAL.glob(names) if re.search(kinds, _read(entry / "type").lower())]


def _read(path: Path) -> str:
    # Unbuffered, since a Jetson's sleeping sensors answer "try again", which then reads as None.
    with contextlib.suppress(OSError), path.open("rb", buffering=0) as file:
        return (file.read(64) or b"").decode().strip()
    return ""


def _pi_throttling() -> int:
    with contextlib.suppress(OSError, ValueError, subprocess.SubprocessError):
        answer = subprocess.run(["vcgencmd", "get_throttled"], capture_output=True, timeout=5, check=True)
        return int(answer.stdout.partition(b"=")[2], 16)
    return 0
