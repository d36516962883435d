"""The CUDA driver and NVML: calls that raise, and what they say about the first visible GPU."""

import uuid
from collections.abc import Callable
from functools import cache
from typing import Any

import pynvml
from cuda.bindings import driver as cu

from eccbench.errors import EccbenchError, KernelError
from eccbench.records import Device

_USE_HOST = "or pass --backend host to run the kernels on the CPU."

# NVML's bits for a clock that is held down. Idling and a chosen application clock are not that.
_THROTTLES = {
    0x04: "power cap",
    0x08: "hardware slowdown",
    0x20: "software thermal",
    0x40: "hardware thermal",
    0x80: "power brake",
}


class NoGpuError(EccbenchError):
    pass


def call(function: Callable[..., Any], *arguments: object) -> Any:  # noqa: ANN401
    """Returns what the driver gave beside its status."""
    status, *values = function(*arguments)
    if status == cu.CUresult.CUDA_ERROR_OUT_OF_MEMORY:
        raise EccbenchError(
            "The batch does not fit in memory. Choose a smaller one, or stop other programs."
        )
    if status != cu.CUresult.CUDA_SUCCESS:
        raise KernelError(f"{status.name} in {function.__name__}")
    return values[0] if len(values) == 1 else values


@cache
def gpu() -> object:
    try:
        (status,) = cu.cuInit(0)
    except RuntimeError:
        raise NoGpuError(
            f"No NVIDIA driver was found (libcuda.so.1 does not load). Install one, {_USE_HOST}"
        ) from None
    if status != cu.CUresult.CUDA_SUCCESS:
        raise NoGpuError(
            f"The NVIDIA driver offers no GPU ({status.name}). "
            f"Check nvidia-smi and CUDA_VISIBLE_DEVICES, {_USE_HOST}"
        )
    return call(cu.cuDeviceGet, 0)


def attribute(name: str) -> int:
    key = getattr(cu.CUdevice_attribute, f"CU_DEVICE_ATTRIBUTE_{name}")
    return int(call(cu.cuDeviceGetAttribute, key, gpu()))


def gpu_uuid() -> str:
    return f"GPU-{uuid.UUID(bytes=bytes(call(cu.cuDeviceGetUuid, gpu()).bytes))}"


@cache
def _nvml() -> object | None:
    """NVML is missing from some containers, and does not know a MIG slice by this name."""
    try:
        pynvml.nvmlInit()
        handle: object = pynvml.nvmlDeviceGetHandleByUUID(gpu_uuid())
    except pynvml.NVMLError:
        return None
    return handle


def clock() -> tuple[int | None, tuple[str, ...]]:
    """The SM clock in MHz, and what holds it down. None where NVML does not say."""
    if (handle := _nvml()) is None:
        return None, ()
    try:
        mhz = pynvml.nvmlDeviceGetClockInfo(handle, pynvml.NVML_CLOCK_SM)
        reasons = pynvml.nvmlDeviceGetCurrentClocksEventReasons(handle)
    except pynvml.NVMLError:
        return None, ()
    return mhz, tuple(name for bit, name in _THROTTLES.items() if reasons & bit)


def describe() -> Device:
    """Creates no context, so the caller does not occupy the GPU."""
    device = gpu()
    version = call(cu.cuDriverGetVersion)
    release = f"{pynvml.nvmlSystemGetDriverVersion()}, " if _nvml() is not None else ""
    return Device(
        backend="cuda",
        name=call(cu.cuDeviceGetName, 256, device).partition(b"\0")[0].decode(),
        target=f"sm_{attribute('COMPUTE_CAPABILITY_MAJOR')}{attribute('COMPUTE_CAPABILITY_MINOR')}",
        multiprocessors=attribute("MULTIPROCESSOR_COUNT"),
        memory_bytes=call(cu.cuDeviceTotalMem, device),
        driver=f"{release}CUDA {version // 1000}.{version % 1000 // 10}",
    )
