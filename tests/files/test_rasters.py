import numpy as np
import pytest

from edgeseg import open_source
from edgeseg.errors import SettingsError, SourceError
from edgeseg.sources.scales import parse_scale
from tests.files.samples import (
    centikelvin,
    encoded,
    frames_of,
    npy,
    only_frame,
    plain_tiff,
    scene,
    tiff,
    written,
)

COUNTS = centikelvin(scene())
SIXTEEN_BIT = {
    "png": encoded(COUNTS, ".png"),
    "grey in three channels": encoded(np.dstack([COUNTS] * 3), ".png"),
    "pgm": encoded(COUNTS, ".pgm"),
    "lzw tiff": encoded(COUNTS, ".tiff"),
    "big tiff": tiff(COUNTS, big_tiff=True),
    "big-endian tiff": plain_tiff(COUNTS.astype(">u2").tobytes(), 64, 48, 16, order=">"),
    "32-bit tiff": tiff(COUNTS.astype(np.int32)),
    "npy": npy(COUNTS),
    "big-endian npy": npy(COUNTS.astype(">u2")),
    "column-major npy": npy(np.asfortranarray(COUNTS)),
}


@pytest.mark.parametrize("kind", SIXTEEN_BIT)
def test_counts_are_exact_and_have_degrees_only_with_a_scale(tmp_path, kind):
    path = written(tmp_path / "misnamed.jpg", SIXTEEN_BIT[kind])
    frame = only_frame(path)
    assert np.array_equal(frame.pixels, COUNTS)
    assert frame.celsius is None
    np.testing.assert_allclose(only_frame(path, scale="centikelvin").celsius, scene(), atol=0.006)


def test_packed_12_bit_counts_are_not_stretched(tmp_path):
    path = written(tmp_path / "a.tif", plain_tiff(bytes.fromhex("123456789abc"), 2, 2, 12))
    assert only_frame(path).pixels.tolist() == [[0x123, 0x456], [0x789, 0xABC]]


@pytest.mark.parametrize(
    ("text", "counts"),
    [
        ("centikelvin", (25315, 31015, 42315)),
        (" Tau_High_Gain", (6328.75, 7753.75, 10578.75)),
        ("0.04 K", (6328.75, 7753.75, 10578.75)),
        ("kelvin/64", (16201.6, 19849.6, 27081.6)),
        ("1/16K", (4050.4, 4962.4, 6770.4)),
        ("0.1, -100", (800, 1370, 2500)),
        ("°F", (-4, 98.6, 302)),
        ("kelvin", (253.15, 310.15, 423.15)),
    ],
)
def test_scales_are_right_at_cold_body_and_hot_temperatures(text, counts):
    assert parse_scale(text).to_celsius(counts) == pytest.approx([-20, 37, 150], abs=1e-3)


@pytest.mark.parametrize("text", ["", "0.04", "0,04", "-1,0", "1/0K", "centikelvn", "1e999,0"])
def test_an_ambiguous_scale_is_refused(text):
    with pytest.raises(SettingsError, match="centikelvin"):
        parse_scale(text)


@pytest.mark.parametrize(
    "content", [tiff(scene()), npy(scene()), encoded(scene().astype(float), ".tiff")], ids=len
)
def test_floats_that_look_like_celsius_are_celsius(tmp_path, content):
    np.testing.assert_array_equal(only_frame(written(tmp_path / "a", content)).celsius, scene())
    assert only_frame(tmp_path / "a", scale="none").celsius is None


@pytest.mark.parametrize(
    "values", [scene() + 273.15, scene() * 1.8 + 60, scene() / 100, np.rint(scene()), COUNTS / np.float32(3)]
)
def test_no_unit_is_guessed_for_other_floats(tmp_path, values):
    with open_source(written(tmp_path / "a.tif", tiff(values))) as source:
        assert next(iter(source)).celsius is None
        assert "--scale" in source.notice


def test_a_unit_or_gain_that_the_file_states_is_used(tmp_path):
    for content in (
        tiff(scene() * 1.8 + 32, tags={270: "Temperature in degrees Fahrenheit"}),
        tiff(scene() + 273.15, tags={42112: '<Item name="UNITTYPE" sample="0" role="unittype">K</Item>'}),
        tiff(COUNTS // 4, tags={700: b'<rdf:Description FLIR:TlinearGain="0.04"/>'}),
    ):
        np.testing.assert_allclose(
            only_frame(written(tmp_path / "a.tif", content)).celsius, scene(), atol=0.04
        )


@pytest.mark.parametrize("mark", [np.nan, np.inf, -3.4e38, -9999, -32767, -273.15, 65535])
def test_no_data_marks_are_not_temperatures(tmp_path, mark):
    values = scene()
    values[:30] = mark
    celsius = only_frame(written(tmp_path / "a.tif", tiff(values))).celsius
    assert np.isnan(celsius[:30]).all()
    np.testing.assert_array_equal(celsius[30:], values[30:])


def test_gaps_that_a_tag_a_setting_transparency_or_a_zero_count_marks(tmp_path):
    gaps = np.zeros(COUNTS.shape, bool)
    gaps[:24, :16] = True
    alpha = np.where(gaps, 0, 65535).astype(np.uint16)
    for content, settings in (
        (tiff(np.where(gaps, 0, scene()), tags={42113: "0"}), {}),
        (tiff(np.where(gaps, 1000, scene())), {"no_data": 1000}),
        (tiff(np.where(gaps, 0, COUNTS)), {"scale": "centikelvin"}),
        (encoded(np.dstack([COUNTS] * 3 + [alpha]), ".png"), {"scale": "centikelvin"}),
    ):
        celsius = only_frame(written(tmp_path / "a", content), **settings).celsius
        np.testing.assert_allclose(celsius, np.where(gaps, np.nan, scene()), atol=0.006)


def test_a_wrong_scale_is_reported_and_an_impossible_one_is_not_used(tmp_path):
    path = written(tmp_path / "a.png", SIXTEEN_BIT["png"])
    with open_source(path, scale="boson-low-gain") as source:
        assert "above 150 C" in source.notice
    for image, scale in (
        (COUNTS % 256, "centikelvin"),
        (COUNTS, "celsius"),
        (scene().astype("u1"), "celsius"),
    ):
        with open_source(written(path, encoded(image, ".png")), scale=scale) as source:
            assert next(iter(source)).celsius is None
            assert "scale" in source.notice


@pytest.mark.parametrize(
    "pack", [lambda pages: tiff(*pages), npy, lambda pages: npy(np.asfortranarray(pages))]
)
def test_pages_are_stills_until_fps_makes_them_a_sequence(tmp_path, pack):
    pages = np.array([COUNTS + n for n in range(5)])
    path = written(tmp_path / "stack", pack(pages))
    assert np.array_equal([frame.pixels for frame in frames_of(path)], pages)
    assert all(frame.still for frame in frames_of(path))
    assert [(f.time_s, f.still, f.new_scene) for f in frames_of(path, fps=4)] == [
        (n / 4, False, n == 0) for n in range(5)
    ]


@pytest.mark.parametrize("pack", [lambda pages: tiff(*pages), npy])
def test_a_stack_cut_short_gives_its_whole_frames_and_one_warning(tmp_path, caplog, pack):
    assert len(frames_of(written(tmp_path / "stack", pack(np.array([COUNTS] * 3))[:-2000]))) == 2
    assert len(caplog.messages) == 1


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (npy(np.array([[{}]])), "not real numbers"),
        (npy(np.zeros(9)), "shape"),
        (npy(np.zeros((0, 9))), "no pixels"),
        (encoded(np.dstack([COUNTS, COUNTS, COUNTS + 1]), ".png"), "thermal band"),
        (
            plain_tiff(np.dstack([scene()] * 2).tobytes(), 64, 48, 32, bands=2, sample_format=3),
            "thermal band",
        ),
        (plain_tiff(np.dstack([COUNTS] * 2).tobytes(), 64, 48, 16, bands=2), "thermal band"),
        (SIXTEEN_BIT["png"][:-200], "cut short"),
        (encoded(scene(200, 200).astype("u1"), ".jpg")[:-200], "cut short"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_is_not_a_frame_is_refused_with_its_cause(tmp_path, capfd, content, cause):
    with pytest.raises(SourceError, match=cause):
        open_source(written(tmp_path / "a", content))
    assert not capfd.readouterr().err


def test_a_real_tiff_has_its_temperatures_at_its_scale(data):
    celsius = only_frame(data / "files" / "flirpy_aerial_004k.tiff", scale="tau-high-gain").celsius
    assert (celsius.min(), celsius.mean(), celsius.max()) == pytest.approx((-3.43, 6.18, 9.93), abs=0.01)
