"""Where networks run, and at what precision."""

from contextlib import AbstractContextManager

import torch


def device() -> torch.device:
    """A GPU when there is one."""
    return torch.accelerator.current_accelerator() if torch.accelerator.is_available() else torch.device("cpu")


def half_precision() -> AbstractContextManager[None]:
    """Multiply in bfloat16 where the hardware does so natively. Emulated, it is slower than float32."""
    kind = device().type
    if kind == "cpu":
        native = torch.cpu._is_avx512_bf16_supported()
    else:
        native = kind == "cuda" and torch.cuda.is_bf16_supported(including_emulation=False)
    return torch.autocast(kind if native else "cpu", torch.bfloat16, enabled=native)
