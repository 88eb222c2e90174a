"""Wraps our torch modules as Thinc models: encoders, and heads that sit on any encoder."""

from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from typing import Any, TypeGuard

import numpy
import torch
from spacy.tokens import Doc
from thinc.api import Model, torch2xp, xp2torch
from thinc.types import Floats2d
from torch import Tensor, nn

from .errors import InputError
from .shim import TorchShim
from .tokens import Words

Encoder = Model[list[Doc], list[Floats2d]]
Head = Model[tuple[Words, Any], Any]
"""Takes the words of some Docs and a NamedTuple of arrays, and returns its network's tensors.

Its backward pass takes the loss computed from them, or None for a batch that teaches nothing.
"""

_NO_ENCODER = (
    "This component listens to an encoder that has not run on the Doc. Put the `tok2vec` or "
    "`transformer` component that it was trained with before it in the pipeline, or source it "
    "with `replace_listeners`. In training, a component listed in `annotating_components` needs "
    "its encoder listed too."
)


def shim_of(model: Model) -> TorchShim:
    return model.shims[0]  # type: ignore[return-value]


def to_tensors(batch: Any, device: torch.device) -> Any:
    """A NamedTuple with its NumPy arrays as tensors on the device.

    If its last field is `host`, that gets the NamedTuple as it was, for shapes to be read from.
    """
    fields = list(batch)
    for i, field in enumerate(fields):
        if isinstance(field, numpy.ndarray):
            fields[i] = torch.from_numpy(field).to(device)
        elif isinstance(field, tuple):
            fields[i] = to_tensors(field, device)
    if batch._fields[-1] == "host":
        fields[-1] = batch
    return batch._make(fields)


def to_numpy(tensor: Tensor) -> Any:
    return tensor.numpy(force=True)


def _dropout(model: Model, is_train: bool) -> float | None:
    return model.attrs["dropout_rate"] if is_train else None


def wrap_encoder(
    name: str,
    build: Callable[..., nn.Module],
    *,
    features: Callable[[Any, Words], Any],
    init: Callable[..., None],
    learn_rate_scale: float = 1.0,
) -> Encoder:
    """An encoder whose module maps `features(module, words)` to one vector for each word."""
    return _TorchEncoder(name, TorchShim(build, learn_rate_scale), features, init)


class _TorchEncoder(Model):
    def __init__(self, name: str, shim: TorchShim, features: Any, init: Any) -> None:
        super().__init__(
            name,
            _encoder_forward,
            init=init,
            dims={"nO": None},
            shims=[shim],
            attrs={"dropout_rate": 0.0},
        )
        self.features = features

    def encode(self, words: Words, is_train: bool) -> Tensor:
        """[words, width]. A head that holds this encoder calls it directly, and stays in torch."""
        shim = shim_of(self)
        inputs = to_tensors(self.features(shim.module, words), shim.device)
        return shim.run(inputs, dropout=_dropout(self, is_train))

    def copy(self) -> "_TorchEncoder":
        shim = TorchShim(shim_of(self).build, shim_of(self).learn_rate_scale)
        copied = _TorchEncoder(self.name, shim, self.features, self.init)
        return copied.from_bytes(self.to_bytes())  # type: ignore[return-value]


def _encoder_forward(model: Any, docs: list[Doc], is_train: bool) -> tuple[Any, Callable]:
    words = Words(docs) if docs else None
    if not words:
        return [model.ops.alloc2f(len(doc), model.get_dim("nO")) for doc in docs], lambda _: []
    vectors = model.encode(words, is_train)

    def backprop(gradients: list[Floats2d]) -> list[Doc]:
        vectors.backward(_gather(model, gradients, words, vectors.device))
        return []

    return _scatter(model, vectors, words), backprop


def _gather(model: Model, arrays: Sequence[Floats2d], words: Words, device: Any) -> Tensor:
    """One array for each Doc's tokens, as one tensor for the batch's words."""
    joined = model.ops.xp.concatenate([array for array in arrays if len(array)])
    return xp2torch(joined[words.rows] if words.has_spaces else joined, device=device)


def _scatter(model: Model, vectors: Tensor, words: Words) -> list[Floats2d]:
    """The reverse of `_gather`, with zeros for white space."""
    joined: Any = model.ops.alloc2f(int(words.token_offsets[-1]), vectors.shape[1])
    joined[words.rows] = torch2xp(vectors.detach().float(), ops=model.ops)
    return [joined[start:end] for start, end in pairwise(words.token_offsets.tolist())]


def wrap_head(
    name: str,
    encoder: Encoder,
    build: Callable[..., nn.Module],
    learn_rate_scale: float,
    beside: Encoder | None = None,
) -> Head:
    """A model that encodes each Doc once, then calls `module(word_vectors, batch)`.

    `beside` is one of our own encoders, whose vectors are joined to those of `encoder`.
    """
    if beside is not None and not is_ours(beside):
        raise InputError(
            "`beside` takes one of our own encoders, such as spacy_events.GatedWindow."
        )
    return Model(
        name,
        _head_forward,
        layers=[encoder] if beside is None else [encoder, beside],
        refs={"tok2vec": encoder},
        shims=[TorchShim(build, learn_rate_scale)],
        attrs={"dropout_rate": 0.0},
    )


def listeners_of(model: Model) -> list[Model]:
    """The layers that take their vectors from another component of the pipeline."""
    return [node for node in model.walk() if hasattr(node, "upstream_name")]


def encode(model: Head, words: Words, is_train: bool) -> tuple[Tensor, Callable[[], None]]:
    """[words, width] from a head's encoder, and a callback that passes their gradient back."""
    vectors, pass_back = _encode(model, words, is_train)
    for beside in model.layers[1:]:
        more = beside.encode(words, is_train)  # type: ignore[attr-defined]
        vectors = torch.cat([nn.functional.normalize(vectors) * more.shape[1] ** 0.5, more], 1)
    return vectors, pass_back


def _encode(model: Head, words: Words, is_train: bool) -> tuple[Tensor, Callable[[], None]]:
    encoder = model.layers[0]
    if is_ours(encoder):
        return encoder.encode(words, is_train), lambda: None
    if not is_train and not all(_has_input(layer, words) for layer in listeners_of(encoder)):
        raise InputError(_NO_ENCODER)
    arrays, backprop = encoder(list(words.docs), is_train)
    vectors = _gather(model, arrays, words, _device(model)).requires_grad_(is_train)

    def pass_back() -> None:
        gradient = torch.zeros_like(vectors) if vectors.grad is None else vectors.grad
        backprop(_scatter(model, gradient, words))

    return vectors, pass_back


def _has_input(listener: Model, words: Words) -> bool:
    """Whether a listener's encoder has run. If not, it would quietly give zeros."""
    doc = words.docs[words.doc_of(words.offsets[:1])[0]]
    return doc._.trf_data is not None if "transformer" in listener.name else doc.tensor.size > 0


def training_passes(model: Head, adversarial: float) -> Iterator[None]:
    """One step for each pass over a batch: a plain one and, for our word-piece encoders, a second
    in which each word's embedding is pushed `adversarial` far in the way that hurt most.
    """
    encoder = model.layers[0]
    embed = getattr(shim_of(encoder).module, "embed", None) if is_ours(encoder) else None
    if not adversarial or embed is None:
        yield
        return
    seen: list[Tensor] = []

    def watch(_: nn.Module, __: Any, vectors: Tensor) -> None:
        seen.append(vectors.requires_grad_())
        vectors.retain_grad()

    with embed.register_forward_hook(watch):
        yield
    assert seen[0].grad is not None
    push = adversarial * nn.functional.normalize(seen[0].grad, dim=1)
    with embed.register_forward_hook(lambda _, __, vectors: vectors + push):
        yield


def is_ours(encoder: Model) -> TypeGuard[_TorchEncoder]:
    return isinstance(encoder, _TorchEncoder)


def _device(model: Model) -> torch.device | None:
    shim = shim_of(model)
    return shim.device if shim.is_built else None


def _head_forward(model: Head, inputs: tuple[Words, Any], is_train: bool) -> tuple[Any, Callable]:
    words, batch = inputs
    shim = shim_of(model)
    shim.module  # noqa: B018 (says so if there are no weights)
    vectors, pass_back = encode(model, words, is_train)
    if vectors.shape[1] != shim.cfg["input_width"]:
        raise InputError(_NO_ENCODER)
    outputs = None
    if batch is not None:
        outputs = shim.run(
            vectors, to_tensors(batch, shim.device), dropout=_dropout(model, is_train)
        )

    def backprop(loss: Tensor | None) -> None:
        if loss is not None:
            loss.backward()
        pass_back()

    return outputs, backprop
