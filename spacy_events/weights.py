"""The saved form of a network: a versioned header, its shapes, and safetensors. No pickle."""

import struct
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import reduce
from typing import Any

import safetensors.torch
import srsly
import torch

from .errors import InputError

FORMAT_VERSION = 1

_MARK = b"spacy-events"
_SEAL = struct.Struct(f"<II{len(_MARK)}s")


def dump_weights(shapes: dict[str, Any], state: dict[str, torch.Tensor]) -> bytes:
    tensors = safetensors.torch.save({name: _narrowest(value) for name, value in state.items()})
    described = zlib.compress(srsly.json_dumps(shapes).encode(), level=1)
    checksum = _checksum(described, tensors)
    return srsly.msgpack_dumps(
        {"version": FORMAT_VERSION, "checksum": checksum, "shapes": described, "tensors": tensors}
    )


def parse_weights(data: bytes) -> tuple[dict[str, Any], dict[str, torch.Tensor]]:
    saved: Any = srsly.msgpack_loads(data)
    _verify(saved["version"], saved["checksum"], saved["shapes"], saved["tensors"])
    shapes: Any = srsly.json_loads(zlib.decompress(saved["shapes"]))
    return shapes, safetensors.torch.load(saved["tensors"])


def seal(data: bytes) -> bytes:
    """Weights that another library wrote, followed by our format version and their checksum."""
    return data + _SEAL.pack(FORMAT_VERSION, _checksum(data), _MARK)


def unseal(data: bytes) -> bytes:
    """The reverse of `seal`. Weights that never had one, such as a stock transformer's, pass."""
    if not data.endswith(_MARK):
        return data
    version, checksum, _ = _SEAL.unpack(data[-_SEAL.size :])
    weights = data[: -_SEAL.size]
    _verify(version, checksum, weights)
    return weights


def _checksum(*parts: bytes) -> int:
    return reduce(lambda so_far, part: zlib.crc32(part, so_far), parts, 0)


def _verify(version: int, checksum: int, *parts: bytes) -> None:
    if version != FORMAT_VERSION:
        raise InputError(
            f"its weights have format version {version}, and this release reads version "
            f"{FORMAT_VERSION}. Upgrade spacy-events."
        )
    if checksum != _checksum(*parts):
        raise ValueError("the weights fail their checksum")


@contextmanager
def loading(what: str) -> Iterator[None]:
    """Turn any failure to load `what` into one message."""
    try:
        yield
    except InputError as error:
        raise InputError(f"Can't load {what}: {error}") from error
    except Exception as error:
        raise InputError(
            f"Can't load {what}: its files are damaged or incomplete, or don't fit the model in "
            f"the config ({error}). Copy or install the pipeline again."
        ) from error


def _narrowest(value: torch.Tensor) -> torch.Tensor:
    """The tensor in one byte or two a value if that loses nothing, as for rounded weights."""
    value = value.cpu().contiguous()
    for dtype in (torch.int8, torch.float16) if value.is_floating_point() else ():
        if torch.equal((narrow := value.to(dtype)).to(value.dtype), value):
            return narrow
    return value.clone()
