"""Which files hold frames, and in which format: told by content, since names are often wrong."""

import os
import re
from pathlib import Path
from typing import Literal

from edgeseg.errors import SourceError

Format = Literal["flir", "jpeg", "picture", "tiff", "npy", "video", "text", "unknown"]

HEAD_BYTES = 8192
SIGNATURES: dict[Format, bytes] = {
    "flir": rb"[FA]FF\0",
    "jpeg": rb"\xff\xd8\xff",
    "tiff": rb"II[*+]\0|MM\0[*+]",
    "picture": rb"\x89PNG|BM....\0\0\0\0|RIFF....WEBP|P[2356]\s",
    "npy": rb"\x93NUMPY",
    "video": rb"....(ftyp|moov|mdat)|\x1a\x45\xdf\xa3|RIFF....AVI |GIF8|nut/|YUV4MPEG|(G.{187}){8}",
}
# A file with one of these names is listed whatever it holds, so that a damaged one is reported.
FRAME_SUFFIXES = re.compile(
    r"\.(jpe?g|rjpe?g|png|tiff?|bmp|webp|p[gp]m|npy|csv|tsv|fff|seq|csq"
    r"|mp4|m4v|mov|mkv|avi|webm|wmv|flv|m?ts|m2ts|mpe?g|mjpe?g|h26[45]|hevc)"
)
# Cameras keep a thumbnail and a small copy beside each video.
COMPANION_SUFFIXES = (".thm", ".lrf", ".lrv", ".scr")
_ROW_OF_NUMBERS = re.compile(rb"(?m)^(?:-?\d+(?:[.,]\d+)?[\t ;,]+){16}")


def identify(head: bytes) -> Format:
    for name, signature in SIGNATURES.items():
        if re.match(signature, head, re.DOTALL):
            return name
    is_text = head.startswith((b"\xff\xfe", b"\xfe\xff")) or b"\0" not in head
    return "text" if is_text else "unknown"


def list_files(folder: str | Path) -> list[Path]:
    """A folder's own pictures and videos in natural order, so that 2.png comes before 10.png."""
    try:
        with os.scandir(folder) as entries:
            paths = [Path(entry) for entry in entries if entry.is_file() and not entry.name.startswith(".")]
    except OSError as error:
        raise SourceError(f"{folder}: {error.strerror}") from None
    return sorted(filter(_holds_frames, paths), key=_natural_order)


def _holds_frames(path: Path) -> bool:
    suffix = path.suffix.lower()
    if FRAME_SUFFIXES.fullmatch(suffix) or suffix in COMPANION_SUFFIXES:
        return suffix not in COMPANION_SUFFIXES
    try:
        with path.open("rb") as file:
            head = file.read(HEAD_BYTES)
    except OSError:
        return True
    kind = identify(head)
    return bool(_ROW_OF_NUMBERS.search(head)) if kind == "text" else kind != "unknown"


def _natural_order(path: Path) -> tuple[list[str | int], str]:
    parts = re.split(r"(\d+)", path.stem.casefold())
    return [int(part) if index % 2 else part for index, part in enumerate(parts)], path.name
