"""The command line. Each command is a module that imports the heavy libraries only when it runs."""

import sys


def main() -> None:
    # Imported here, so that Ctrl-C in the first moments gives no traceback either.
    try:
        from edgeseg.cli.app import run_command

        run_command()
    except KeyboardInterrupt:
        sys.exit(130)
