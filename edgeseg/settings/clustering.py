"""How frames are segmented."""

from typing import Annotated, Literal

from msgspec import Meta

from edgeseg.settings.section import Section


class ClusteringSettings(Section, frozen=True, kw_only=True):
    method: Annotated[
        str, Meta(description="The clustering method: adaptive, fcm, ifs-fcm, nfc, difcm, ...")
    ] = "adaptive"
    target: Annotated[
        Literal["warm", "cool"], Meta(description="Whether the mask is the warm or the cool class.")
    ] = "warm"
