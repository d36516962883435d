"""Runs a job's sweep in a process of its own, so that one variant's fault spares the others."""

import multiprocessing
import signal
from dataclasses import replace
from multiprocessing.connection import Connection
from typing import NamedTuple

from eccbench import catalog
from eccbench.backends import exclusive_to_the_last
from eccbench.build.unit import Unit
from eccbench.errors import EccbenchError, KernelError
from eccbench.measure.job import Job
from eccbench.measure.sweep import sweep
from eccbench.plan import plan_of
from eccbench.records import Measurement

# No kernel is to blame for these.
_FROM_OUTSIDE = (signal.SIGKILL, signal.SIGTERM, signal.SIGINT, signal.SIGHUP)


class _Failure(NamedTuple):
    variant: str
    cause: str


def _work(job: Job, pipe: "Connection[object, object]") -> None:
    """Sends variants' names as it reaches them, and at last the measurements or an error."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    try:
        # A new process has yet to learn the plug-ins' curves.
        catalog.benchmarks(job.settings.plugins)
        pipe.send(sweep(job, pipe.send, exclusive_to_the_last(job.device.backend)))
    except (EccbenchError, OSError) as error:
        pipe.send(error)


def _attempt(job: Job) -> list[Measurement] | _Failure:
    context = multiprocessing.get_context("spawn")
    pipe, workers_end = context.Pipe(duplex=False)
    worker = context.Process(target=_work, args=(job, workers_end))
    worker.start()
    workers_end.close()
    variant: str | None = None
    # There is no limit on waiting for the GPU, which comes before the first name.
    try:
        while pipe.poll(job.settings.timeout_seconds if variant else None):
            match pipe.recv():
                case str(name):
                    variant = name
                case list(measurements):
                    return measurements
                case KernelError() as error if variant:
                    return _Failure(variant, str(error))
                case error:
                    raise error
        cause = f"did not finish within timeout_seconds ({job.settings.timeout_seconds:g})"
    except EOFError:
        worker.join()
        if (number := -(worker.exitcode or 0)) in _FROM_OUTSIDE:
            raise EccbenchError(
                f"The process that measured {job.name} was stopped from outside "
                f"({signal.strsignal(number)}), perhaps for lack of memory. Run it again."
            ) from None
        if variant is None or number <= 0:
            raise EccbenchError(f"The process that measured {job.name} ended early.") from None
        cause = f"crashed: {signal.strsignal(number)}"
    finally:
        worker.kill()
        worker.join()
    assert variant is not None
    return _Failure(variant, cause)


def failed(job: Job, variant: str, cause: str) -> list[Measurement]:
    """A variant that fails anywhere gets a failure at every batch size, and no rate at all."""
    (culprit,) = (b for b in job.benchmarks if b.variant == variant)
    fingerprint = Unit(plan_of(culprit)).fingerprint
    return [
        Measurement(variant=variant, batch=rows, fingerprint=fingerprint, error=cause)
        for rows in job.batches
    ]


def measure(job: Job) -> list[Measurement]:
    """Starts again without each variant that fails."""
    failures: list[Measurement] = []
    while job.benchmarks:
        outcome = _attempt(job)
        if not isinstance(outcome, _Failure):
            return outcome + failures
        failures += failed(job, outcome.variant, outcome.cause)
        job = replace(job, benchmarks=[b for b in job.benchmarks if b.variant != outcome.variant])
    return failures
