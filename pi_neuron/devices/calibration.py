"""Calibration points, and the straight lines between them."""

from bisect import bisect_right
from collections.abc import Sequence
from itertools import pairwise
from typing import Annotated

from pydantic import AfterValidator, Field

Points = Sequence[Sequence[float]]


def along(points: Points, x: float) -> float:
    """Interpolate between the points, and extrapolate beyond them, since a clipped value might never trip a cut-off."""
    after = bisect_right(points, x, 1, len(points) - 1, key=lambda point: point[0])
    (x0, y0), (x1, y1) = points[after - 1], points[after]
    return y0 + (x - x0) * (y1 - y0) / (x1 - x0)


def _in_order(points: list[list[float]]) -> list[list[float]]:
    if any(len(point) != 2 for point in points):
        raise ValueError("write it as [[reading, true value], [reading, true value], ...]")
    points = sorted(points)
    steps = [(x1 - x0, y1 - y0) for (x0, y0), (x1, y1) in pairwise(points)]
    if not all(across > 0 and up and (up > 0) == (steps[0][1] > 0) for across, up in steps):
        raise ValueError("as the readings rise, the true values must keep rising or keep falling")
    return points


CalibrationPoints = Annotated[list[list[float]], Field(min_length=2, max_length=256), AfterValidator(_in_order)]
