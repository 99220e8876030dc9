"""Compare the reports of probe.py from two machines. Run by deploy/check-arm.sh."""

import sys
from pathlib import Path

import msgspec
import numpy as np

# Sums are added in another order, which may tip a pixel that lies on the boundary.
LEAST_OVERLAP = 0.999
CENTRE_TOLERANCE = 1e-3
"""As a share of the distance between the outer centres."""


def overlap(bits, other_bits):
    one, other = (np.unpackbits(np.frombuffer(each, np.uint8)) for each in (bits, other_bits))
    return (one & other).sum() / (one | other).sum() if (one | other).any() else 1.0


def judged(native, arm):
    """Whether each thing agrees, and a line that says how well."""
    yield arm["machine"] == "aarch64", f"{arm['machine']} against {native['machine']}"
    for name, here in native["flights"].items():
        there = arm["flights"][name]
        least = min(map(overlap, here["masks"], there["masks"]))
        centres = np.array(here["centres"])
        shift = (np.abs(centres - there["centres"]).max(axis=1) / np.ptp(centres, axis=1)).max()
        same = here["alerts"] == there["alerts"]
        yield (
            least >= LEAST_OVERLAP and shift <= CENTRE_TOLERANCE and same,
            f"{name}: least mask IoU {least:.5f}, centres within {shift:.0e}, "
            f"{len(here['alerts'])} alerts {'the same' if same else 'that differ'}",
        )
    yield bool(native["flights"]["default, uint16"]["alerts"]), "the clip raises alerts"
    yield native["linked"] == arm["linked"] != [], f"{len(arm['linked'])} alerts over an encrypted link"
    yield any(loops for loops, _ in native["kernels"].values()), "vectorised loops are recognised"
    for name, (loops, _) in sorted(native["kernels"].items()):
        arm_loops, neon = arm["kernels"][name]
        if loops:
            yield arm_loops > 0 and neon > 0, f"{name}: {arm_loops} NEON loops ({loops} vector loops here)"


def main(*paths):
    verdicts = list(judged(*(msgspec.msgpack.decode(Path(path).read_bytes()) for path in paths)))
    for agrees, line in verdicts:
        print("ok    " if agrees else "FAILED", line)
    return not all(agrees for agrees, _ in verdicts)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
