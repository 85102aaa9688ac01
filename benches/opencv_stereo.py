"""Scores OpenCV's two stereo matchers on the motorcycle pair, by the metric of the `photos` experiment.

Run it from the repository's root, after `pip install opencv-python-headless`.
"""

import cv2
import numpy as np

DISPARITY_COUNT = 64
MAX_ERROR_PIXELS = 2


def read_image(name):
    return cv2.imread(f"data/motorcycle-{name}.png", cv2.IMREAD_UNCHANGED)


def fill_invalid_disparities(row):
    """Replaces each negative entry of `row` with the smaller of its nearest valid neighbours on either side."""
    valid_indices = np.flatnonzero(row >= 0)
    if len(valid_indices) == 0:
        return row
    next_valid = np.searchsorted(valid_indices, np.arange(len(row)))
    neighbours = [row[valid_indices[np.clip(index, 0, len(valid_indices) - 1)]] for index in (next_valid - 1, next_valid)]
    return np.where(row >= 0, row, np.minimum(*neighbours))


left_image, right_image = read_image("left"), read_image("right")
ground_truth = read_image("disparity") / 256
is_scored = ground_truth > 0
is_scored[:, :DISPARITY_COUNT] = False

matchers = {
    "block matching": cv2.StereoBM_create(DISPARITY_COUNT, 15),
    "semi-global matching": cv2.StereoSGBM_create(
        0, DISPARITY_COUNT, 3, P1=72, P2=288, disp12MaxDiff=1, uniquenessRatio=10, speckleWindowSize=100, speckleRange=2
    ),
}
for name, matcher in matchers.items():
    # OpenCV gives disparities in sixteenths of a pixel.
    prediction = np.apply_along_axis(fill_invalid_disparities, 1, matcher.compute(left_image, right_image) / 16)
    accuracy = (abs(prediction - ground_truth) <= MAX_ERROR_PIXELS)[is_scored].mean()
    print(f"OpenCV {cv2.__version__}, {name}: {accuracy:.3f}")
