"""Logs and evidence, and a ground station's copy of them."""

import threading

import numpy as np
import pytest
from msgspec import structs

from benchmarks.link_relay import Relay
from edgeseg import Client, Linear
from edgeseg.records.pose import Pose
from edgeseg.store import Store
from tests.link.aircraft import Aircraft, alert, mask_of, scene, take
from tests.support import wait_until


def shows(frame):
    return lambda message: message.evidence and np.array_equal(message.evidence.frame.pixels, frame.pixels)


def test_evidence_comes_on_request_and_without_loss(aircraft):
    pose = Pose(latitude=46.8, longitude=2.4)
    frame = aircraft.film(scene(shape=(512, 640), calibration=Linear(0.01), pose=pose), [1], [alert()])
    with Store.read(aircraft.outbox.directory) as store:
        wait_until(lambda: store.evidence(aircraft.id, 1))
    with Client(aircraft.link) as client:
        for finding in (1, 2):
            client.request_evidence(aircraft.id, finding)
        replies = {message.finding: message.evidence for message in take(client, "evidence", 2)}
    assert replies[2] is None
    assert np.array_equal(replies[1].frame.celsius, frame.celsius)
    assert np.array_equal(replies[1].mask, mask_of(frame))
    assert (replies[1].frame.pose, replies[1].hotspot.box) == (pose, (2, 3, 5, 6))


def test_only_the_first_and_the_best_of_many_views_are_saved_and_sent(tmp_path):
    with (
        Aircraft(tmp_path, evidence_interval_s=600) as aircraft,
        Client(aircraft.link, archive=True) as client,
    ):
        first = aircraft.film(best=[1], alerts=[alert()])
        assert shows(first)(take(client, "evidence")[0])
        views = [aircraft.film(best=[1]) for _ in range(30)]
        aircraft.film(alerts=[alert(1, "closed")])
        assert shows(views[-1])(take(client, "evidence")[0])


def test_a_transfer_survives_a_reset_and_a_better_view(tmp_path):
    with (
        Aircraft(tmp_path, evidence_interval_s=0) as aircraft,
        Relay(aircraft.link, 4e6) as relay,
        Client(relay.address, masks=False, archive=True) as client,
    ):
        aircraft.film(scene(1, (256, 320)), [1], [alert()])
        better = scene(2, (256, 320))
        threading.Timer(0.1, aircraft.film, (better, [1])).start()
        threading.Timer(0.3, relay.reset).start()
        take(client, "evidence", where=shows(better))
        assert client.malformed == 0


def test_no_stills_evidence_is_dropped_however_fast_they_come(tmp_path):
    with Aircraft(tmp_path) as aircraft:
        frame = scene(shape=(1024, 1280))
        for finding in range(1, 21):
            aircraft.film(structs.replace(frame, still=True, time_s=finding), [finding], [alert(finding)])
    with Store.read(tmp_path) as store:
        assert [finding.has_evidence for finding in store.findings()] == [True] * 20


def test_the_log_has_the_path_the_scale_and_the_times_when_the_camera_was_down(tmp_path):
    with Aircraft(tmp_path) as aircraft:
        aircraft.film()
        for latitude in (46.8, 46.8, 46.9):
            aircraft.report(pose=Pose(latitude=latitude, longitude=2.4, height_m=30))
        aircraft.report("stalled")
        aircraft.report("down", source_detail="unplugged")
        aircraft.film()
        aircraft.report("stalled", scale="centikelvin")
    with Store.read(tmp_path) as store:
        [log] = store.flights()
    assert (log.frames, log.scale, log.flight.settings) == (2, "centikelvin", {"m": 2})
    assert [waypoint.latitude for waypoint in log.path] == [46.8, 46.9]
    assert [outage.cause for outage in log.outages] == ["unplugged", "stalled"]
    assert all(0 < outage.end_ns - outage.start_ns < 60e9 for outage in log.outages)


@pytest.mark.parametrize("restarts", [False, True])
def test_a_station_keeps_a_full_copy_of_several_aircraft(tmp_path, restarts):
    def fly(aircraft):
        for step in range(250):
            aircraft.report(pose=Pose(latitude=46 + step / 1e3, longitude=2.4))
        aircraft.film(best=[1, 2], alerts=[alert(1), alert(2)])
        aircraft.film(best=[2], alerts=[alert(1, "closed"), alert(2, "closed")])

    with Store(tmp_path / "ground") as copy:
        for name in ("a", "b"):
            with Aircraft(tmp_path / name) as out_of_range:
                fly(out_of_range)
            with Aircraft(tmp_path / name) as aircraft:
                options = {"archive": True, "masks": False, "states": True}
                client = Client(aircraft.link, cursor=copy.cursor(), **options)
                if restarts:
                    copy.keep(take(client, "alert")[0])
                    client.close()
                    client = Client(aircraft.link, cursor=copy.cursor(), **options)
                while (message := client.receive(60)).topic != "log":
                    copy.keep(message)
                copy.keep(message)
                fly(aircraft)
                landing = threading.Thread(target=aircraft.outbox.close, args=(60,))
                landing.start()
                with client:
                    while client.state.state != "ended":
                        copy.keep(client.receive(60))
                landing.join()

        for name in ("a", "b"):
            with Store.read(tmp_path / name) as original:
                for log in original.flights():
                    flight = log.flight.id
                    assert (copy.log(flight), len(log.path)) == (log, 250)
                    assert copy.findings(flight) == original.findings(flight)
                    assert all(copy.sighting(flight, n) == original.sighting(flight, n) for n in (1, 2))
        assert (len(copy.alerts()), [finding.has_evidence for finding in copy.findings()]) == (16, [True] * 8)

        with (
            Aircraft(tmp_path / "a") as aircraft,
            Client(aircraft.link, archive=True, cursor=copy.cursor()) as client,
        ):
            assert (client.receive(60).flight, client.receive(0.2)) == (aircraft.id, None)
