"""A live picture on its way to a browser: the header's length, the JSON header, the JPEG, the mask."""

import time
from dataclasses import dataclass

import msgspec

from edgeseg.ground.cards import reading
from edgeseg.records.messages import MaskMessage, Preview

MOST_SPOTS_MARKED = 24


@dataclass(frozen=True, eq=False)
class Picture:
    """A preview and the mask of the very same frame."""

    address: str
    preview: Preview
    mask: MaskMessage
    taken_s: float
    """By `time.monotonic()` at the station."""

    def pack(self) -> bytes:
        preview = self.preview
        spots = sorted(self.mask.hotspots, key=lambda spot: (spot.finding is None, -spot.score))
        header = msgspec.json.encode(
            {
                "address": self.address,
                "seq": preview.seq,
                "age_s": time.monotonic() - self.taken_s,
                "width": self.mask.width,
                "height": self.mask.height,
                "low_c": preview.black if preview.celsius else None,
                "high_c": preview.white if preview.celsius else None,
                "spots": [
                    {"box": spot.box, "finding": spot.finding, **reading(spot)}
                    for spot in spots[:MOST_SPOTS_MARKED]
                ],
                "jpeg_bytes": len(preview.jpeg),
            }
        )
        return b"".join([len(header).to_bytes(4, "big"), header, preview.jpeg, self.mask.bits])
