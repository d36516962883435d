"""Chooses the rows of a batch that are compared with the reference."""

import random


def rows_to_check(rows: int, count: int, seed: int) -> list[int]:
    """The first row, the last, and `count` at random."""
    drawn = random.Random(seed).sample(range(rows), min(rows, count))
    return sorted({0, rows - 1, *drawn})
