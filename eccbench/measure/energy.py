"""The energy of one launch, from a counter that moves only every few tens of milliseconds."""

import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from threading import Event

_POLL_SECONDS = 0.002
# The step during which the work began is dropped, and this many must follow it.
_LEAST_STEPS = 2


def _steps(millijoules: Callable[[], int | None], done: Event) -> list[tuple[float, int]]:
    """When the counter was first seen at each new value."""
    steps, last = [], millijoules()
    while not done.wait(_POLL_SECONDS):
        if (now := millijoules()) is not None and now != last:
            steps.append((time.perf_counter(), last := now))
    return steps


def joules_per_call(
    work: Callable[[], None], millijoules: Callable[[], int | None], seconds: float
) -> float | None:
    """Repeats `work` for that long. None if there is no counter, or it moved too seldom.

    The power is taken between two steps of the counter, so its coarseness adds no error.
    """
    if millijoules() is None:
        return None
    done, calls = Event(), 0
    with ThreadPoolExecutor(1) as pool:
        watcher, start = pool.submit(_steps, millijoules, done), time.perf_counter()
        try:
            while (elapsed := time.perf_counter() - start) < seconds:
                work()
                calls += 1
        finally:
            done.set()
    if len(steps := watcher.result()) <= _LEAST_STEPS:
        return None
    (began, before), *_, (ended, after) = steps
    watts = (after - before) / 1e3 / (ended - began)
    return watts * elapsed / calls if watts > 0 else None
