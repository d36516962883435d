"""The CUDA back end: cubins on one stream of the GPU in use, with two more for copies."""

import ctypes
import itertools
import weakref
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path

import numpy as np
from cuda.bindings import driver as cu

from eccbench.backends import driver
from eccbench.backends.base import Backend, Memory, Module, Stages, Timing
from eccbench.backends.driver import call
from eccbench.build.compile import build_alone
from eccbench.errors import EccbenchError, KernelError
from eccbench.limbs import Column

# Writing over the L2 cache once would empty it. Several passes also keep the GPU busy until the
# timed work has been submitted, so that Python's delay does not fall between the two events.
_FLUSH_PASSES = 16
# L2 that is set aside is lost to other buffers. On an H100, gECC's kernels run alike with 8% to
# 40% of L2 set aside, and up to a fifth slower with the most that the driver allows.
_PERSISTING_SHARE = 0.25
_BLOCK_BYTES = 2 << 20


def _release_with(owner: object, release: Callable[[object], object], handle: object) -> None:
    weakref.finalize(owner, release, handle).atexit = False


def comparison_cubin(target: str) -> Path:
    return build_alone(Path(__file__).with_name("first_difference.cu").read_text("utf-8"), target)


class _Cubin:
    def __init__(self, binary: Path, constants: Mapping[str, bytes], stream: object) -> None:
        try:
            self._module = call(cu.cuModuleLoadData, binary.read_bytes())
        except KernelError as error:
            raise EccbenchError(
                f"The driver cannot load what the toolkit built ({error}). Run `eccbench doctor`, "
                "or set CUDA_HOME to a toolkit that is no newer than the driver."
            ) from None
        _release_with(self, cu.cuModuleUnload, self._module)
        self._stream = stream
        for symbol, data in constants.items():
            address, _ = call(cu.cuModuleGetGlobal, self._module, symbol.encode())
            call(cu.cuMemcpyHtoDAsync, address, data, len(data), stream)

    def launch(self, kernel: str, blocks: int, threads: int, arguments: Sequence[int]) -> None:
        function = call(cu.cuModuleGetFunction, self._module, kernel.encode())
        # The driver reads as many bytes as a parameter has, and these are little-endian.
        packed = (tuple(arguments), (ctypes.c_uint64,) * len(arguments))
        call(cu.cuLaunchKernel, function, blocks, 1, 1, threads, 1, 1, 0, self._stream, packed, 0)


class CudaBackend(Backend):
    def __init__(self) -> None:
        self.device = driver.describe()
        driver.require_timer()
        try:
            call(cu.cuCtxSetCurrent, call(cu.cuDevicePrimaryCtxRetain, driver.gpu()))
        except EccbenchError as error:
            raise EccbenchError(
                f"The GPU cannot be opened ({error}). See with nvidia-smi what else is using it."
            ) from None
        self._stream, self._inbound, self._outbound = (
            call(cu.cuStreamCreate, cu.CUstream_flags.CU_STREAM_NON_BLOCKING) for _ in range(3)
        )
        self._copying = self._stream
        self._reached = call(cu.cuEventCreate, cu.CUevent_flags.CU_EVENT_DISABLE_TIMING)
        self._start, self._stop = call(cu.cuEventCreate, 0), call(cu.cuEventCreate, 0)

    def load(self, binary: Path, constants: Mapping[str, bytes]) -> Module:
        return _Cubin(binary, constants, self._stream)

    def allocate(self, size: int) -> Memory:
        memory = Memory(int(call(cu.cuMemAlloc, size)), size)
        _release_with(memory, cu.cuMemFree, memory.address)
        return memory

    def shareable(self, size: int) -> tuple[Memory, bytes]:
        # A handle opens a whole block, so nothing else may lie in it.
        memory = self.allocate(-(-size // _BLOCK_BYTES) * _BLOCK_BYTES)
        handle = call(cu.cuIpcGetMemHandle, memory.address)
        return memory, ctypes.string_at(handle.getPtr(), cu.CU_IPC_HANDLE_SIZE)

    def shared(self, handle: bytes, size: int) -> Memory:
        ipc_handle = cu.CUipcMemHandle()
        ctypes.memmove(ipc_handle.getPtr(), handle, cu.CU_IPC_HANDLE_SIZE)
        flags = cu.CUipcMem_flags.CU_IPC_MEM_LAZY_ENABLE_PEER_ACCESS
        try:
            memory = Memory(int(call(cu.cuIpcOpenMemHandle, ipc_handle, flags)), size)
        except KernelError as error:
            raise EccbenchError(f"The other process's memory cannot be opened ({error}).") from None
        _release_with(memory, cu.cuIpcCloseMemHandle, memory.address)
        return memory

    def staging(self, rows: int, limbs: int) -> Column:
        address = call(cu.cuMemAllocHost, 4 * rows * limbs)
        pinned = (ctypes.c_uint32 * (rows * limbs)).from_address(address)
        _release_with(pinned, cu.cuMemFreeHost, address)
        return np.frombuffer(memoryview(pinned), np.uint32).reshape(rows, limbs)

    def fill(self, memory: Memory, byte: int) -> None:
        call(cu.cuMemsetD8Async, memory.address, byte, memory.size, self._stream)

    def upload(self, memory: Memory, column: Column) -> None:
        call(cu.cuMemcpyHtoDAsync, memory.address, column.ctypes.data, memory.size, self._copying)

    def download(self, column: Column, memory: Memory) -> None:
        call(cu.cuMemcpyDtoHAsync, column.ctypes.data, memory.address, memory.size, self._copying)

    def _follow(self, stream: object, leader: object) -> None:
        """Makes later work on `stream` wait for all that `leader` holds now."""
        call(cu.cuEventRecord, self._reached, leader)
        call(cu.cuStreamWaitEvent, stream, self._reached, 0)

    def pipeline(self, chunks: Sequence[Stages]) -> None:
        self._follow(self._inbound, self._stream)
        try:
            for chunk in chunks:
                self._copying = self._inbound
                chunk.upload()
                self._follow(self._stream, self._inbound)
                # The copies of a variant's CPU stages must stay in order with its launches.
                self._copying = self._stream
                chunk.compute()
                self._follow(self._outbound, self._stream)
                self._copying = self._outbound
                chunk.download()
        finally:
            self._copying = self._stream
        self._follow(self._stream, self._outbound)

    @cached_property
    def _comparison_kernel(self) -> tuple[Module, Memory]:
        return self.load(comparison_cubin(self.device.target), {}), self.allocate(8)

    def first_difference(self, first: Memory, second: Memory) -> int | None:
        (module, index), words, found = (
            self._comparison_kernel,
            first.size // 4,
            np.empty((1, 2), np.uint32),
        )
        self.fill(index, 0xFF)
        arguments = [words, first.address, second.address, index.address]
        module.launch("first_difference", 8 * self.device.multiprocessors, 256, arguments)
        self.download(found, index)
        self.wait()
        return word if (word := int.from_bytes(found.tobytes(), "little")) < words else None

    def wait(self) -> None:
        call(cu.cuStreamSynchronize, self._stream)

    @cached_property
    def _flush(self) -> Memory:
        return self.allocate(driver.attribute("L2_CACHE_SIZE"))

    def time(self, enqueue: Callable[[], None]) -> Timing:
        for _ in range(_FLUSH_PASSES):
            self.fill(self._flush, 0)
        call(cu.cuEventRecord, self._start, self._stream)
        enqueue()
        call(cu.cuEventRecord, self._stop, self._stream)
        call(cu.cuEventSynchronize, self._stop)
        # The clock is read at the end of the work, when a power cap has had time to act.
        mhz, throttled_by = driver.clock()
        return Timing(call(cu.cuEventElapsedTime, self._start, self._stop) / 1e3, mhz, throttled_by)

    def time_each(self, parts: Sequence[Callable[[], None]]) -> list[float]:
        ends = [call(cu.cuEventCreate, 0) for _ in parts]

        def enqueue_all() -> None:
            for enqueue, end in zip(parts, ends, strict=True):
                enqueue()
                call(cu.cuEventRecord, end, self._stream)

        self.time(enqueue_all)
        pairs = itertools.pairwise([self._start, *ends])
        seconds = [call(cu.cuEventElapsedTime, *pair) / 1e3 for pair in pairs]
        for end in ends:
            call(cu.cuEventDestroy, end)
        return seconds

    def millijoules(self) -> int | None:
        return driver.millijoules()

    @contextmanager
    def persisting(self, memory: Memory) -> Iterator[int]:
        limits = ("MAX_PERSISTING_L2_CACHE_SIZE", "MAX_ACCESS_POLICY_WINDOW_SIZE")
        share = int(_PERSISTING_SHARE * driver.attribute("L2_CACHE_SIZE"))
        size = min(memory.size, share, *map(driver.attribute, limits))
        if size == 0:
            yield 0
            return
        self._set_window(memory.address + memory.size - size, size)
        try:
            yield size
            self.wait()
        finally:
            self._set_window(0, 0)
            call(cu.cuCtxResetPersistingL2Cache)

    def _set_window(self, address: int, size: int) -> None:
        call(cu.cuCtxSetLimit, cu.CUlimit.CU_LIMIT_PERSISTING_L2_CACHE_SIZE, size)
        value = cu.CUstreamAttrValue()
        window = value.accessPolicyWindow
        window.base_ptr, window.num_bytes, window.hitRatio = address, size, 1.0
        window.hitProp = cu.CUaccessProperty.CU_ACCESS_PROPERTY_PERSISTING
        window.missProp = cu.CUaccessProperty.CU_ACCESS_PROPERTY_NORMAL
        key = cu.CUstreamAttrID.CU_LAUNCH_ATTRIBUTE_ACCESS_POLICY_WINDOW
        call(cu.cuStreamSetAttribute, self._stream, key, value)
