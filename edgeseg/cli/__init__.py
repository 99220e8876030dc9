"""The command line. Each command is a module that imports the heavy libraries only when it runs."""

import signal
import sys

STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)


def main() -> None:
    if sys.argv[1:2] == ["run"]:
        # They wait until `run` takes them: a KeyboardInterrupt can get lost inside an import.
        signal.pthread_sigmask(signal.SIG_BLOCK, STOP_SIGNALS)
    try:
        from edgeseg.cli.app import run_command

        run_command()
    except KeyboardInterrupt:
        sys.exit(130)
