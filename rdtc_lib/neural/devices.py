"""Where the networks run."""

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
