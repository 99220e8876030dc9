import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from edgeseg.errors import SettingsError
from edgeseg.findings.grading import Grader
from edgeseg.findings.profile import SHIPPED, load_profile
from edgeseg.findings.references import Reading
from edgeseg.records.calibration import Linear
from edgeseg.records.finding import SEVERITIES
from edgeseg.records.frame import Frame
from edgeseg.settings.findings import FindingsSettings
from tests.findings.scenes import (
    ARM_Y,
    SKY_C,
    STEEL_C,
    blurred,
    gantry,
    heated,
    inspector,
    shot,
    spots,
    three_phases,
)


def grade(peak_c, twin_c, **settings):
    reading = Reading(peak_c, twin_c, twin_c, -20)
    return Grader(FindingsSettings(**settings)).grade(reading, False, peak_c > 80)


@pytest.mark.parametrize(
    "rise_k, severity",
    [(1.5, "minor"), (3, "minor"), (3.5, "moderate"), (15, "moderate"), (15.1, "critical"), (70, "critical")],
)
def test_neta_bands_over_like_parts(rise_k, severity):
    assert grade(20 + rise_k, 20).severity == severity


@pytest.mark.parametrize("rise_k, severity", [(10.5, "moderate"), (20.5, "serious"), (40.5, "critical")])
def test_neta_bands_over_the_air_catch_phases_that_are_all_hot(rise_k, severity):
    found = grade(10 + rise_k, 10 + rise_k, air_c=10)
    assert (found.severity, found.reference, found.reference_c, found.delta_k) == (
        severity,
        "air",
        10,
        rise_k,
    )


@pytest.mark.parametrize(
    "peak_c, twin_c, severity",
    [
        (45, 27, "serious"),
        (45, 25.5, "critical"),
        (45, 35, "moderate"),
        (30, 25.1, "minor"),
        (85, 84, "serious"),
    ],
)
def test_dlt664_bands(peak_c, twin_c, severity):
    found = grade(peak_c, twin_c, profile="dlt664", air_c=25)
    assert found.severity == severity
    assert grade(111, 110, profile="dlt664").severity == "critical"


@given(
    st.sampled_from(sorted(SHIPPED)), st.floats(1.01, 120), st.floats(0, 50), st.sampled_from([None, 5, 20])
)
def test_bands_have_no_gaps_and_hotter_is_never_milder(profile, rise_k, more_k, air_c):
    grades = [grade(22 + rise, 22, profile=profile, air_c=air_c) for rise in (rise_k, rise_k + more_k)]
    assert SEVERITIES.index(grades[0].severity) <= SEVERITIES.index(grades[1].severity)


def test_a_grade_names_its_reference_and_its_rule():
    (spot,) = spots(three_phases(25, 34, 25))
    found = spot.grade
    assert (found.peak_c, found.reference_c, found.delta_k) == pytest.approx((34, 25, 9), abs=0.3)
    assert (found.reference, found.severity, found.at_least) == ("like parts", "moderate", False)
    assert found.rule == "NETA-style: above 3 K over like parts"


def test_two_hot_phases_are_not_each_others_reference():
    for healthy_c in (STEEL_C, 24):
        found = spots(three_phases(38, healthy_c, 38))
        assert [spot.grade.reference_c for spot in found] == pytest.approx([healthy_c] * 2, abs=0.5)


def test_three_hot_phases_are_judged_against_the_steel():
    found = [spot.grade for spot in spots(three_phases(50, 50, 50))]
    assert [(each.reference, each.severity) for each in found] == [("equipment", "serious")] * 3


def test_with_no_like_parts_the_reference_is_the_structure_under_the_spot():
    (spot,) = spots(heated(gantry(), 50, ARM_Y, 12))
    assert (spot.grade.reference, spot.grade.severity) == ("equipment", "moderate")
    assert spot.grade.reference_c == pytest.approx(STEEL_C, abs=0.5)


def test_a_spot_on_a_warm_tank_is_measured_from_the_tank():
    scene = gantry()
    scene[150:240, 130:200] = 40
    assert spots(heated(scene, 165, 195, 25))[0].grade.reference_c == pytest.approx(40, abs=0.5)


def test_a_structure_in_a_frost_is_still_a_reference():
    (spot,) = spots(heated(gantry(), 50, ARM_Y, 12) - 30)
    assert spot.grade.reference_c == pytest.approx(STEEL_C - 30, abs=0.5)


@pytest.mark.parametrize("air_c, reference", [(None, (None, None, "serious")), (15, ("air", 15, "serious"))])
@pytest.mark.parametrize("profile", ["neta", "dlt664"])
def test_the_sky_is_never_the_reference(profile, air_c, reference):
    scene = np.full((256, 320), SKY_C, np.float32) + np.linspace(0, 8, 256, dtype=np.float32)[:, None]
    scene[100] = 20
    scene[97:104, 150:162] = 50
    (spot,) = spots(blurred(scene), air_c=air_c, profile=profile)
    assert (spot.grade.reference, spot.grade.reference_c) == reference[:2]
    assert profile != "neta" or spot.grade.severity == reference[2]


def clamp_on_a_wire(scene, wire_c, clamp_c):
    scene[30] = np.maximum(scene[30], wire_c)
    scene[27:34, 40:52] = clamp_c
    return blurred(scene)


@pytest.mark.parametrize("sky_c", [4, 12, 18])
def test_a_warm_sky_is_no_reference_and_makes_no_fault_of_a_healthy_clamp(sky_c):
    steel = gantry() > SKY_C
    assert spots(clamp_on_a_wire(np.where(steel, 30.0, sky_c), sky_c + 5, 31)) == []
    (spot,) = spots(clamp_on_a_wire(np.where(steel, 30.0, sky_c), sky_c + 5, 42))
    assert spot.grade.reference_c == pytest.approx(30, abs=0.5)

    (alone,) = spots(clamp_on_a_wire(np.full(steel.shape, float(sky_c)), sky_c + 5, 65))
    assert (alone.grade.reference, alone.grade.severity) == (None, "critical")
    assert alone.grade.rule == "NETA-style: above 40 K over air, assumed to be 20 °C"


def test_under_low_cloud_the_reference_is_still_the_steel():
    (spot,) = spots(clamp_on_a_wire(np.where(gantry() > SKY_C, 6.0, 2.5), 6, 26))
    assert spot.grade.reference_c == pytest.approx(6, abs=0.5)


@pytest.mark.parametrize("wall_c", [5, 25])
def test_a_wall_that_fills_the_view_is_not_sky(wall_c):
    (spot,) = spots(heated(np.full((256, 320), wall_c, np.float32), 150, 128, 18))
    assert (spot.grade.reference_c, spot.grade.severity) == (pytest.approx(wall_c, abs=0.5), "critical")


def test_in_a_frost_like_parts_and_broad_tanks_are_references_too():
    (spot,) = spots(three_phases(24, 36, 24) - 35)
    assert (spot.grade.reference, spot.grade.delta_k) == ("like parts", pytest.approx(12, abs=0.5))
    scene = gantry()
    scene[130:250, 100:230] = STEEL_C
    (spot,) = spots(heated(scene, 165, 195, 18) - 40)
    assert (spot.grade.delta_k, spot.grade.severity) == (pytest.approx(18, abs=0.5), "critical")


@pytest.mark.parametrize(
    "height, width, at_least", [(2, 2, True), (2, 9, True), (3, 3, False), (9, 9, False)]
)
@pytest.mark.parametrize("celsius", [50, 120])
def test_a_spot_under_3x3_pixels_reads_at_least(height, width, celsius, at_least):
    scene = gantry()
    scene[ARM_Y - 4 : ARM_Y - 4 + height, 50 : 50 + width] = celsius
    assert [spot.grade.at_least for spot in spots(scene)] == [at_least]


def test_a_saturated_spot_reads_at_least():
    pixels = shot(heated(gantry(), 50, ARM_Y, 60, 5)).pixels
    camera = Linear(0.01, ceiling=33000)
    (spot,) = inspector().inspect(Frame(np.minimum(pixels, 33000), calibration=camera))[0]
    assert spot.grade.at_least and (spot.x, spot.y) == (50, ARM_Y)
    assert spots(heated(gantry(), 50, ARM_Y, 900))[0].grade.at_least


def test_uncalibrated_input_gets_only_a_score():
    frame = shot(heated(gantry(), 50, ARM_Y, 90), calibration=None, still=True)
    (spot,), (alert,) = inspector(air_c=20, profile="dlt664").inspect(frame)
    assert spot.grade is None and alert.grade is None and 0.5 < alert.score <= 1


def test_a_users_profile_is_read_as_people_type_it(tmp_path):
    path = tmp_path / "Ours.TOML"
    path.write_bytes(
        b'\xef\xbb\xbfName = "Ours"\r\n[Peak-C]\r\nSerious = "60"\r\n[over_like_k]\r\ncritical = 5\r\n'
    )
    (spot,) = spots(heated(gantry(), 50, ARM_Y, 12), profile=str(path))
    assert (spot.grade.severity, spot.grade.rule) == ("critical", "Ours: above 5 K over equipment")
    assert load_profile(" NETA ") == load_profile("neta")


@pytest.mark.parametrize(
    "text, words",
    [
        ("[over_like_k]\nminor = 1", "needs an absolute limit"),
        ("[peak_c]\nserious = 90\ncritical = 80", r"critical \(80\) must start above serious \(90\)"),
        ("[peak_c]\ncritcal = 80", "did you mean"),
        ("[peak_c]\ncritical = nan", "peak_c.critical"),
        ("version = 2\n[peak_c]\ncritical = 80", "version"),
    ],
)
def test_a_faulty_profile_is_refused_by_name(tmp_path, text, words):
    path = tmp_path / "ours.toml"
    path.write_text(text)
    with pytest.raises(SettingsError, match=rf"ours\.toml.*{words}"):
        inspector(profile=str(path))


@pytest.mark.parametrize("name, words", [("nata", "one of dlt664, neta"), ("gone.toml", "No such file")])
def test_an_unknown_profile_is_refused(name, words):
    with pytest.raises(SettingsError, match=words):
        inspector(profile=name)
