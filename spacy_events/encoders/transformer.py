"""The `accurate` preset's encoder: spacy-transformers, with windows that fit and a quick shim."""

from collections.abc import Callable, Iterable
from contextlib import nullcontext
from functools import partial
from typing import Any

import numpy
import torch
from spacy import registry
from spacy.tokens import Doc, Span
from spacy_transformers.layers.hf_shim import HFShim
from spacy_transformers.layers.transformer_model import TransformerModel
from thinc.api import ArgsKwargs, Model
from torch import Tensor
from torch.nn.attention import SDPBackend, sdpa_kernel
from transformers.modeling_outputs import BaseModelOutput

from ..layers import on_device, similar_lengths
from ..shim import Updating
from ..tokens import Words
from ..weights import loading, seal, unseal

_PIECES_AT_ONCE = {"cpu": 2048, "cuda": 32768}


def _cost(word: str) -> int:
    """No fewer than the word pieces that a word takes in practice."""
    if word.isascii():
        return len(word) // 3 + 1 if word.isalpha() else len(word)
    return 1 if len(word) == 1 and word.isalpha() else len(word.encode())


def _stretches(words: Words, only_near: str | None) -> list[list[int]]:
    """All of a Doc's words, or the runs of sentences that hold a span of the named group."""
    spans = words.docs[0].spans.get(only_near) if only_near else None
    if not spans:
        return [[0, len(words)]]
    edges = words.sentence_edges
    wanted = numpy.zeros(len(edges) - 1, dtype=bool)
    for start, end in words.align(0, [(span.start_char, span.end_char) for span in spans]):
        wanted[words.sentence_of[start:end]] = True
    return edges[numpy.diff(wanted, prepend=False, append=False)].reshape(-1, 2).tolist()


def _windows(doc: Doc, size: int, only_near: str | None) -> list[Span]:
    words = Words([doc])
    if not words:
        return [doc[:]] if len(doc) else []
    used = numpy.cumsum([0, *(_cost(doc.vocab.strings[orth]) for orth in words.orths.tolist())])
    edges, spans = words.sentence_edges, []
    for start, stop in _stretches(words, only_near):
        while start < stop:
            end = int(used.searchsorted(used[start] + size, side="right")) - 1
            end = min(max(end, start + 1), stop)
            whole = int(edges[edges.searchsorted(end, side="right") - 1])
            end = whole if whole > start else end
            spans.append(doc[words.rows[start] : words.rows[end - 1] + 1])
            start = end
    # spacy-transformers gives rows only from the first window's start to the last one's end.
    return [doc[:1]] * (spans[0].start > 0) + spans + [doc[-1:]] * (spans[-1].end < len(doc))


def _fitting_spans(docs: Iterable[Doc], *, size: int, only_near: str | None) -> list[list[Span]]:
    return [_windows(doc, size, only_near) for doc in docs]


@registry.misc("spacy_events.fitting_spans.v1")
def fitting_spans(size: int = 240, only_near: str | None = None) -> Callable:
    """Runs of whole sentences of at most about `size` word pieces; a longer sentence is cut.

    spacy-transformers' own windows count tokens, so that the end of a window full of long words or
    rare characters gets no word pieces at all. `only_near` names a span group: in a Doc that
    already has it, sentences with none of its spans are skipped.
    """
    return partial(_fitting_spans, size=size, only_near=only_near)


class _QuickShim(Updating, HFShim):
    """Runs windows of like length together, in bfloat16 where the hardware has it. Like our own
    shim, it stays in eval mode for threads, and steps with torch's fused Adam.
    """

    reduced_precision = False
    _pending: tuple[Tensor, Tensor] | None = None
    """The word pieces and states of a training pass that is waiting for its gradients."""

    def __call__(self, inputs: ArgsKwargs, is_train: bool) -> tuple[Any, Callable]:
        pieces, pending = inputs.kwargs["input_ids"], self._pending
        if not is_train and pending is not None and torch.equal(pending[0], pieces):
            states = pending[1]  # as an annotating component, it is asked for each batch again
        else:
            states = self._encode(inputs.kwargs, is_train)
        if is_train:
            self._pending = pieces, states.detach()

        def backprop(gradients: ArgsKwargs) -> ArgsKwargs:
            self._pending = None
            torch.autograd.backward(*gradients.args, **gradients.kwargs)
            return ArgsKwargs((), {})

        return BaseModelOutput(last_hidden_state=states), backprop  # type: ignore[arg-type]

    def _encode(self, inputs: dict[str, Tensor], is_train: bool) -> Tensor:
        module, mask = self._model, inputs["attention_mask"]
        if is_train:
            module.get_input_embeddings().requires_grad_(False)
        if module.training != is_train:
            module.train(is_train)
        reduced = self.reduced_precision and _has_bfloat16(mask.device)
        pieces, at_once = mask.numpy(force=True), _PIECES_AT_ONCE.get(mask.device.type, 2048)
        states = torch.zeros(*mask.shape, module.config.hidden_size, device=mask.device)
        with (
            torch.set_grad_enabled(is_train),
            torch.autocast(mask.device.type, torch.bfloat16, enabled=reduced),
            # On a CPU the fused attention is slow to differentiate.
            sdpa_kernel(SDPBackend.MATH) if is_train and mask.is_cpu else nullcontext(),
        ):
            for group in similar_lengths(pieces.sum(1), at_once, fewest=8):
                rows = on_device(mask, group[:, None])
                used = on_device(mask, numpy.flatnonzero(pieces[group].any(0)))
                output = module(**{name: value[rows, used] for name, value in inputs.items()})
                states[rows, used] = output.last_hidden_state.float()
        return states


def _has_bfloat16(device: torch.device) -> bool:
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    features = torch.cpu.get_capabilities() if device.type == "cpu" else {}
    return any(features.get(name) for name in ("avx512_bf16", "amx_bf16", "bf16"))


class _SealedTransformer(TransformerModel):
    """Saved with a format version and a checksum."""

    def to_bytes(self) -> bytes:
        return seal(super().to_bytes())

    def from_bytes(self, bytes_data: bytes) -> Model:
        with loading("the transformer"):
            return super().from_bytes(unseal(bytes_data))


@registry.architectures("spacy_events.Transformer.v1")
def build_transformer(
    name: str,
    get_spans: Callable,
    reduced_precision: bool = True,
    transformer_config: dict = {},  # noqa: B006
) -> Model:
    """spacy-transformers' model for its `transformer` component, on a quicker shim."""
    model = _SealedTransformer(name, get_spans, {}, dict(transformer_config))
    shims = model.layers[0].shims
    shims[0] = shim = _QuickShim(shims[0]._hfmodel)  # type: ignore[attr-defined]
    shim.reduced_precision = reduced_precision
    return model
