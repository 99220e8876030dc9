import numpy as np
import pytest
from hypothesis import given
from hypothesis.extra import numpy as arrays

from edgeseg.errors import FrameError
from edgeseg.records.pixels import as_pixels

NUMBERS = arrays.integer_dtypes() | arrays.unsigned_integer_dtypes() | arrays.floating_dtypes()


@given(arrays.arrays(NUMBERS, arrays.array_shapes(min_dims=2, max_dims=2)))
def test_any_grey_array_becomes_pixels_with_its_values(image):
    pixels = as_pixels(image.T)
    assert pixels.dtype in (np.uint8, np.uint16, np.float32) and pixels.flags.carray
    values = image.T.astype(np.float64)
    np.testing.assert_allclose(pixels, np.where(abs(values) <= 1e12, values, np.nan), rtol=1e-6, atol=1e-37)


def test_ready_pixels_are_not_copied():
    image = np.zeros((4, 5), np.uint16)
    assert as_pixels(image) is image


def test_grey_in_three_channels_and_masked_values():
    assert as_pixels(np.full((4, 5, 3), 7, np.uint8)).tolist() == [[7] * 5] * 4
    np.testing.assert_equal(as_pixels(np.ma.masked_equal([[1, 0]], 0)), [[1, np.nan]])


@pytest.mark.parametrize(
    ("image", "cause"),
    [
        (None, "array of numbers"),
        (np.zeros(5), "2-D"),
        (np.zeros((0, 5)), "no pixels"),
        (np.arange(12).reshape(2, 2, 3), "false-colour"),
        (np.broadcast_to(np.uint8(0), (9000, 9000)), "limit"),
    ],
)
def test_what_is_no_frame_is_refused(image, cause):
    with pytest.raises(FrameError, match=cause):
        as_pixels(image)
