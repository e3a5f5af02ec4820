"""Where models run, and which number formats are quick there."""

import gc
import time

import torch

from textward.errors import InputError
from textward.text.display import quoted


def find_device(name: str | None) -> torch.device:
    """The named device; by default CUDA when present, else the processor."""
    if name in (None, "auto"):
        name = "cuda" if torch.cuda.is_available() else "cpu"
    try:
        return torch.ones(1, device=name).cpu().to(name).device
    except RuntimeError, AssertionError, ImportError:
        raise InputError(f"The device {quoted(name)} is not available here. Try --device cpu.") from None


def device_name(name: str | None) -> str:
    device = find_device(name)
    return torch.cuda.get_device_name(device) if device.type == "cuda" else device.type


def matrix_rate(name: str | None) -> float:
    """Operations a second in large matrix products, at 16 bits where the device has them."""
    device = find_device(name)
    size, repeats = (1024, 10) if device.type == "cpu" else (4096, 20)
    matrix = torch.ones(size, size, device=device, dtype=half_precision(device) or torch.float32)
    (matrix @ matrix)[0, 0].item()
    began = time.perf_counter()
    for _ in range(repeats):
        (matrix @ matrix)[0, 0].item()
    return 2 * size**3 * repeats / (time.perf_counter() - began)


def release_memory() -> None:
    """For other processes on the same GPU."""
    gc.collect()
    torch.cuda.empty_cache()


def half_precision(device: torch.device) -> torch.dtype | None:
    """The 16-bit format that the device computes in natively, if any."""
    if device.type == "cuda":
        return torch.bfloat16 if torch.cuda.is_bf16_supported(including_emulation=False) else torch.float16
    return torch.bfloat16 if _processor_has(device, "avx512_bf16", "amx_bf16") else None


def has_int8(device: torch.device) -> bool:
    """Without these instructions, 8-bit products overflow their 16-bit sums."""
    return _processor_has(device, "avx512_vnni", "avx_vnni", "amx_int8")


def has_onednn(device: torch.device) -> bool:
    return _processor_has(device, "avx2")


def _processor_has(device: torch.device, *instructions: str) -> bool:
    if device.type != "cpu" or not torch.backends.mkldnn.is_available():
        return False
    return any(map(torch.cpu.get_capabilities().get, instructions))
