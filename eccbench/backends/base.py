"""What the harness needs from a machine that runs kernels."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Protocol

from eccbench.limbs import Column
from eccbench.records import Device


@dataclass(eq=False)
class Memory:
    """Memory that kernels can address. It is freed with its last reference."""

    address: int
    size: int


@dataclass(frozen=True)
class Timing:
    seconds: float
    sm_clock_mhz: int | None = None
    throttled_by: tuple[str, ...] = ()


class Stages(NamedTuple):
    """The functions that enqueue the work on one chunk of a batch."""

    upload: Callable[[], None]
    compute: Callable[[], None]
    download: Callable[[], None]


class Module(Protocol):
    def launch(self, kernel: str, blocks: int, threads: int, arguments: Sequence[int]) -> None: ...


class Backend(ABC):
    """Copies and launches run in order, and may be unfinished until wait() or time() returns.

    A kernel's fault is raised as a KernelError, after which the process cannot use the back end.
    """

    device: Device

    @abstractmethod
    def load(self, binary: Path, constants: Mapping[str, bytes]) -> Module: ...

    @abstractmethod
    def allocate(self, size: int) -> Memory: ...

    @abstractmethod
    def staging(self, rows: int, limbs: int) -> Column:
        """Allocates pinned host memory, which copies at the full speed of the link."""

    @abstractmethod
    def fill(self, memory: Memory, byte: int) -> None: ...

    @abstractmethod
    def upload(self, memory: Memory, column: Column) -> None: ...

    @abstractmethod
    def download(self, column: Column, memory: Memory) -> None: ...

    @abstractmethod
    def first_difference(self, first: Memory, second: Memory) -> int | None:
        """Waits, and returns the index of the first 32-bit word in which the buffers differ."""

    @abstractmethod
    def wait(self) -> None: ...

    @abstractmethod
    def time(self, enqueue: Callable[[], None]) -> Timing:
        """How long the work that `enqueue` submits takes, starting from a cold cache."""

    def time_each(self, parts: Sequence[Callable[[], None]]) -> list[float]:
        """The seconds of each of these parts of the work, which run one after another."""
        return [self.time(enqueue).seconds for enqueue in parts]

    def pipeline(self, chunks: Sequence[Stages]) -> None:
        """One chunk's copies may overlap another's launches. Later work waits for all of them."""
        for stage in (stage for chunk in chunks for stage in chunk):
            stage()

    def shareable(self, size: int) -> tuple[Memory, bytes]:
        """Allocates memory, with a handle of at most 64 bytes for another process to open."""
        raise NotImplementedError

    def shared(self, handle: bytes, size: int) -> Memory:
        """Opens memory that another process made shareable. Zeros may follow the handle."""
        raise NotImplementedError

    def millijoules(self) -> int | None:
        """A counter of the energy used, if there is one. Any thread may read it."""
        return None

    @abstractmethod
    def persisting(self, memory: Memory) -> AbstractContextManager[int]:
        """Keeps the end of `memory` in L2 meanwhile. Yields the number of bytes kept, or 0."""
