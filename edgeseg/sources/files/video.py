"""Video files."""

import contextlib

from edgeseg.errors import SourceError
from edgeseg.sources.ffmpeg import Video
from edgeseg.sources.files.reading import Frames, Reading

UNSTATED_FPS = 25.0
# A damaged stretch fails a read for each of its packets, and good frames may follow.
FAILED_READS_AT_END = 100


def read(reading: Reading) -> Frames:
    # By descriptor, FFmpeg judges the content alone, and cannot take a name for a pattern or a protocol.
    target = f"/dev/fd/{reading.file.fileno()}"
    with contextlib.closing(Video(target, display=reading.settings.palette != "auto")) as video:
        if not video.opened:
            raise SourceError("not a picture, video or temperature grid, or too damaged to open")
        reading.fps, reading.count = video.fps or UNSTATED_FPS, video.count
        period_s = 1 / reading.fps
        time_s, whole, failed, damaged = -period_s, 0, 0, False
        while failed < FAILED_READS_AT_END:
            image = video.read()
            if image is None:
                failed += 1
                continue
            damaged, failed = damaged or failed > 0, 0
            frame = reading.interpreter.frame(image)
            frame.time_s = time_s = video.time_s if video.time_s > max(time_s, 0) else time_s + period_s
            frame.still = video.count == 1
            whole += 1
            yield frame
        # Many containers give only a duration, and their frame rate may vary: both must fall short.
        promised = 0.98 * (video.count or 0) - 1
        if damaged:
            reading.cut_short(whole)
        elif 0 < whole < promised and time_s / period_s + 1 < promised:
            reading.lose(
                f"the video has {whole} of the {video.count} frames that it lists: trimmed or cut short"
            )
