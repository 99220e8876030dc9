import pytest

from tests.link.aircraft import Aircraft


@pytest.fixture
def aircraft(tmp_path):
    with Aircraft(tmp_path / "store") as flying:
        yield flying
