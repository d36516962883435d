"""Runs a benchmark's parties, each in a process of its own."""

import multiprocessing
import re
import resource
import socket
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from eccbench.apps.access.sockets import connected_pair
from eccbench.apps.channel import Channel, PeerError
from eccbench.apps.kernels import Kernels
from eccbench.errors import KernelError
from eccbench.records import BackendName

Party = Callable[[Channel, Kernels], Any]


class Done(NamedTuple):
    result: Any
    host_bytes: int


def _with_memory(work: Callable[[], Any]) -> Done:
    """Where there is no VmHWM, the peak is at least the parent's."""
    result, peak = work(), re.search(r"VmHWM:\s*(\d+) kB", Path("/proc/self/status").read_text())
    kilobytes = int(peak[1]) if peak else resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return Done(result, kilobytes << 10)


@contextmanager
def _processes(count: int) -> Iterator[ProcessPoolExecutor]:
    others = {*multiprocessing.active_children()}
    with ProcessPoolExecutor(count, multiprocessing.get_context("spawn")) as pool:
        try:
            yield pool
        except BaseException:
            for process in {*multiprocessing.active_children()} - others:
                process.kill()
            raise


def apart(timeout: float, *works: Callable[[], Any]) -> list[Done]:
    """At once. If one fails, the error is that one's, and not that of a peer which it left."""
    with _processes(len(works)) as pool:
        futures = [pool.submit(_with_memory, work) for work in works]
        ended, late = wait(futures, timeout)
        errors = [error for future in ended if (error := future.exception())]
        for error in sorted(errors, key=lambda own: isinstance(own, PeerError)):
            raise KernelError("crashed") if isinstance(error, BrokenProcessPool) else error
        if late:
            raise KernelError(
                f"did not finish within {timeout:g} seconds, which timeout_seconds sets"
            )
        return [future.result() for future in futures]


def _repeat(party: Party, connection: socket.socket, backend: BackendName, times: int) -> list[Any]:
    with Channel(connection) as channel:
        kernels, results = Kernels(backend), []
        for _ in range(times):
            # Both start together.
            channel.agree({})
            results.append(party(channel, kernels))
        return results


def opposed(backend: BackendName, timeout: float, times: int, *parties: Party) -> list[Done]:
    """Two parties run so many times over loopback. Each one's result is a list of its results."""
    with connected_pair() as ends:
        pairs = zip(parties, ends, strict=True)
        return apart(timeout, *(partial(_repeat, *pair, backend, times) for pair in pairs))
