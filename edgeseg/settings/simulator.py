"""The simulated flight."""

from typing import Annotated

from msgspec import Meta

from edgeseg.settings.section import Section


class SimulatorSettings(Section, frozen=True, kw_only=True):
    seed: Annotated[int, Meta(ge=0, description="Chooses the line, its faults and the weather.")] = 0
    width: Annotated[int, Meta(ge=32, le=4096, description="The frame's width in pixels.")] = 640
    height: Annotated[int, Meta(ge=24, le=4096, description="The frame's height in pixels.")] = 512
    fps: Annotated[float, Meta(ge=1, le=1000, description="Frames a second.")] = 30.0
    duration_s: Annotated[
        Annotated[float, Meta(gt=0, le=1e7)] | None,
        Meta(description="The flight's length in seconds. Unset, it never ends."),
    ] = None
    fault_rises_k: Annotated[
        tuple[Annotated[float, Meta(gt=0, le=300)], ...],
        Meta(description="How far each fault in turn is above its healthy twins. Empty for a healthy line."),
    ] = (32.0, 9.0, 64.0, 12.0, 22.0)
    noise_k: Annotated[float, Meta(ge=0, le=10, description="The sensor's noise, in kelvin.")] = 0.06
    gusts: Annotated[float, Meta(ge=0, le=5, description="The wind's strength: 0 is calm, 1 a breeze.")] = 1.0
    freeze_s: Annotated[
        float, Meta(ge=0, le=8, description="How long the shutter freezes the picture, every 24 seconds.")
    ] = 0.5
