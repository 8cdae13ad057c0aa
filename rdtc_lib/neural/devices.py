"""Where the networks run."""

import platform

import torch


def choose_device(device: str | torch.device = "auto") -> torch.device:
    """`"auto"` takes CUDA if there is a card, then Apple's MPS, then the CPU."""
    available = {
        "cuda": torch.cuda.is_available(),
        "mps": torch.backends.mps.is_available(),
        "cpu": True,
    }
    usable = [kind for kind, present in available.items() if present]
    if device == "auto":
        return torch.device(usable[0])
    if str(device).partition(":")[0] not in usable:
        raise ValueError(f"device must be 'auto' or one of {usable} here, not {device!r}.")
    return torch.device(device)


def half_type(device: torch.device) -> torch.dtype | None:
    """The 16-bit type that a backbone computes in here, if any (lesson 12)."""
    if device.type != "cuda":
        return None
    return torch.bfloat16 if torch.cuda.is_bf16_supported(False) else torch.float16


def move(module: torch.nn.Module, device: torch.device) -> None:
    """Tensor cores convolve fastest with the channels last in memory."""
    layout = torch.channels_last if device.type == "cuda" else torch.preserve_format
    module.to(device, memory_format=layout)  # type: ignore[call-overload]


def describe(device: torch.device) -> str:
    """The hardware, for a record of results."""
    if device.type == "cuda":
        return torch.cuda.get_device_name(device)
    processor = f"{platform.machine()} CPU ({torch.backends.cpu.get_cpu_capability()})"
    threads = torch.get_num_threads()
    return (
        f"{threads} thread{'s' * (threads > 1)} of an {processor}"
        if device.type == "cpu"
        else "MPS"
    )
