"""What the simulated cameras share: a thread for each connection, and a way to make them all stall."""

import contextlib
import socket
import threading
import time

LONGEST_S = 120


class Server:
    def __init__(self, listener):
        self.connections = 0
        self.flowing = threading.Event()
        self.flowing.set()
        self.closed = False
        self._sockets = [listener]
        self._ends_s = time.monotonic() + LONGEST_S
        threading.Thread(target=self._accept, args=(listener,), daemon=True).start()

    def serve(self, connection):
        raise NotImplementedError

    def goes_on(self):
        """Blocks while the camera is stalled."""
        self.flowing.wait(LONGEST_S)
        return not self.closed and time.monotonic() < self._ends_s

    def close(self):
        self.closed = True
        self.flowing.set()
        for each in self._sockets:
            with contextlib.suppress(OSError):
                each.shutdown(socket.SHUT_RDWR)
            each.close()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()

    def _accept(self, listener):
        with contextlib.suppress(OSError):
            while True:
                connection = listener.accept()[0]
                self.connections += 1
                self._sockets.append(connection)
                threading.Thread(target=self._serve_quietly, args=(connection,), daemon=True).start()

    def _serve_quietly(self, connection):
        with contextlib.suppress(OSError), connection:
            self.serve(connection)
