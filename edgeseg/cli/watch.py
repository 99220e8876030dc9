"""edgeseg watch"""

import math
import signal
import sys
import time
from pathlib import Path
from typing import Annotated

import typer

from edgeseg.cli.options import with_settings
from edgeseg.settings import Settings

PUB_WARNING = "This is the PUB port: unlike the link port, it never repeats a missed alert."


@with_settings(keys="link.keys", insecure="link.insecure")
def command(
    settings: Settings,
    address: Annotated[
        str | None, typer.Argument(help="The daemon's link or PUB address. By default, this machine's link.")
    ] = None,
    json: Annotated[bool, typer.Option("--json", help="Print every message, one a line.")] = False,
    previews: Annotated[bool, typer.Option("--previews", help="Ask for previews too.")] = False,
    history: Annotated[bool, typer.Option(help="Begin with the stored alerts of earlier flights.")] = True,
    cursor: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Remember what was printed, and go on from there.")
    ] = None,
    seconds: Annotated[
        float | None, typer.Option(min=0, metavar="NUMBER", help="Stop after this long.")
    ] = None,
    until_end: Annotated[bool, typer.Option("--until-end", help="Stop when the daemon does.")] = False,
) -> None:
    """Print a daemon's alerts and status as they come."""
    from edgeseg.link import Client, LinkError
    from edgeseg.link.lines import Narrator, json_line
    from edgeseg.records.messages import LinkState

    stopping = []
    for number in (signal.SIGINT, signal.SIGTERM):
        # Stop between messages, so that the cursor and the output agree.
        signal.signal(number, lambda *_: stopping.append(True))
    deadline_s = time.monotonic() + (math.inf if seconds is None else seconds)
    # The daemon's own settings may say "every interface".
    address = address or settings.link.address.replace("//*:", "//127.0.0.1:").replace("0.0.0.0", "127.0.0.1")
    narrator, warned = Narrator(), False
    keys, insecure = settings.link.keys, settings.link.insecure
    with Client(
        address, keys, insecure=insecure, previews=previews, history=history, states=True, cursor=cursor
    ) as client:
        while not stopping and (left_s := deadline_s - time.monotonic()) > 0:
            if (message := client.receive(min(left_s, 0.25))) is None:
                continue
            if client.plain and not warned:
                warned = True
                print(PUB_WARNING, file=sys.stderr)
            if not isinstance(message, LinkState):
                if line := json_line(message) if json else narrator.line(message, client.flight):
                    print(line, flush=True)
            elif message.lasting:
                raise LinkError(message.detail)
            elif message.state != "connecting":
                print(narrator.line(message, client.flight), file=sys.stderr if json else None, flush=True)
                if until_end and message.state == "ended":
                    return
