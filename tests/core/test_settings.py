import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from edgeseg.errors import SettingsError
from edgeseg.settings import Settings, load_settings
from tests.support import assert_refused, edgeseg

CLEAN = '[clustering]\nmethod = "fcm"\ntarget = "cool"\n\n[daemon]\nbudget_ms = 12.5\n'


def load(tmp_path, content, **changes):
    path = tmp_path / "settings.toml"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return load_settings(path, **changes)


@pytest.mark.parametrize(
    "typed",
    [
        "\ufeff" + CLEAN,
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("budget_ms", "Budget-MS").replace("[daemon]", "[Daemon]").replace("cool", " Cool"),
        CLEAN.replace("12.5", '"12.5"'),
    ],
)
def test_a_file_as_people_save_it_reads_like_a_clean_one(tmp_path, typed):
    assert load(tmp_path, typed) == load(tmp_path, CLEAN)
    assert load(tmp_path, typed).daemon.budget_ms == 12.5


def test_changes_override_the_file_and_leave_the_rest(tmp_path):
    settings = load(tmp_path, CLEAN, clustering={"method": "nfc", "clusters": np.int64(4)})
    assert (settings.clustering.method, settings.clustering.target) == ("nfc", "cool")
    assert settings.clustering.clusters == 4


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("[daemon]\nbudget = 3", "did you mean 'daemon.budget_ms'"),
        ('method = "fcm"', "did you mean 'clustering.method'"),
        ("[daemon]\nbudget_ms = -1", "daemon.budget_ms: expected float > 0"),
        ("[daemon]\nbudget_ms = nan", "daemon.budget_ms"),
        ("[daemon]\nbudget_ms = 1,5", "line 2"),
        ("[daemon]\nloop = true\nLoop = false", "daemon.loop is set twice"),
        ('[clustering]\ntarget = "hot"', "'hot' is not one of cool, warm"),
        (CLEAN.encode("utf-16"), "save it as UTF-8"),
    ],
)
def test_a_wrong_file_names_its_fault(tmp_path, content, cause):
    with pytest.raises(SettingsError, match=re.escape(cause)):
        load(tmp_path, content)


SECTIONS = st.sampled_from(Settings.__struct_fields__)
KEYS = st.sampled_from(["method", "fps", "blank", "loop", "seed", "m", "nonsense"])
VALUES = st.recursive(st.none() | st.floats() | st.integers() | st.text(max_size=5), st.lists, max_leaves=5)


@given(SECTIONS, KEYS, VALUES)
def test_any_change_is_taken_or_refused_in_one_line(section, key, value):
    try:
        settings = load_settings(**{section: {key: value}})
    except SettingsError as error:
        assert section in str(error) and "\n" not in str(error)
    else:
        assert settings == settings.updated()


@pytest.mark.slow
def test_the_printed_settings_are_the_defaults(tmp_path):
    printed = edgeseg("settings").stdout
    assert load(tmp_path, printed) == Settings()
    assert load(tmp_path, re.sub(r"(?m)^# (\w+ = .+)$", r"\1", printed)) == Settings()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--budget-ms", "-3"], "budget_ms"),
        (["--budget-ms", "soon"], "budget_ms"),
        (["--method", "kmeans"], "kmeans"),
        (["--set", "daemon.lop=true"], "daemon.loop"),
        (["--set", "daemon"], "KEY=VALUE"),
        (["--set", "daemon.loop=true", "--set", "daemon=1"], "daemon"),
        (["--config", "absent.toml"], "absent.toml"),
        (["--set", "rtsp://pilot:secret@127.0.0.1/live"], "rtsp://***@127.0.0.1/live"),
        (["--config", "two\nlines.toml"], "two?lines.toml"),
        (["--budgetms", "3"], "--budget-ms"),
    ],
)
def test_a_wrong_flag_is_refused_in_one_line(arguments, cause):
    assert_refused(edgeseg("run", *arguments), cause)
