"""How frames are segmented. docs/methods.md gives the equation that each constant belongs to."""

from typing import Annotated, Literal

from msgspec import Meta, field

from edgeseg.settings.section import Section

Share = Annotated[float, Meta(ge=0.001, le=1)]


class ClusteringSettings(Section, frozen=True, kw_only=True):
    method: Annotated[
        str, Meta(description="The clustering method: adaptive, fcm, ifs-fcm, nfc, difcm, ...")
    ] = "adaptive"
    target: Annotated[
        Literal["warm", "cool"], Meta(description="Whether the mask is the warm or the cool class.")
    ] = "warm"
    clusters: Annotated[
        Annotated[int, Meta(ge=2, le=16)] | None,
        Meta(description="The number of classes. Unset, 3; adaptive and difcm always have 2."),
    ] = None
    denoise: Annotated[
        bool | None, Meta(description="Run the Wiener and wavelet denoiser first. Unset, only nfc does.")
    ] = None
    memberships: Annotated[
        bool, Meta(description="Also return each pixel's fuzzy memberships, and T, I and F where they exist.")
    ] = False
    threads: Annotated[
        int,
        Meta(ge=1, le=64, description="flicm, difcm: threads that share a frame. Each needs an idle core."),
    ] = 1

    warm_start: Annotated[bool, Meta(description="Start each frame from the last one's centres.")] = True
    scene_cut: Annotated[
        float,
        Meta(gt=0, le=10, description="Start cold if a class's level jumps by this share of their spread."),
    ] = 0.1
    start: Annotated[
        Literal["best", "even"],
        Meta(description="Not adaptive: cold centres from the histogram's best split, or evenly spaced."),
    ] = "best"
    stop: Annotated[
        Literal["centres", "memberships"],
        Meta(description="Not adaptive: stop when the centres settle or, as in the papers, the memberships."),
    ] = "centres"
    tolerance: Annotated[
        Annotated[float, Meta(gt=0, lt=1)] | None,
        Meta(description="Settled means less change than this. Unset, the method's own."),
    ] = None
    max_iterations: Annotated[
        Annotated[int, Meta(ge=1, le=10_000)] | None,
        Meta(description="The most iterations a frame. Unset, 300; flicm and difcm, 100; adaptive, 30."),
    ] = None

    smoothing: Annotated[
        float,
        Meta(ge=0, le=4, description="adaptive: how strongly neighbours count, relative to the noise."),
    ] = 1.0
    background: Annotated[
        Literal["curved", "plane", "level"],
        Meta(description="adaptive: how the classes' levels may vary across the frame."),
    ] = "curved"

    m: Annotated[float, Meta(ge=1.05, le=10, description="The fuzzifier: higher is softer.")] = 2.0
    m0: Annotated[
        float, Meta(ge=0.5, lt=1, description="ifs-fcm: how strongly winners are rewarded; 0.5 is plain fcm.")
    ] = 0.7
    suppression: Annotated[
        float, Meta(ge=0, le=1, description="sfcm: the share of their membership that losing classes keep.")
    ] = 0.5
    yager: Annotated[
        float, Meta(ge=0.1, le=1, description="ifcm, kifcm, pifcm: the exponent of the Yager complement.")
    ] = 0.9
    kernel_width: Annotated[
        float, Meta(ge=0.1, le=100, description="kifcm: the Gaussian's width, in deviations of the frame.")
    ] = 1.0

    delta: Annotated[
        float,
        Meta(ge=0.001, le=1, description="ncm, ifncm, nfc: the noise distance, as a share of the range."),
    ] = 50 / 255
    weights: Annotated[
        tuple[Share, Share, Share],
        Meta(description="ncm, ifncm: the weights of T, I and F. nfc starts from them."),
    ] = (0.7, 0.15, 0.15)
    ambiguity: Annotated[
        float, Meta(gt=0, lt=0.5, description="nfc: a second membership above this makes a pixel ambiguous.")
    ] = 0.2
    least_weight: Annotated[
        float, Meta(ge=0.001, le=0.3, description="nfc: the floor under each recounted weight.")
    ] = 0.01
    freeze_after: Annotated[
        int, Meta(ge=0, le=10_000, description="nfc: the iterations after which weights and flags stay put.")
    ] = 20
    filter_memberships: Annotated[
        bool, Meta(description="ifncm: filter the memberships after clustering, as well as the frame before.")
    ] = True

    wavelet: Annotated[
        Literal["haar", "db2", "db4", "db8", "sym4", "sym8", "coif1", "coif2"],
        Meta(description="The denoiser's wavelet."),
    ] = "sym4"
    wavelet_levels: Annotated[
        int, Meta(ge=0, le=8, description="The denoiser's wavelet levels; 0 leaves only its Wiener filter.")
    ] = 3
    threshold_cap: Annotated[
        float, Meta(ge=0, le=1000, description="The denoiser's highest threshold, in noise deviations.")
    ] = 1.5

    lambda_: Annotated[
        float, Meta(ge=0, le=100, description="difcm: the parameter of the Sugeno complement.")
    ] = field(default=2.5, name="lambda")
    sigma: Annotated[
        float,
        Meta(ge=0.01, le=1000, description="difcm: the target's reach; 0.5 rejects objects at the edge."),
    ] = 3.0
    alpha: Annotated[
        float, Meta(ge=0, le=1, description="difcm: how fast the position weight grows with distance.")
    ] = 0.75e-3
    beta: Annotated[
        float, Meta(ge=0.001, le=100, description="difcm: the position weight at the target's centre.")
    ] = 0.2
    omega: Annotated[
        float, Meta(ge=0, le=100, description="difcm: the strength of the neighbourhood term.")
    ] = 1.0
    region_width: Annotated[
        float,
        Meta(ge=0.05, le=100, description="difcm: how near the middle to seek the target, in frame sizes."),
    ] = 0.2
    border_factor: Annotated[
        float, Meta(gt=0, le=1, description="difcm: scales the score of a region that touches the border.")
    ] = 0.25
