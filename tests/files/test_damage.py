"""Whatever happens to a file, reading it ends in frames or in one clear error, and in little memory."""

import os
import struct
import subprocess
import sys
import zlib

import numpy as np
import pytest

from edgeseg.errors import SourceError
from tests.files import samples
from tests.files.samples import centikelvin, encoded, fff, flir_counts, frames_of, scene, written
from tests.files.test_photos import ATTRIBUTES, SOUTH_WEST, exif_of

ROUNDS = int(os.environ.get("EDGESEG_FUZZ_ROUNDS", 100))
SCENE = scene(12, 16)
SOUND = {
    "seq": fff(flir_counts(SCENE), gps=(1, 2), distance_m=5) * 2,
    "csq": fff(samples.JPEG_LS_COUNTS, payload=samples.JPEG_LS) * 2,
    "flir jpeg": samples.jpeg(samples.flir_segments(fff(flir_counts(SCENE), payload="png")), (16, 12)),
    "tagged jpeg": samples.jpeg(
        (), (16, 12), exif_of(SOUTH_WEST, {36867: "2021:02:24 14:30:24"}), ATTRIBUTES
    ),
    "infiray jpeg": samples.infiray_jpeg(centikelvin(SCENE)),
    "png": encoded(centikelvin(SCENE), ".png"),
    "colour png": encoded(np.dstack([centikelvin(SCENE)] * 3), ".png"),
    "bmp": encoded(np.dstack([SCENE * 0, SCENE * 0, SCENE]).astype(np.uint8), ".bmp"),
    "pgm": encoded(centikelvin(SCENE), ".pgm"),
    "tiff": samples.tiff(SCENE[:4], SCENE[:4], tags={270: "Celsius", 42113: "0", 700: ATTRIBUTES}),
    "lzw tiff": encoded(centikelvin(SCENE), ".tiff"),
    "npy": samples.npy(np.array([SCENE[:4]] * 2)),
    "csv": ('"Unit";"°C"\n' + samples.grid_text(SCENE[:4], ";", ",")).encode(),
}


def damaged(content, rng):
    data = bytearray(content)
    filled = np.flatnonzero(np.frombuffer(content, np.uint8))
    for _ in range(rng.integers(1, 4)):
        at = int(rng.choice(filled)) + int(rng.integers(-1, 2))
        patch = [rng.bytes(1), rng.bytes(4), b"\xff" * 4, bytes(4), b'"', b"\n", b"\1"][rng.integers(7)]
        data[at : at + len(patch)] = patch
    return bytes(data[: rng.integers(len(data))] if rng.random() < 0.15 else data)


def survive(tmp_path, sound):
    assert frames_of(written(tmp_path / "a", sound))
    rng, refused = np.random.default_rng(0), 0
    for _ in range(ROUNDS):
        try:
            frames = frames_of(written(tmp_path / "a", damaged(sound, rng)))
        except SourceError as error:
            assert len(str(error).splitlines()) == 1
            refused += 1
            continue
        assert (np.diff([frame.time_s for frame in frames]) > 0).all()
        for frame in frames:
            assert not np.isinf(frame.pixels).any()
            assert frame.celsius is None or not (frame.celsius < -273.16).any()
    assert refused


def test_damaged_video_ends_in_frames_or_one_clear_error(tmp_path, capfd):
    sound = samples.write_video(tmp_path / "a.mkv", [centikelvin(SCENE)] * 4).read_bytes()
    survive(tmp_path, sound)
    assert not capfd.readouterr().err


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("kind", SOUND)
def test_damage_ends_in_frames_or_one_clear_error(tmp_path, capfd, kind):
    survive(tmp_path, SOUND[kind])
    assert not capfd.readouterr().err


def test_a_faulty_colour_profile_prints_nothing(tmp_path, capfd):
    png, profile = SOUND["colour png"], b"iCCPx\0\0" + zlib.compress(b"junk")
    chunk = struct.pack(">I", len(profile) - 4) + profile + struct.pack(">I", zlib.crc32(profile))
    [frame] = frames_of(written(tmp_path / "a", png[:33] + chunk + png[33:]))
    assert np.array_equal(frame.pixels, centikelvin(SCENE))
    assert not capfd.readouterr().err


def png_claiming(width, height):
    header = b"IHDR" + struct.pack(">II5B", width, height, 16, 0, 0, 0, 0)
    return SOUND["png"][:12] + header + struct.pack(">I", zlib.crc32(header)) + SOUND["png"][33:]


CAPPED = """
import resource, sys
import PIL.Image, cv2, edgeseg.sources
used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (used + (400 << 20),) * 2)
for path in sys.argv[1:]:
    try:
        edgeseg.open_source(path)
    except edgeseg.EdgesegError as error:
        print(error)
"""


@pytest.mark.slow
def test_files_that_claim_to_be_huge_are_refused_under_a_memory_cap(tmp_path):
    flat = np.broadcast_to(np.uint16(0), (60000, 60000))
    huge_ls = samples.JPEG_LS[:7] + struct.pack(">HH", 16000, 16000) + samples.JPEG_LS[11:]
    claims = [
        (png_claiming(60000, 60000), "limit"),
        (png_claiming(10000, 10000), "limit"),
        (samples.plain_tiff(bytes(64), 60000, 60000, 16), "limit"),
        (samples.plain_tiff(bytes(64), 6000, 6000, 64, bands=4), "limit"),
        (samples.plain_tiff(bytes(64), 4, 4, 16, extra={322: 32768, 323: 32768}), "limit"),
        (SOUND["npy"].replace(b"(2, 4, 16), }    ", b"(60000, 60000), }"), "limit"),
        (fff(flat, payload=bytes(64)), "limit"),
        (fff(flat[:12, :16], payload=png_claiming(10000, 10000)), "size stated"),
        (fff(flat[:12, :16], payload=huge_ls), "size stated"),
        (b"YUV4MPEG2 W9000 H9000 F10:1 Cmono\nFRAME\n" + bytes(64), "limit"),
        (b"1.5," * 2_000_000, "limit"),
        (b"1.5,2.5\n" * 100_000, "at most"),
    ]
    paths = [written(tmp_path / str(index), content) for index, (content, _) in enumerate(claims)]
    run = subprocess.run([sys.executable, "-c", CAPPED, *paths], capture_output=True, text=True, timeout=120)
    assert not run.stderr
    for line, (_, cause) in zip(run.stdout.splitlines(), claims, strict=True):
        assert cause in line
