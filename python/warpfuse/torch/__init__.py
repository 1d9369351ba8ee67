"""tiny-cuda-nn's PyTorch modules, on any GPU or none: `import warpfuse.torch as tcnn`."""

from warpfuse.shim import replace_tinycudann
from warpfuse.torch import modules
from warpfuse.torch.modules import (
    Encoding,
    Module,
    Network,
    NetworkWithInputEncoding,
    free_temporary_memory,
    rtc_set_cache_dir,
    supports_jit_fusion,
)
from warpfuse.torch.trainer import Trainer

__all__ = [
    "Encoding",
    "Module",
    "Network",
    "NetworkWithInputEncoding",
    "Trainer",
    "free_temporary_memory",
    "modules",
    "replace_tinycudann",
    "rtc_set_cache_dir",
    "supports_jit_fusion",
]
