"""`edgeseg watch`, `edgeseg keys`, and the subscriber in docs/protocol.md."""

import json
import re
import select
import subprocess
import sys

import pytest

from tests.link.aircraft import Aircraft, alert, mask_of, scene
from tests.support import ROOT, assert_refused, edgeseg, free_address, running

PROTOCOL = (ROOT / "docs" / "protocol.md").read_text()


def warm_up(listener, store, link, publish):
    """A flight that lasts until the listener prints, so that it is known to be waiting for the next."""
    with Aircraft(store, link, publish) as aircraft:
        while not select.select([listener.stdout], [], [], 0.05)[0]:
            assert listener.poll() is None
            aircraft.film()
            aircraft.report()


def short_flight(store, link, publish):
    with Aircraft(store, link, publish) as aircraft:
        aircraft.outbox.wait_for_subscribers()
        stills = [aircraft.film(scene(n, still=True), alerts=[alert(n)]) for n in (1, 2, 3)]
        aircraft.report("ended")
        aircraft.outbox.close(patience_s=30)
    return aircraft, stills


@pytest.mark.slow
def test_the_documented_subscriber_gets_all_of_a_short_flight(tmp_path):
    link, publish = free_address(), free_address()
    program = re.search(r"```python\n(.*?)```", PROTOCOL, re.DOTALL)[1]
    with subprocess.Popen([sys.executable, "-c", program, publish], stdout=subprocess.PIPE, text=True) as sub:
        try:
            warm_up(sub, tmp_path / "before", link, publish)
            _, stills = short_flight(tmp_path / "store", link, publish)
            expected = {f"mask {n} {mask_of(still).sum()}\n" for n, still in enumerate(stills, 1)}
            expected |= {f"alert {n} raised 3 4\n" for n in (1, 2, 3)}
            while expected:
                expected.discard(line := sub.stdout.readline())
                assert line
        finally:
            sub.kill()


@pytest.mark.slow
@pytest.mark.parametrize("port", [0, 1], ids=["link", "publish"])
def test_watch_gets_all_of_a_short_flight_from_either_port(tmp_path, port):
    addresses = free_address(), free_address()
    with running("watch", addresses[port], "--json") as watch:
        warm_up(watch, tmp_path / "before", *addresses)
        aircraft, _ = short_flight(tmp_path / "store", *addresses)
        seen = {"mask": [], "alert": [], "status": []}
        while not (seen["status"] and len(seen["mask"]) == 3):
            message = json.loads(watch.stdout.readline())
            if message["flight"] == aircraft.id:
                seen[message["topic"]].append(
                    message.get("seq") or message.get("number") or message["source"]
                )
        watch.terminate()
        assert (watch.wait(), "PUB port" in watch.stderr.read()) == (0, port == 1)
    assert seen == {"mask": [1, 2, 3], "alert": [1, 2, 3], "status": ["ended"]}


@pytest.mark.slow
def test_keys_set_up_both_ends_and_watch_names_a_wrong_one(tmp_path):
    made = edgeseg("keys", tmp_path / "keys")
    aircraft_part, ground_part = re.findall(r"--keys (\S+)", made.stdout)
    with Aircraft(tmp_path / "store", link_settings={"keys": aircraft_part}) as aircraft:
        assert_refused(edgeseg("watch", aircraft.link), "needs keys")
        aircraft.outbox.send_alerts([alert(7)])
        aircraft.report(source_detail="\x1b[2J")
        (tmp_path / "edgeseg.toml").write_text(f'[link]\naddress = "{aircraft.link}"')
        with running(
            "watch", "--config", tmp_path / "edgeseg.toml", "--keys", ground_part, "--until-end"
        ) as watch:
            lines = list(
                iter(lambda: None if "finding 7" in (line := watch.stdout.readline()) else line, None)
            )
            aircraft.outbox.close()
            assert watch.wait() == 0
            assert watch.stdout.read().endswith("ended: ?[2J\n")
    assert "kestrel status: source ok" in lines[0]
