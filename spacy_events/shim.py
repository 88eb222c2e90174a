"""Holds a torch module inside a Thinc model: its mode, its updates and its saved form."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import torch
from thinc.api import Optimizer, Shim, get_torch_default_device
from torch import nn

from .layers import Dropout
from .optimizer import ModuleOptimizer
from .weights import dump_weights, parse_weights

# A forked child hangs in its first parallel operation if the parent has run several threads.
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=lambda: torch.set_num_threads(1))


class Updating:
    """The updates of a shim whose `_model` is a torch module.

    `eval()` is called after each change of weights, which lets a module drop what it has cached.
    """

    _model: Any
    _updates: ModuleOptimizer | None = None
    learn_rate_scale = 1.0

    def finish_update(self, optimizer: Optimizer) -> None:
        if self._updates is None:
            self._updates = ModuleOptimizer(self._model, optimizer, self.learn_rate_scale)
        self._updates.step(optimizer)
        self._model.eval()

    @contextmanager
    def use_params(self, params: dict[Any, Any]) -> Iterator[None]:
        self._swap_averages(params)
        try:
            yield
        finally:
            self._swap_averages(params)

    def _swap_averages(self, params: dict[Any, Any]) -> None:
        if self._updates is not None:
            self._updates.swap_averages(params)
            self._model.eval()


class TorchShim(Updating, Shim):
    """A module that is built once its shapes are known, from the data or from saved weights.

    Unlike Thinc's own shim, it leaves the module in eval mode except during a training pass, so
    that threads can share it.
    """

    def __init__(self, build: Callable[..., nn.Module], learn_rate_scale: float = 1.0) -> None:
        super().__init__(None)
        self.build = build
        self.learn_rate_scale = learn_rate_scale

    @property
    def is_built(self) -> bool:
        return self._model is not None

    @property
    def module(self) -> Any:
        if self._model is None:
            raise ValueError(
                "This component has no weights yet. Load a trained pipeline, train one with "
                "`spacy-events train`, or call nlp.initialize(get_examples)."
            )
        return self._model

    def create(self, **shapes: Any) -> Any:
        """Build a fresh module. `shapes` are saved with its weights, as JSON."""
        self.cfg = shapes
        self.device = get_torch_default_device()
        self._model = self.build(**shapes).to(self.device).eval()
        self._updates = None
        return self._model

    def run(self, *inputs: Any, dropout: float | None = None) -> Any:
        """Apply the module: a training pass if `dropout` is given, else a prediction."""
        module = self.module
        if dropout is None:
            with torch.inference_mode():
                return module(*inputs)
        for layer in module.modules():
            if isinstance(layer, Dropout):
                layer.rate = dropout
        try:
            return module.train()(*inputs)
        finally:
            module.eval()

    def to_device(self, device_type: str, device_id: int) -> None:
        self.device = torch.device("cpu" if device_type == "cpu" else f"cuda:{device_id}")
        self.module.to(self.device).eval()

    def to_bytes(self) -> bytes:
        return dump_weights(self.cfg, self._model.state_dict()) if self.is_built else b""

    def from_bytes(self, data: bytes) -> "TorchShim":
        if data:
            shapes, state = parse_weights(data)
            self.create(**shapes).load_state_dict(state)
        return self
