"""Tensor operations on ragged batches, shared by the networks.

Whatever decides a shape is a NumPy array, so that no step waits for a value from a GPU.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy
import torch
from torch import Tensor, nn

from .tokens import Ints, expand_ranges

MASKED = -1e4
"""A logit that softmax turns to zero, and that half precision can hold."""
UNKNOWN = -100
"""The class that torch's cross-entropy takes no loss on."""

_BLOCK = 512
_SIDES = numpy.array([-1, 0, 1])


def on_device(values: Tensor, array: Any) -> Tensor:
    """A NumPy array on the same device as `values`."""
    tensor = torch.from_numpy(array)
    return tensor if values.is_cpu else tensor.to(values.device)


def pad_ranges(values: Tensor, starts: Ints, ends: Ints) -> tuple[Tensor, Tensor]:
    """Slices of [n, width] as [ranges, longest, width] with zero padding, and their mask."""
    index = starts[:, None] + numpy.arange((ends - starts).max())
    mask = on_device(values, index < ends[:, None])
    return take(values, on_device(values, index.clip(max=len(values) - 1))) * mask[..., None], mask


def take(values: Tensor, index: Tensor) -> Tensor:
    """`values[index]`, by a route that is several times faster to differentiate on a CPU."""
    if index.ndim == 1:
        return values.index_select(0, index)
    return values.index_select(0, index.reshape(-1)).view(*index.shape, *values.shape[1:])


def masked_softmax(logits: Tensor, mask: Tensor, dim: int = -1) -> Tensor:
    return logits.masked_fill(~mask, MASKED).softmax(dim)


def range_means(values: Tensor, starts: Ints, ends: Ints) -> Tensor:
    """[ranges, width]: the mean of each slice of [n, width], and zeros for an empty one."""
    lengths = numpy.maximum(ends - starts, 0)
    index, offsets = expand_ranges(starts, lengths)[1], lengths.cumsum() - lengths
    return nn.functional.embedding_bag(
        on_device(values, index), values, on_device(values, offsets), mode="mean"
    )


def segment_sum(values: Tensor, segments: Tensor, n: int) -> Tensor:
    """[n, ...]: the sum of the rows in each segment."""
    return values.new_zeros(n, *values.shape[1:]).index_add_(0, segments, values)


def segment_max(values: Tensor, segments: Tensor, n: int) -> Tensor:
    """[n, width]: the largest of the rows in each segment; MASKED for an empty one."""
    index = segments[:, None].expand_as(values)
    return values.new_full((n, values.shape[1]), MASKED).scatter_reduce_(0, index, values, "amax")


def segment_peak(values: Tensor, segments: Tensor, n: int) -> Tensor:
    """[n, width]: the maximum in each segment, and no less than zero."""
    return segment_max(values, segments, n).relu()


def segment_logsumexp(values: Tensor, segments: Tensor, n: int) -> Tensor:
    """[n, width]: a soft maximum of the rows in each segment."""
    highest = segment_max(values.detach(), segments, n)
    total = segment_sum((values - take(highest, segments)).exp(), segments, n)
    return highest + total.clamp(min=1e-20).log()


def neighbours(segments: Ints, distance: int) -> Ints:
    """[n, 3]: the row `distance` before, the row itself, and the row after; n if out of segment."""
    index = numpy.arange(len(segments))[:, None] + _SIDES * distance
    apart = segments[distance:] != segments[:-distance]
    index[distance:, 0][apart] = index[:-distance, 2][apart] = len(segments)
    index[:distance, 0] = index[-distance:, 2] = len(segments)
    return index


def windows(values: Tensor, index: Tensor) -> Tensor:
    """[n, 3 * width]: each row between its `neighbours`, with zeros for those that are missing."""
    padded = torch.constant_pad_nd(values, (0, 0, 0, 1))
    return padded.index_select(0, index.view(-1)).view(len(index), -1)


def in_blocks(layer: Callable[[slice], Tensor], n: int, on_cpu: bool, reach: int = 0) -> Tensor:
    """`layer` of all n rows, where each row depends only on those within `reach` of it.

    On a CPU a long text goes through in blocks, whose intermediate values stay in the cache.
    """
    if n <= 2 * _BLOCK or not on_cpu:
        return layer(slice(n))
    blocks = []
    for start in range(0, n, _BLOCK):
        before = min(reach, start)
        rows = slice(start - before, start + _BLOCK + reach)
        blocks.append(layer(rows)[before : before + _BLOCK])
    return torch.cat(blocks)


def drop(values: Tensor, rate: float, shape: tuple[int, ...] | None = None) -> Tensor:
    """Dropout, with a mask that is drawn several times faster than torch's own on a CPU."""
    if not rate:
        return values
    mask = torch.rand(shape or values.shape, device=values.device).ge_(rate)
    return values * mask.div_(1 - rate)


class Dropout(nn.Module):
    """Drops values at the rate of `[training] dropout`, which the shim sets, times `scale`."""

    rate = 0.0

    def __init__(self, scale: float = 1.0) -> None:
        super().__init__()
        self.scale = scale

    def forward(self, values: Tensor) -> Tensor:
        return drop(values, min(self.rate * self.scale, 0.9)) if self.training else values


class WindowLayers(nn.Module):
    """Residual convolutions of width 3 within sentences, with no padding: [words, width] → same."""

    def __init__(self, *, width: int, dilations: Sequence[int]) -> None:
        super().__init__()
        self.dilations = dilations
        self.norms = nn.ModuleList(nn.LayerNorm(width) for _ in dilations)
        self.layers = nn.ModuleList(nn.Linear(3 * width, width) for _ in dilations)
        self.dropout = Dropout()

    def forward(self, words: Tensor, sentence_of: Ints) -> Tensor:
        def convolve(rows: slice) -> Tensor:
            return self._convolve(words[rows], sentence_of[rows])

        return in_blocks(convolve, len(words), words.is_cpu, sum(self.dilations))

    def _convolve(self, words: Tensor, sentence_of: Ints) -> Tensor:
        index = {d: on_device(words, neighbours(sentence_of, d)) for d in set(self.dilations)}
        for distance, norm, layer in zip(self.dilations, self.norms, self.layers, strict=True):
            words = words + self.dropout(layer(windows(norm(words), index[distance])).relu_())
        return words


class BiRecurrent(nn.Module):
    """A recurrent layer in each direction over padded sequences, neither reading any padding.

    Reversing each sequence within its own length lets both run unpacked, which is the fast path
    on a CPU. [n, length, input_width] → [n, length, 2 * hidden_width], zero where padded.
    """

    def __init__(self, cell: type[nn.LSTM | nn.GRU], *, input_width: int, hidden_width: int):
        super().__init__()
        self.forwards = cell(input_width, hidden_width, batch_first=True)
        self.backwards = cell(input_width, hidden_width, batch_first=True)

    def forward(self, padded: Tensor, mask: Tensor) -> Tensor:
        n, length = mask.shape
        steps = torch.arange(length, device=mask.device)
        reverse = torch.where(mask, mask.sum(1, keepdim=True) - 1 - steps, steps)
        reverse = reverse + length * torch.arange(n, device=mask.device)[:, None]
        ahead = self.forwards(padded)[0]
        behind = self.backwards(take(padded.flatten(0, 1), reverse))[0]
        return torch.cat([ahead, take(behind.flatten(0, 1), reverse)], -1) * mask[..., None]


def similar_lengths(lengths: Ints, most_cells: int, fewest: int = 16) -> list[Ints]:
    """Indices in groups that pad to at most `most_cells`, or hold one sequence.

    Once a group has `fewest`, it takes no sequence that is much shorter than its longest.
    """
    order = numpy.argsort(-lengths, kind="stable")
    groups, listed = [], lengths[order].tolist()
    at = 0
    while at < len(listed):
        longest, size = listed[at], 1
        while (
            at + size < len(listed)
            and (size + 1) * longest <= most_cells
            and (size < fewest or 4 * listed[at + size] > 3 * longest)
        ):
            size += 1
        groups.append(order[at : at + size])
        at += size
    return groups


def in_original_order(parts: Sequence[Tensor], groups: Sequence[Ints]) -> Tensor:
    """Undo `similar_lengths` on the results of its groups."""
    joined = torch.cat(list(parts)) if len(parts) > 1 else parts[0]
    return take(joined, on_device(joined, numpy.concatenate(groups).argsort()))
