"""The commands as one program, and its failures as one line."""

import os
import sys
from importlib import import_module

import typer

from edgeseg.cli.terminal import error_line, start_logging
from edgeseg.errors import EdgesegError

COMMANDS = (
    "demo",
    "run",
    "watch",
    "ground",
    "scan",
    "report",
    "keys",
    "doctor",
    "eval",
    "experiments",
    "bench",
    "settings",
)
EXTRAS = {
    "starlette": "ground",
    "uvicorn": "ground",
    "pymavlink": "mavlink",
    "distributed": "dask",
    "matplotlib": "experiments",
    "skimage": "experiments",
}


def build_app(names: tuple[str, ...] = COMMANDS) -> typer.Typer:
    app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)

    @app.callback()
    def edgeseg() -> None:
        """Thermal segmentation and hot-spot alerts for inspection drones."""

    for name in names:
        app.command(name)(import_module(f"edgeseg.cli.{name}").command)
    return app


def run_command() -> None:
    # Idle BLAS threads spin, and no matrix here is large enough to need them.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    if os.path.expanduser("~") == "~":  # noqa: PTH111 - Path.home raises.
        # A user with no home at all is served like one whose home cannot be written.
        os.environ["HOME"] = "/nonexistent"
    start_logging()
    asked_for = tuple(name for name in COMMANDS if sys.argv[1:2] == [name])
    try:
        app = build_app(asked_for or COMMANDS)
        sys.exit(app(sys.argv[1:] or ["--help"], prog_name="edgeseg", standalone_mode=False))
    except typer.TyperException as error:
        print(error_line(error.format_message()), file=sys.stderr)
        sys.exit(2)
    except (EdgesegError, OSError) as error:
        sys.exit(error_line(str(error)))
    except ModuleNotFoundError as error:
        extra = EXTRAS.get((error.name or "").partition(".")[0])
        if extra is None:
            raise
        sys.exit(f"edgeseg: this needs the {extra} extra; in the checkout, run: pip install '.[{extra}]'")
