"""Times launches with one fixed secret against launches with random ones, in a drawn order.

After Reparaz, Balasch and Verbauwhede, "Dude, is my code constant time?".
"""

import random

from eccbench.backends.base import Backend
from eccbench.leak_records import Timings
from eccbench.leaks.subject import Subject
from eccbench.plan import plan_of
from eccbench.program import Program

# Of each class.
_LAUNCHES = 200
_RANDOM_SEEDS = (1, 2)


def check(subject: Subject, backend: Backend, seed: int) -> Timings:
    """One block runs, so that the power it draws does not move the clock."""
    program = Program(backend, plan_of(subject.benchmark), subject.shape)
    batch, lot = subject.one_block(program), random.Random(seed)
    pool = [row for own in _RANDOM_SEEDS for row in subject.random(own)]
    fixed = subject.fixed(1)
    subject.launch(program, batch, fixed)
    samples: dict[bool, list[float]] = {True: [], False: []}
    for is_fixed in lot.sample([True, False], 2 * _LAUNCHES, counts=[_LAUNCHES] * 2):
        # Both classes take the same steps here, so that they leave the host and the card alike.
        drawn = [lot.choice(pool[lane :: len(fixed)]) for lane in range(len(fixed))]
        seconds = subject.launch(program, batch, fixed if is_fixed else drawn)
        samples[is_fixed].append(float(f"{seconds:.7g}"))
    return Timings(fixed=samples[True], random=samples[False])
