"""Time each recorded format against its bare library call: python -m benchmarks.files [WIDTHxHEIGHT]

Prints processor time a frame, and the ratio. The bare calls only decode: they check and calibrate nothing.
"""

import io
import logging
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from edgeseg import open_source
from edgeseg.sources.colour.palettes import palette
from tests.files import samples

FRAMES = 20
Bare = Callable[[Path], object]


def capture(path: Path, convert: int = 1) -> None:
    video = cv2.VideoCapture(str(path), cv2.CAP_FFMPEG, [cv2.CAP_PROP_CONVERT_RGB, convert])
    while video.read()[0]:
        pass


def jpeg_ls(video_path: Path) -> Iterator[bytes]:
    packets = cv2.VideoCapture(str(video_path), cv2.CAP_FFMPEG, [cv2.CAP_PROP_FORMAT, -1])
    while (packet := packets.read()[1]) is not None:
        yield packet.tobytes()


def each(read: Callable[[str], object]) -> Bare:
    return lambda folder: [read(str(path)) for path in folder.iterdir()]


def cases(root: Path, width: int, height: int) -> Iterator[tuple[str, Path, Bare, dict[str, str]]]:
    def folder(name: str, content: bytes | str) -> Path:
        (root / name).mkdir()
        for index in range(FRAMES):
            samples.written(root / name / f"{index}.{name.split('-')[-1]}", content)
        return root / name

    scenes = [samples.scene(height, width, seed) for seed in range(FRAMES)]
    counts = [samples.centikelvin(scene) for scene in scenes]
    greys = [np.clip(8 * scene - 40, 0, 255).astype(np.uint8) for scene in scenes]
    colours = [palette("iron").colours[grey] for grey in greys]
    for picture in colours:
        cv2.putText(picture, "Max 87.5 C", (20, 30), cv2.FONT_HERSHEY_SIMPLEX, 0.6, (255, 255, 255))
    imread = each(lambda name: cv2.imread(name, cv2.IMREAD_UNCHANGED))
    scaled = {"scale": "centikelvin"}
    flir = samples.flir_counts(scenes[0])
    flir_png = samples.encoded(flir, ".png")
    flir_jpeg = samples.jpeg(samples.flir_segments(samples.fff(flir, payload=flir_png), 65000))

    yield "16-bit FFV1", samples.write_video(root / "a.mkv", counts), lambda path: capture(path, 0), scaled
    yield (
        "grey MPEG-4",
        samples.write_video(root / "g.mp4", [np.dstack([g] * 3) for g in greys], "mp4v"),
        capture,
        {},
    )
    yield "false-colour MPEG-4", samples.write_video(root / "c.mp4", colours, "mp4v"), capture, {}
    yield "grey JPEG", folder("grey-jpg", samples.encoded(greys[0], ".jpg")), imread, {}
    yield "false-colour JPEG", folder("colour-jpg", samples.encoded(colours[0], ".jpg")), imread, {}
    yield "16-bit PNG", folder("png", samples.encoded(counts[0], ".png")), imread, scaled
    yield "16-bit LZW TIFF", folder("tiff", samples.encoded(counts[0], ".tiff")), imread, scaled
    stack = samples.written(root / "stack.tif", samples.tiff(*scenes))
    yield "float TIFF stack", stack, lambda path: cv2.imreadmulti(str(path), flags=cv2.IMREAD_UNCHANGED), {}
    yield "npy stack", samples.written(root / "a.npy", samples.npy(np.array(counts))), np.load, scaled
    yield "CSV", folder("csv", samples.grid_text(scenes[0])), each(lambda n: np.loadtxt(n, delimiter=",")), {}
    yield "FLIR SEQ", samples.written(root / "a.seq", samples.fff(flir) * FRAMES), np.fromfile, {}
    film = samples.write_video(root / "ls.avi", [samples.flir_counts(scene) for scene in scenes], "MJLS")
    csq = b"".join(samples.fff(flir, payload=picture) for picture in jpeg_ls(film))
    yield "FLIR CSQ", samples.written(root / "a.csq", csq), lambda _: capture(film, 0), {}
    yield (
        "FLIR JPEG",
        folder("flir-jpg", flir_jpeg),
        each(lambda _: Image.open(io.BytesIO(flir_png)).load()),
        {},
    )


def milliseconds(work: Callable[..., object], *arguments: object) -> float:
    start = time.process_time()
    work(*arguments)
    return 1e3 * (time.process_time() - start) / FRAMES


def read_all(path: Path, settings: dict[str, str]) -> None:
    with open_source(path, **settings) as source:
        assert sum(1 for _ in source) == FRAMES


def main() -> None:
    width, height = map(int, (sys.argv[1:] or ["640x512"])[0].split("x"))
    logging.disable(logging.WARNING)
    cv2.setNumThreads(1)
    with tempfile.TemporaryDirectory() as root:
        for name, path, bare, settings in cases(Path(root), width, height):
            rounds = [(milliseconds(read_all, path, settings), milliseconds(bare, path)) for _ in range(3)]
            ours, theirs = np.min(rounds, axis=0)
            print(f"{name:20} {ours:7.2f} ms / {theirs:7.2f} ms = {ours / theirs:5.2f}")


if __name__ == "__main__":
    main()
