"""The demo's aircraft. It reads its settings from standard input, and ends if that closes."""

import logging
import os
import sys
import threading

import cv2
import msgspec

from edgeseg.daemon.loop import Daemon
from edgeseg.errors import EdgesegError
from edgeseg.settings import Settings


def _end_with_the_demo() -> None:
    # However the demo ends, even by kill -9, the system closes its end of the pipe.
    os.read(sys.stdin.fileno(), 1)
    os._exit(0)


if __name__ == "__main__":
    settings = msgspec.json.decode(sys.stdin.buffer.readline(), type=Settings)
    threading.Thread(target=_end_with_the_demo, daemon=True).start()
    logging.basicConfig(format="%(message)s", stream=sys.stdout)
    logging.getLogger("edgeseg").setLevel(logging.INFO)
    cv2.setNumThreads(1)
    try:
        Daemon(settings).run()
    except EdgesegError as error:
        sys.exit(f"edgeseg: {error}")
    os._exit(0)
