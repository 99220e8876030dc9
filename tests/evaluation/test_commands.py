import json

import cv2
import numpy as np
import pytest

from edgeseg.clustering import METHODS
from edgeseg.evaluation.scenes import scene
from tests.support import assert_refused, edgeseg

pytestmark = pytest.mark.slow


@pytest.fixture
def labelled(tmp_path):
    for folder in ("images", "masks"):
        (tmp_path / folder).mkdir()
    for seed in range(2):
        image, truth = scene("uneven target", seed)
        cv2.imwrite(str(tmp_path / "images" / f"{seed}.png"), image)
        cv2.imwrite(str(tmp_path / "masks" / f"{seed}.png"), truth.astype(np.uint8))
    return tmp_path


def test_eval_scores_what_it_can_and_names_the_rest(labelled):
    for name in ("images/lonely.png", "images/small.png", "images/broken.png"):
        cv2.imwrite(str(labelled / name), np.zeros((20, 30), np.uint8))
    cv2.imwrite(str(labelled / "masks/small.png"), np.zeros((10, 15), np.uint8))
    (labelled / "masks/broken.png").touch()
    flags = "--method", "adaptive, FCM", "--json", "out/scores.json", "--sheet", "out/sheet.png"
    run = edgeseg("eval", "images", "masks", *flags, cwd=labelled)

    assert run.returncode == 0, run.stderr
    for words in (
        "lonely.png: no mask",
        "small.png: the mask is 15x10, but its image is 30x20",
        "broken.png",
    ):
        assert words in run.stderr
    scores = json.loads((labelled / "out/scores.json").read_text())
    assert list(scores["means"]) == ["adaptive", "fcm", "otsu"]
    assert (list(scores["images"]), len(scores["skipped"])) == (["0.png", "1.png"], 3)
    mean = np.mean([image["adaptive"]["iou"] for image in scores["images"].values()])
    assert scores["means"]["adaptive"]["iou"] == pytest.approx(mean)
    assert mean > 0.95 > scores["means"]["fcm"]["iou"]
    assert f"{mean:.3f}" in run.stdout
    assert cv2.imread(str(labelled / "out/sheet.png")).shape[1] == 5 * 240


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("eval images absent", "absent: no such folder"),
        ("eval images masks --method fmc", "'fmc' is not one of"),
        ("eval images masks --sheet sheet.doc", "must end in .png"),
        ("bench --size big", "WIDTHxHEIGHT"),
        ("bench --size 99999x10", "width"),
        ("experiments images", "expected images/"),
    ],
)
def test_mistakes_are_refused_in_one_line(labelled, arguments, words):
    assert_refused(edgeseg(*arguments.split(), cwd=labelled), words)


def test_bench_compares_warm_with_cold_and_with_the_baselines(tmp_path):
    flags = "--size", "160x120", "--method", "adaptive", "--seconds", "0.05", "--plot", tmp_path / "speed.png"
    run = edgeseg("bench", *flags, "--json", "-")

    assert run.returncode == 0, run.stderr
    rows = {row["name"]: row for row in json.loads(run.stdout)["sizes"]["160x120"]}
    assert list(rows) == ["OpenCV recipe", "bare Otsu", "whole pipeline", "adaptive", "scikit-fuzzy"]
    warm, cold = rows["adaptive"]["warm"], rows["adaptive"]["cold"]
    assert warm["iterations"] != cold["iterations"] > 8
    share = warm["processor_ms"] / rows["OpenCV recipe"]["cold"]["processor_ms"]
    assert rows["adaptive"]["share_of_recipe"] == pytest.approx(share)
    assert cv2.imread(str(tmp_path / "speed.png")).std() > 0


def test_experiments_reproduce_what_the_docs_say(labelled):
    run = edgeseg("experiments", ".", "--seeds", 1, cwd=labelled)

    assert run.returncode == 0, run.stderr
    for plot in ("convergence", "noise", "fuzzifier", "real"):
        assert cv2.imread(str(labelled / "experiments" / f"{plot}.png")).std() > 0
    results = json.loads((labelled / "experiments" / "results.json").read_text())
    camera = results["convergence"]["camera"]
    assert (camera["fcm"]["iterations"], camera["ifs-fcm"]["iterations"]) == (11, 7)
    for row in results["noise"].values():
        assert row["nfc"]["mae"] < row["fcm"]["mae"] < row["ncm"]["mae"]
    edge = results["fuzzifier"]["bright objects at the edge"]["2.0"]
    assert edge["difcm"]["iou"] < 0.7 < 0.9 < edge["difcm, sigma 0.5"]["iou"]
    assert set(results["real"][labelled.name]) > set(METHODS)
