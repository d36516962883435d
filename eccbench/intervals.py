"""The median of timing samples, with an interval that assumes nothing about their distribution."""

import math
import statistics
from collections.abc import Sequence
from typing import NamedTuple

CONFIDENCE = 0.95


class Interval(NamedTuple):
    low: float
    median: float
    high: float

    @property
    def noise(self) -> float:
        return max(self.high - self.median, self.median - self.low) / self.median


def median_interval(samples: Sequence[float]) -> Interval:
    """Two order statistics that enclose the true median with 95% confidence or more.

    That takes six samples. Fewer give their whole range, at a lower confidence.
    """
    ordered, count = sorted(samples), len(samples)
    dropped, outcomes = 0, 1 + count
    while 2 * outcomes / 2**count <= 1 - CONFIDENCE:
        dropped += 1
        outcomes += math.comb(count, dropped + 1)
    return Interval(ordered[dropped], statistics.median(ordered), ordered[-1 - dropped])
