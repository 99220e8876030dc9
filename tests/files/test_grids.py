import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from edgeseg import open_source
from edgeseg.errors import SourceError
from tests.files.samples import frames_of, grid_text, only_frame, scene, written

CELSIUS = scene(12, 16).round(2) - 10
PLAIN, EUROPEAN = grid_text(CELSIUS), grid_text(CELSIUS, ";", ",")
NUMBERS = ",".join(map(str, range(16)))


def each_line(text, change):
    return "".join(change(index, line) + "\n" for index, line in enumerate(text.splitlines()))


AS_SAVED = {
    "plain": PLAIN,
    "bom and crlf": "\ufeff" + PLAIN.replace("\n", "\r\n"),
    "semicolons and decimal commas": EUROPEAN,
    "tabs": grid_text(CELSIUS, "\t", ","),
    "spaces": grid_text(CELSIUS, "  "),
    "spaces and decimal commas": grid_text(CELSIUS, " ", ","),
    "comma and space": grid_text(CELSIUS, ", "),
    "quoted decimal commas": re.sub(r"([^;\n]+)", r'"\1"', EUROPEAN).replace(";", ","),
    "flir tools": "File:,C:\\IR_0042.jpg\n\nEmissivity:,0.95\n\n"
    + each_line(PLAIN, lambda index, line: f"{'' if index else 'Frame 1'},{line}"),
    "padded by a spreadsheet": f"Pylon 7{';' * 17}\n{';' * 17}\n"
    + each_line(EUROPEAN, lambda _, line: f";{line};"),
    "size and footer": f"16,12\n{PLAIN}\nMax,55.2\nExported by hand\n",
    "numbered rows and columns": f",{NUMBERS}\n" + each_line(PLAIN, lambda index, line: f"{index},{line}"),
    "numbered columns": f"{NUMBERS}\n{PLAIN}",
    "named columns": re.sub(r"(\d+)", r"Column\1", NUMBERS) + "\n" + PLAIN,
    "row of totals": PLAIN + "Total" + ",99" * 16,
    "empty rows": PLAIN.replace("\n", "\n\n"),
    "units in cells": re.sub(r"(\.\d\d)", r"\1 °C", PLAIN),
    "typeset minus": PLAIN.replace("-", "\N{MINUS SIGN}"),
    "fahrenheit": "Temperature (°F)\n" + grid_text(CELSIUS * 1.8 + 32),
    "fahrenheit in windows-1252": ("Unit;°F\n" + grid_text(CELSIUS * 1.8 + 32, ";")).encode("cp1252"),
    "fahrenheit parameters": "Refl. temp.:,68.0 °F\n" + grid_text(CELSIUS * 1.8 + 32),
    "kelvin": "Units = Kelvin\nAir: 20 °C\n" + grid_text(CELSIUS + 273.15),
}


@pytest.mark.parametrize("form", AS_SAVED)
def test_a_grid_as_people_save_it_gives_the_same_temperatures(tmp_path, form):
    np.testing.assert_allclose(
        only_frame(written(tmp_path / "a.csv", AS_SAVED[form])).celsius, CELSIUS, atol=0.01
    )


@given(
    shape=st.tuples(st.integers(2, 9), st.integers(2, 9)),
    marks=st.sampled_from([",.", ";.", ";,", "\t.", "\t,", " ."]),
    seed=st.integers(0, 1000),
)
def test_any_grid_comes_back(tmp_path_factory, shape, marks, seed):
    values = np.random.default_rng(seed).uniform(-40, 140, shape).round(2)
    path = written(tmp_path_factory.getbasetemp() / "any.csv", grid_text(values, *marks))
    np.testing.assert_allclose(only_frame(path, scale="celsius").celsius, values, atol=1e-4)


@pytest.mark.parametrize("gap", ["", "NaN", "#N/A", "-9999"])
def test_gaps_are_no_data_and_shift_nothing(tmp_path, gap):
    values = CELSIUS.copy()
    values[0, :3] = values[5, 1:] = values[7, 4] = np.nan
    path = written(tmp_path / "a.csv", grid_text(values).replace("nan", gap))
    np.testing.assert_allclose(only_frame(path).celsius, values, atol=0.01)


@pytest.mark.parametrize("header", ["", "Reflected: 20 °C\n", "(c) Maker\n"])
def test_kelvin_without_a_unit_is_not_taken_for_celsius(tmp_path, header):
    path = written(tmp_path / "a.csv", header + grid_text(CELSIUS + 273.15))
    assert only_frame(path).celsius is None
    np.testing.assert_allclose(only_frame(path, scale="kelvin").celsius, CELSIUS, atol=0.01)


@pytest.mark.parametrize(
    ("header", "gain", "offset"), [("20 °C", 1, 0), ("68 °F", 1.8, 32), ("293 [K]", 1, 273.15)]
)
def test_a_scene_that_is_hot_all_over_takes_the_unit_of_its_parameters(tmp_path, header, gain, offset):
    text = grid_text((CELSIUS + 65) * gain + offset)
    frame = only_frame(written(tmp_path / "a.csv", f"Reflected:,{header}\n{text}"))
    np.testing.assert_allclose(frame.celsius, CELSIUS + 65, atol=0.01)


def test_each_titled_grid_is_a_frame_and_a_last_one_cut_short_is_reported(tmp_path, caplog):
    text = "".join(f"Frame {n}\n{grid_text(CELSIUS + n)}" for n in range(3))
    frames = frames_of(written(tmp_path / "a.csv", text[:-200]), scale="celsius")
    np.testing.assert_allclose([frame.celsius for frame in frames], [CELSIUS, CELSIUS + 1], atol=0.01)
    assert len(caplog.messages) == 1


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (re.sub(r"-([\d.]+)", r"(\1)", PLAIN), "line 1: .* is not a number"),
        ("about " + PLAIN, "line 1: 'about"),
        (PLAIN[:-40], "line 12 has"),
        (each_line(PLAIN, lambda index, line: line.replace(",", ",hot,", index == 4)), "line 5: 'hot'"),
        (grid_text(scene(12, 16) / 4, ",", ","), "both decimals and columns"),
        ("Celsius or Fahrenheit\n" + PLAIN, "--scale"),
        ("time,lat,lon,alt,yaw,pitch\n" + grid_text(CELSIUS[:, :6]), "named columns"),
        (PLAIN.encode("utf-16"), "UTF-8"),
        ("Dear pilot,\nfly at 10, land at 11.\n", "not a picture"),
    ],
    ids=lambda value: str(value)[:12],
)
def test_a_broken_or_ambiguous_grid_is_refused_with_its_cause(tmp_path, text, cause):
    with pytest.raises(SourceError, match=cause):
        open_source(written(tmp_path / "a.csv", text))
