"""The saved form of a network: a versioned header, its shapes, and safetensors. No pickle."""

import zlib
from typing import Any

import safetensors.torch
import srsly
import torch

from .errors import InputError

FORMAT_VERSION = 1


def dump_weights(shapes: dict[str, Any], state: dict[str, torch.Tensor]) -> bytes:
    tensors = safetensors.torch.save({name: _narrowest(value) for name, value in state.items()})
    described = zlib.compress(srsly.json_dumps(shapes).encode(), level=1)
    checksum = zlib.crc32(tensors, zlib.crc32(described))
    return srsly.msgpack_dumps(
        {"version": FORMAT_VERSION, "checksum": checksum, "shapes": described, "tensors": tensors}
    )


def parse_weights(data: bytes) -> tuple[dict[str, Any], dict[str, torch.Tensor]]:
    saved: Any = srsly.msgpack_loads(data)
    if saved["version"] != FORMAT_VERSION:
        raise InputError(
            f"its weights have format version {saved['version']}, and this release reads version "
            f"{FORMAT_VERSION}. Upgrade spacy-events."
        )
    if saved["checksum"] != zlib.crc32(saved["tensors"], zlib.crc32(saved["shapes"])):
        raise ValueError("the weights fail their checksum")
    shapes: Any = srsly.json_loads(zlib.decompress(saved["shapes"]))
    return shapes, safetensors.torch.load(saved["tensors"])


def _narrowest(value: torch.Tensor) -> torch.Tensor:
    """The tensor in one byte or two a value if that loses nothing, as for rounded weights."""
    value = value.cpu().contiguous()
    for dtype in (torch.int8, torch.float16) if value.is_floating_point() else ():
        if torch.equal((narrow := value.to(dtype)).to(value.dtype), value):
            return narrow
    return value.clone()
