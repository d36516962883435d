"""Runs a job's sweep in a process of its own, so that one variant's fault spares the others."""

import multiprocessing
import signal
from collections.abc import Iterator
from dataclasses import replace
from multiprocessing.connection import Connection
from typing import NamedTuple

from eccbench import catalog
from eccbench.backends import exclusive_to_the_last
from eccbench.errors import DefectError, EccbenchError, KernelError
from eccbench.measure.job import Job
from eccbench.measure.sweep import sweep
from eccbench.records import Result

# No kernel is to blame for these.
_FROM_OUTSIDE = (signal.SIGKILL, signal.SIGTERM, signal.SIGINT, signal.SIGHUP)


# A kernel's own arithmetic or addresses cause these.
_DEFECTS = (signal.SIGSEGV, signal.SIGFPE, signal.SIGILL)

Results = dict[str, dict[int, Result]]


class Failure(NamedTuple):
    cause: str
    # It says nothing about the outputs, so a later run tries again.
    transient: bool


def _work(job: Job, pipe: "Connection[object, object]") -> None:
    """Sends variants' names as it reaches them, and at last the results or an error."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    try:
        # A new process has yet to learn the plug-ins' curves.
        catalog.benchmarks(job.settings.plugins)
        pipe.send(sweep(job, pipe.send, exclusive_to_the_last(job.device.backend)))
    except (EccbenchError, OSError) as error:
        pipe.send(error)
    except MemoryError:
        pipe.send(
            EccbenchError(f"There is too little memory for {job.name}. Choose a smaller batch.")
        )


def _attempt(job: Job) -> Results | tuple[str, Failure]:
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
                case dict(results):
                    return results
                case KernelError() as error if variant:
                    return variant, Failure(str(error), not isinstance(error, DefectError))
                case error:
                    raise error
        cause = f"did not finish within timeout_seconds ({job.settings.timeout_seconds:g})"
        failure = Failure(cause, transient=True)
    except EOFError:
        worker.join()
        if (number := -(worker.exitcode or 0)) in _FROM_OUTSIDE:
            raise EccbenchError(
                f"The process that measured {job.name} was stopped from outside "
                f"({signal.strsignal(number)}), perhaps for lack of memory. Run it again."
            ) from None
        if variant is None or number <= 0:
            raise EccbenchError(f"The process that measured {job.name} ended early.") from None
        failure = Failure(f"crashed: {signal.strsignal(number)}", number not in _DEFECTS)
    finally:
        worker.kill()
        worker.join()
    assert variant is not None
    return variant, failure


def measure(job: Job) -> Iterator[tuple[str, dict[int, Result] | Failure]]:
    """Each variant's results by batch size, or its failure as soon as that is known.

    It starts again without each variant or witness that fails.
    """
    failed: list[str] = []
    while job.benchmarks:
        try:
            job = job.with_witness(failed)
        except KernelError as error:
            yield from ((b.variant, Failure(str(error), transient=True)) for b in job.benchmarks)
            return
        if isinstance(outcome := _attempt(job), dict):
            yield from outcome.items()
            return
        failed.append(outcome[0])
        left = [benchmark for benchmark in job.benchmarks if benchmark.variant not in failed]
        if len(left) < len(job.benchmarks):
            yield outcome
        job = replace(job, benchmarks=left)
