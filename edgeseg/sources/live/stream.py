"""RTSP, HTTP and FFmpeg's other network streams."""

import contextlib
import math
import os
import time
from collections.abc import Iterator
from urllib.parse import urlsplit

import cv2
import numpy as np

from edgeseg.errors import FrameError, SourceDownError, SourceError
from edgeseg.records.pixels import Pixels
from edgeseg.settings import Settings
from edgeseg.sources.ffmpeg import Video
from edgeseg.sources.live.addresses import redact
from edgeseg.sources.live.backlog import Backlog
from edgeseg.sources.live.camera import STALE_S, UnusableError
from edgeseg.sources.live.models import choose_model

SCHEMES = ("rtsp", "rtsps", "http", "https", "rtmp", "rtp", "tcp", "udp")
OLDEST_S = 3.0
# TCP, because a lost packet smears the picture. No search for the frame rate, which outlasts the time-out
# on a slow stream.
OPTIONS_VARIABLE, OPTIONS = "OPENCV_FFMPEG_CAPTURE_OPTIONS", "rtsp_flags;prefer_tcp|fpsprobesize;0"


class StreamCamera:
    def __init__(self, url: str, settings: Settings) -> None:
        self.name, self.model = redact(url), choose_model(settings.camera)
        self._timeout_s = settings.camera.timeout_s
        self._backlog = Backlog(time.monotonic())
        self._over_http = url.lower().startswith("http")
        self._began_s = -math.inf
        options = [
            *(cv2.CAP_PROP_OPEN_TIMEOUT_MSEC, 1000 * self._timeout_s),
            *(cv2.CAP_PROP_READ_TIMEOUT_MSEC, 1000 * self._timeout_s),
            *(cv2.CAP_PROP_N_THREADS, 1),  # Each further decoder thread holds a frame back.
        ]
        try:
            with _ffmpeg_options():
                self._video = Video(_checked(url), options, display=settings.source.palette != "auto")
        except (SourceError, FrameError) as error:
            raise SourceError(f"{self.name}: {error}") from None
        if not self._video.opened:
            self.close()
            raise SourceDownError(f"{self.name}: no video there; check the network, the path and the login")

    def read(self) -> tuple[Pixels, float]:
        asked_s, busy_s = time.monotonic(), time.thread_time()
        picture = self._video.read()
        now_s, busy_s = time.monotonic(), time.thread_time() - busy_s
        # After a time-out FFmpeg empties its buffers, and old frames come back as successes.
        if now_s - asked_s >= self._timeout_s:
            raise SourceDownError(f"{self.name}: no frame for {self._timeout_s} s")
        if picture is None:
            raise SourceDownError(f"{self.name}: the stream has ended")
        if self._video.count and self._over_http:
            return picture, self._when_due(now_s)
        if self._backlog.is_stale(self._video.time_s, now_s, waited=now_s - asked_s > 2 * busy_s + 0.005):
            raise UnusableError("frames that come too late, from a blocked network or an overloaded board")
        return picture, now_s - self._excess_age_s() if picture.dtype == np.uint16 else now_s

    def close(self) -> None:
        self._video.close()

    def _excess_age_s(self) -> float:
        """Lossless counts can outgrow their link, and come in a container that has their true times."""
        if self._backlog.unforgiven_s > OLDEST_S:
            raise SourceDownError(f"{self.name}: the stream falls behind; lower its frame rate")
        # A little lag may be no more than the drift between two clocks.
        return max(self._backlog.unforgiven_s - STALE_S, 0)

    def _when_due(self, now_s: float) -> float:
        """A file on a web server would come all at once and be dropped unseen, so keep to its own pace."""
        due_s = self._began_s + self._video.time_s
        if not now_s <= due_s < now_s + self._timeout_s:
            self._began_s, due_s = now_s - self._video.time_s, now_s
        time.sleep(due_s - now_s)
        return due_s


def _checked(url: str) -> str:
    """Refuse a URL in which FFmpeg would take the user name for the host, and send the password there."""
    try:
        parts = urlsplit(url)
        misplaced = "@" in parts.path + parts.query + parts.fragment or parts.port == 0 or not parts.netloc
    except ValueError:
        misplaced = True
    if misplaced:
        raise SourceError(
            "not a URL like rtsp://user:password@host/path; "
            "in a password write / ? # [ ] as %2F %3F %23 %5B %5D, and after it @ as %40"
        )
    if parts.scheme not in SCHEMES:
        raise SourceError(f"a stream's address begins with one of {', '.join(SCHEMES)}")
    return parts.scheme + url[len(parts.scheme) :]


@contextlib.contextmanager
def _ffmpeg_options() -> Iterator[None]:
    """OpenCV takes these only from the environment. The user's own take their place."""
    with contextlib.ExitStack() as undo:
        if OPTIONS_VARIABLE not in os.environ:
            os.environ[OPTIONS_VARIABLE] = OPTIONS
            undo.callback(os.environ.pop, OPTIONS_VARIABLE, None)
        yield
