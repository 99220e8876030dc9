"""What the pipeline makes of one frame."""

from msgspec import Struct

from edgeseg.records.finding import Alert, Hotspot
from edgeseg.records.pixels import Mask
from edgeseg.records.segmentation import Segmentation


class Result(Struct, eq=False):
    segmentation: Segmentation
    hotspots: list[Hotspot]
    alerts: list[Alert]

    @property
    def mask(self) -> Mask:
        return self.segmentation.mask
