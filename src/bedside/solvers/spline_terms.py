"""The curved terms of a restricted cubic spline."""

import numpy as np

from bedside.arrays import Floats


def spline_terms(x: Floats, knots: Floats) -> Floats:
    """Harrell's truncated powers, divided by the squared range of the knots."""
    # By knot and then by row, since NumPy is slow along a short last axis.
    excess = np.maximum(np.ascontiguousarray(x) - knots[:, None], 0)
    cubes = excess * excess * excess
    inner, before, last = knots[:-2, None], knots[-2], knots[-1]
    tail = (cubes[-1] * (before - inner) - cubes[-2] * (last - inner)) / (last - before)
    return ((cubes[:-2] + tail) / (last - knots[0]) ** 2).T
