"""Which device and precision to use, and the process settings that make them fast."""

import ctypes
import os
import platform
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from typing import Any

import torch

from neonate.console import say
from neonate.errors import InputError

_M_TRIM_THRESHOLD, _M_MMAP_MAX = -1, -4  # from glibc's malloc.h


def choose_device(name: str | None = None) -> torch.device:
    """The named device, or else the best one that works."""
    available = ["cpu"]
    if torch.backends.mps.is_available():
        available.insert(0, "mps")
    if torch.cuda.is_available():
        available = ["cuda", *(f"cuda:{i}" for i in range(torch.cuda.device_count())), *available]
    is_free = name in (None, "auto")
    name = available[0] if is_free else str(name)
    if name not in available:
        raise InputError(f"Device '{name}' is not available. Use one of: {', '.join(available)}.")
    device = torch.device(f"cuda:{os.environ.get('LOCAL_RANK', 0)}" if name == "cuda" else name)
    if fault := _fault_on(device):
        fault = f"This build of torch cannot run on {device} ({fault})."
        if not is_free:
            raise InputError(f"{fault} Install one that can, or use --device cpu.")
        say(f"{fault} Using the CPU.")
        return torch.device("cpu")
    return device


def has_bf16(device: torch.device) -> bool:
    """Whether bf16 is in the hardware. Emulated, it is many times slower than fp32."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()


def memory_of(device: torch.device) -> int:
    """In bytes. Apple's GPUs share the computer's."""
    if device.type == "cuda":
        return torch.cuda.get_device_properties(device).total_memory
    import psutil

    return psutil.virtual_memory().total


def autocast(device: torch.device, precision: str) -> torch.autocast:
    # A CUDA graph cannot record autocast's cache of cast weights.
    return torch.autocast(device.type, torch.bfloat16, precision == "bf16", cache_enabled=False)


def keep_freed_memory() -> None:
    """Stop glibc from returning each large tensor to the kernel, to fault it in again."""
    if platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        libc.mallopt(_M_MMAP_MAX, 0)
        libc.mallopt(_M_TRIM_THRESHOLD, 2**31 - 1)


def kernel_search(enabled: bool) -> AbstractContextManager[None]:
    """Whether cuDNN times its kernels on each new shape.

    `cudnn.flags` would raise once the host program has set one of torch's `fp32_precision`s.
    """
    return _setting(torch.backends.cudnn, "benchmark", enabled)


@contextmanager
def full_precision(device: torch.device) -> Iterator[None]:
    """True fp32, so that a label depends on neither the device, the batch nor the host program."""
    backends: Any = torch.backends
    on_cuda = backends.cudnn.conv, backends.cuda.matmul
    on_cpu = backends.mkldnn.conv, backends.mkldnn.matmul
    with kernel_search(False), ExitStack() as stack:
        for operation in on_cuda if device.type == "cuda" else on_cpu:
            if operation.fp32_precision not in ("ieee", "none"):
                stack.enter_context(_setting(operation, "fp32_precision", "ieee"))
        yield


def synchronize(device: torch.device) -> None:
    if device.type != "cpu":
        torch.accelerator.synchronize(device)


def hardware(device: torch.device) -> dict[str, Any]:
    name = torch.cuda.get_device_name(device) if device.type == "cuda" else platform.machine()
    return {"device": device.type, "name": name, "threads": torch.get_num_threads()}


def _fault_on(device: torch.device) -> str:
    """torch calls a card available even when it has no kernels for it."""
    try:
        torch.ones(1, device=device).add(1).item()
    except RuntimeError as error:
        return str(error).partition("\n")[0]
    return ""


@contextmanager
def _setting(owner: Any, name: str, value: Any) -> Iterator[None]:
    before = getattr(owner, name)
    setattr(owner, name, value)
    try:
        yield
    finally:
        setattr(owner, name, before)
