import csv
import os
import re
import signal

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from edgeseg import EdgesegError, load_settings
from edgeseg.survey.scan import Scan, open_executor
from edgeseg.survey.scan.jobs import list_jobs
from tests.scenes import hot_joint, write_video
from tests.support import assert_refused, edgeseg, running, wait_until

SETTINGS = load_settings(source={"scale": "centikelvin"})


@pytest.fixture
def inputs(tmp_path):
    (tmp_path / "in/day 2").mkdir(parents=True)
    for name in ("a.png", "a.tif", "day 2/b.png"):
        cv2.imwrite(str(tmp_path / "in" / name), hot_joint())
    write_video(tmp_path / "in/clip.mkv", map(hot_joint, range(30)))
    return tmp_path / "in"


def scan(paths, out, settings=SETTINGS, overlay=False, **executor):
    with Scan(paths, out, settings, overlay) as work, open_executor(**executor) as workers:
        done = {job.name: scanned for job, scanned in work.run(workers, lambda _: None)}
        work.write_report()
    return done


def outputs(out):
    files = (path for path in out.rglob("*") if path.is_file() and "store" not in path.parts)
    return {str(path.relative_to(out)): path.read_bytes() for path in files}


def findings(out):
    return list(csv.DictReader((out / "findings.csv").read_text("utf-8-sig").splitlines()))


def test_every_frame_gets_a_mask_and_every_fault_one_finding(inputs, tmp_path):
    scan([inputs], out := tmp_path / "out", overlay=True)
    masks = {name.removeprefix("masks/") for name in outputs(out) if name.startswith("masks/")}
    assert masks == {
        "a.png.png",
        "a.tif.png",
        "day 2/b.png",
        *(f"clip/{index:06}.png" for index in range(30)),
    }
    mask = cv2.imread(str(out / "masks/day 2/b.png"), cv2.IMREAD_UNCHANGED)
    assert (mask[10, 80], mask[10, 10]) == (255, 0)
    assert sorted(row["source"] for row in findings(out)) == ["a.png", "a.tif", "clip.mkv", "day 2/b.png"]
    assert all(float(row["peak_c"]) == pytest.approx(65, abs=0.3) for row in findings(out))
    assert (out / "report.html").read_text("utf-8").count("<img") == 4
    assert cv2.VideoCapture(str(out / "overlays/clip.mp4")).get(cv2.CAP_PROP_FRAME_COUNT) == 30
    assert cv2.imread(str(out / "overlays/day 2/b.jpg")).shape == (120, 160, 3)


def test_fps_makes_a_folder_one_sequence(tmp_path):
    (tmp_path / "in").mkdir()
    for index in range(12):
        cv2.imwrite(str(tmp_path / f"in/{index}.png"), hot_joint(index))
    done = scan([tmp_path / "in"], tmp_path / "out", SETTINGS.updated(source={"fps": 10}))
    assert done["in"].frames == 12
    (finding,) = findings(tmp_path / "out")
    assert re.fullmatch(r"in/\d+\.png", finding["source"])


def test_a_sequence_within_one_of_its_name_keeps_its_own_masks(tmp_path):
    (tmp_path / "in/in").mkdir(parents=True)
    for name in ("in/0.png", "in/in/0.png"):
        (tmp_path / name).touch()
    assert [job.stem for job in list_jobs([tmp_path / "in"], True)[0]] == ["in", "in/in"]


def test_links_double_nothing_and_no_file_goes_unmentioned(inputs, tmp_path):
    (inputs / "day 3").mkdir()
    links = {"0.png": "a.png", "day 2/x": "../day 3", "day 3/x": "../day 2", "up": "..", "gone.jpg": "absent"}
    for name, target in links.items():
        (inputs / name).symlink_to(target)
    for name in ("day 2/scan.json", "camera.is2", "clip.SRT", ".DS_Store"):
        (inputs / name).write_bytes(b"\0")
    done = scan([inputs], out := tmp_path / "out")
    assert (
        done.keys() == {"a.png", "a.tif", "clip.mkv", "day 2/b.png", "gone.jpg"} and done["gone.jpg"].problems
    )
    assert ">in no known format: camera.is2, day 2/scan.json<" in (out / "report.html").read_text("utf-8")


def test_a_video_cut_short_is_only_partly_seen(inputs, tmp_path):
    whole = (inputs / "clip.mkv").read_bytes()
    (inputs / "clip.mkv").write_bytes(whole[: len(whole) // 2])
    done = scan([inputs / "clip.mkv"], out := tmp_path / "out")["clip.mkv"]
    assert done.frames and len(done.problems) == 1 and not done.notices
    report = (out / "report.html").read_text("utf-8")
    assert "partly seen" in report and "cut short" in report and str(tmp_path) not in report


def test_an_overlay_takes_any_file_name(inputs, tmp_path):
    name = os.fsdecode(b"caf\xe9 %d")
    scan([(inputs / "clip.mkv").rename(inputs / f"{name}.mkv")], tmp_path / "out", overlay=True)
    assert (tmp_path / f"out/overlays/{name}.mp4").stat().st_size


@pytest.mark.parametrize(
    ("telemetry", "cause"), [({"mavlink": "absent.tlog"}, "absent.tlog"), ({"log_start_s": 5}, "one video")]
)
def test_telemetry_that_cannot_serve_is_refused_at_once(inputs, tmp_path, telemetry, cause):
    with pytest.raises(EdgesegError, match=cause):
        scan([inputs], tmp_path / "out", SETTINGS.updated(telemetry=telemetry))
    assert not (tmp_path / "out").exists()


def test_a_scan_killed_as_it_claims_its_folder_resumes(inputs, tmp_path):
    (out := tmp_path / "out").mkdir()
    (out / "scan.json").touch()
    assert scan([inputs / "a.png"], out)["a.png"].frames == 1


def test_nothing_else_is_overwritten(inputs, tmp_path):
    scan([inputs], out := inputs / "results")
    before = outputs(inputs)
    assert scan([inputs], out) == {}
    for paths, folder, settings, cause in [
        ([inputs], inputs, SETTINGS, "is an input"),
        ([inputs / "a.png"], inputs / "day 2", SETTINGS, "not empty"),
        ([inputs / "a.png"], out, SETTINGS, "other files or settings"),
        ([inputs], out, load_settings(), "other files or settings"),
    ]:
        with pytest.raises(EdgesegError, match=cause):
            scan(paths, folder, settings)
    os.utime(inputs / "a.png", (0, 0))
    with pytest.raises(EdgesegError, match="has changed"):
        scan([inputs], out)
    assert outputs(inputs) == before


@given(
    st.sets(
        st.sampled_from(["a.png", "A.jpg", "a.png.png", "a/a.png", "a/b.png", "a.mkv", "b.png"]), min_size=1
    )
)
def test_no_two_inputs_share_an_output(tmp_path_factory, names):
    folder = tmp_path_factory.mktemp("in")
    for name in names:
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).touch()
    assert len({job.stem.casefold() for job in list_jobs([folder], False)[0]}) == len(names)


@pytest.mark.slow
def test_an_unreadable_file_is_named_and_the_rest_go_on(inputs, tmp_path):
    (inputs / "torn.png").write_bytes(b"\x89PNG\r\n")
    for index in range(7):
        np.savetxt(inputs / f"grid{index}.csv", np.full((20, 20), 21.5), delimiter=",")
    done = edgeseg("scan", inputs, inputs / "absent.mp4", "--out", out := tmp_path / "out")
    assert done.returncode == 1 and "torn.png: " in done.stderr and "absent.mp4: " in done.stderr
    assert "2 of 13 files" in done.stderr and len(findings(out)) == 4 and "Findings: " in done.stdout
    assert done.stderr.count(".csv: no unit") == 5 and "2 more, named in the report: no unit" in done.stderr
    assert (out / "report.html").read_text("utf-8").count('href="#remark-1"') == 7
    assert (out / "report.html").read_text("utf-8").count("<b>Not seen</b>") == 2
    assert_refused(edgeseg("scan", inputs, "--out", tmp_path / "new", "--method", "kmeans"), "kmeans")


@pytest.mark.slow
def test_an_interrupted_scan_resumes(inputs, tmp_path):
    write_video(inputs / "long.mkv", [hot_joint()] * 900)
    out = tmp_path / "out"
    for stop in (signal.SIGINT, signal.SIGKILL):
        (under_way := out / "masks/long/000005.png").unlink(missing_ok=True)
        with running("scan", inputs, "--out", out, "--scale", "centikelvin") as process:
            wait_until(under_way.exists, timeout=200)
            process.send_signal(stop)
            assert process.wait() != 0 and "Traceback" not in process.stderr.read()
    assert "long.mkv" in scan([inputs], out)
    scan([inputs], tmp_path / "whole")
    assert outputs(out) == outputs(tmp_path / "whole")


@pytest.mark.slow
def test_cores_and_a_cluster_give_the_same_results(inputs, tmp_path):
    from distributed import LocalCluster

    scan([inputs], tmp_path / "one")
    scan([inputs], tmp_path / "cores", jobs=2)
    options = {
        "n_workers": 2,
        "threads_per_worker": 1,
        "host": "127.0.0.1",
        "dashboard_address": "127.0.0.1:0",
    }
    with LocalCluster(**options) as cluster:
        scan([inputs], tmp_path / "cluster", scheduler=cluster.scheduler_address)
    assert outputs(tmp_path / "one") == outputs(tmp_path / "cores") == outputs(tmp_path / "cluster")
    assert len(findings(tmp_path / "cluster")) == 4
