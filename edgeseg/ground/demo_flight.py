"""The demo's aircraft. It reads its settings from standard input, and ends if that closes."""

import logging
import os
import sys

import cv2

from edgeseg.daemon.child import attach_to_parent
from edgeseg.daemon.loop import Daemon
from edgeseg.errors import EdgesegError

if __name__ == "__main__":
    settings = attach_to_parent()
    logging.basicConfig(format="%(message)s", stream=sys.stdout)
    logging.getLogger("edgeseg").setLevel(logging.INFO)
    cv2.setNumThreads(1)
    try:
        Daemon(settings).run()
    except EdgesegError as error:
        sys.exit(f"edgeseg: {error}")
    os._exit(0)
