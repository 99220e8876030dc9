"""edgeseg keys"""

from pathlib import Path
from typing import Annotated

import typer


def command(
    folder: Annotated[
        Path | None, typer.Argument(help="Where to keep them. By default, the config folder of the user.")
    ] = None,
    client: Annotated[str, typer.Option(metavar="NAME", help="A new name adds one more client.")] = "ground",
) -> None:
    """Make the link's keys for an aircraft and its ground station. Never replaces a key."""
    from edgeseg.link.keys import AIRCRAFT, default_folder, make_keys

    folder = folder or default_folder()
    made = make_keys(folder, client)
    print(f"Made {' and '.join(map(str, made))}." if made else f"{folder} has these keys already.")
    print(f"\nOn the aircraft, with a copy of {folder / AIRCRAFT}:")
    print(f"  edgeseg run SOURCE --link tcp://0.0.0.0:5556 --keys {folder / AIRCRAFT}")
    print(f"\nOn the ground, with a copy of {folder / client}:")
    print(f"  edgeseg watch tcp://AIRCRAFT:5556 --keys {folder / client}")
