"""Video devices and their USB ids."""

from pathlib import Path

from edgeseg.errors import SourceDownError
from edgeseg.settings.camera import CameraSettings
from edgeseg.sources.live.models import MODELS, model_named

DEVICES = Path("/sys/class/video4linux")


def usb_id(device: Path) -> str | None:
    # The video device belongs to a USB interface, whose parent holds the ids.
    usb = DEVICES / device.resolve().name / "device" / ".."
    vendor, product = _attribute(usb / "idVendor"), _attribute(usb / "idProduct")
    return f"{vendor}:{product}" if vendor and product else None


def find_camera(settings: CameraSettings) -> Path:
    """The one camera that is plugged in, of those that the settings allow."""
    models = MODELS if settings.model is None else [model_named(settings.model)]
    wanted = [settings.usb_id.lower()] if settings.usb_id else [id_ for m in models for id_ in m.usb_ids]
    # A camera's further devices carry metadata, not pictures.
    devices = [
        Path("/dev", node.name) for node in DEVICES.glob("video*") if _attribute(node / "index") == "0"
    ]
    present = {device: id_ for device in sorted(devices) if (id_ := usb_id(device))}
    found = {device: id_ for device, id_ in present.items() if id_ in wanted}
    if len(found) == 1:
        return next(iter(found))
    if found:
        raise SourceDownError(f"several thermal cameras are plugged in; name one of {_listed(found)}")
    if present:
        raise SourceDownError(
            f"no known thermal camera is plugged in; to use {_listed(present)}, name it or set camera.usb_id"
        )
    raise SourceDownError("no USB camera is plugged in")


def _listed(devices: dict[Path, str]) -> str:
    return ", ".join(f"{device} (USB {id_})" for device, id_ in devices.items())


def _attribute(path: Path) -> str:
    try:
        return path.read_text().strip()
    except OSError:
        return ""
