"""The default pipeline on awkward input, as a share of the OpenCV recipe's time on the same frames.

python -m benchmarks.widths
"""

import itertools
import tracemalloc

import cv2
import numpy as np
from msgspec import structs

from benchmarks.support import processor_s, simulated, to_and_fro
from edgeseg import CELSIUS, Frame, Linear, Pipeline, Settings, pictures
from edgeseg.evaluation.baselines import recipe
from edgeseg.records.packing import pack_mask
from edgeseg.sources.interpreter import Interpreter

FRAMES = 30


def compare(name, clip, cold=False, read=lambda frame: frame):
    pipeline, endless = Pipeline(), to_and_fro(clip)

    def ours():
        for frame in itertools.islice(endless, FRAMES):
            if cold:
                pipeline.finish()
            pack_mask(pipeline.process(read(frame)).mask)

    def theirs():
        for frame in itertools.islice(itertools.cycle(clip), FRAMES):
            recipe(frame.pixels)

    rounds = [(processor_s(ours), processor_s(theirs)) for _ in range(4)][1:]
    ours_s, theirs_s = map(min, zip(*rounds, strict=True))
    pipeline, pixels = Pipeline(), clip[0].pixels.size
    tracemalloc.start()
    spots = len(pipeline.process(read(clip[0])).hotspots)
    peak_bytes = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    print(
        f"{name:24} {1e3 * ours_s / FRAMES:7.2f} ms  {ours_s / theirs_s:5.2f} of the recipe  "
        f"{1e9 * ours_s / FRAMES / pixels:5.1f} ns and {peak_bytes / pixels:4.1f} bytes a pixel  "
        f"{spots} hot spots"
    )


def false_colour(clip):
    levels = pictures.display_range(clip[0].pixels)
    coloured = {id(f.pixels): pictures.to_colour(pictures.to_grey(f.pixels, *levels)) for f in clip}
    interpreter = Interpreter(Settings().source, print)
    return lambda frame: structs.replace(interpreter.frame(coloured[id(frame.pixels)]), time_s=frame.time_s)


def crowd(random, index):
    """1,000 joints over the absolute limit, drifting."""
    hot = np.zeros((512, 640), np.float32)
    hot[8:508:20, 4 + index : 604 + index : 15] = 1
    kelvin = 293 + 900 * cv2.GaussianBlur(hot, (0, 0), 1.3) + random.normal(0, 0.05, hot.shape)
    return Frame((100 * kelvin).astype(np.uint16), calibration=Linear(0.01))


def main() -> None:
    cv2.setNumThreads(1)
    random, clip = np.random.default_rng(0), simulated(FRAMES, seed=1)
    compare("calibrated 16-bit", clip)
    compare("uncalibrated 16-bit", [Frame(frame.pixels) for frame in clip])
    compare("float Celsius", [Frame(frame.celsius, calibration=CELSIUS) for frame in clip])
    compare("false colour, mapped too", clip, read=false_colour(clip))
    compare("cold start each frame", clip, cold=True)
    compare("pure noise", [Frame(random.normal(30000, 20, (512, 640)).astype(np.uint16)) for _ in range(8)])
    compare("1,000 hot spots", [crowd(random, index) for index in range(8)])
    for width, height in ((160, 120), (1280, 1024), (4096, 3072)):
        compare(f"{width}x{height}", simulated(4, seed=1, width=width, height=height))


if __name__ == "__main__":
    main()
