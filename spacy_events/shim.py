"""Holds a torch module inside a Thinc model: its mode, optimizer, averages and saved form."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import torch
from thinc.api import Optimizer, Shim, get_torch_default_device
from torch import nn

from .layers import Dropout
from .weights import dump_weights, parse_weights

# A forked child hangs in its first parallel operation if the parent has run several threads.
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=lambda: torch.set_num_threads(1))

_LONGEST_AVERAGE = 0.998


class TorchShim(Shim):
    """A module that is built once its shapes are known, from the data or from saved weights.

    Unlike Thinc's own shim, it leaves the module in eval mode except during a training pass, so
    that threads can share it. `eval()` is called again after each change of weights, which lets a
    module drop what it has cached. A submodule's `learn_rate_scale` multiplies the learning rate
    of its own parameters.
    """

    def __init__(self, build: Callable[..., nn.Module], learn_rate_scale: float = 1.0) -> None:
        super().__init__(None)
        self._build = build
        self._learn_rate_scale = learn_rate_scale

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
        self._model = self._build(**shapes).to(self.device).eval()
        self._optimizer = None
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

    def finish_update(self, optimizer: Optimizer) -> None:
        """Take a step of torch's fused Adam, with the settings of Thinc's optimizer."""
        parameters = [p for p in self.module.parameters() if p.grad is not None]
        if not parameters:
            return
        if self._optimizer is None:
            self._optimizer = self._create_optimizer(optimizer)
        for group in self._optimizer.param_groups:
            group["lr"] = optimizer.learn_rate * group["scale"]
        if optimizer.grad_clip:
            nn.utils.clip_grad_norm_(parameters, optimizer.grad_clip, foreach=True)
        self._optimizer.step()
        self._optimizer.zero_grad()
        if optimizer.averages is not None:
            self._update_averages(optimizer)
        self.module.eval()

    def _create_optimizer(self, optimizer: Optimizer) -> torch.optim.Optimizer:
        groups: dict[float, list[nn.Parameter]] = {}
        for layer in self.module.modules():
            scale = self._learn_rate_scale * getattr(layer, "learn_rate_scale", 1.0)
            groups.setdefault(scale, []).extend(layer.parameters(recurse=False))
        return torch.optim.Adam(
            [{"params": group, "scale": scale} for scale, group in groups.items() if group],
            betas=(optimizer.b1, optimizer.b2),
            eps=optimizer.eps,
            weight_decay=optimizer.L2,
            decoupled_weight_decay=optimizer.L2_is_weight_decay,
            fused=True,
        )

    @torch.no_grad()
    def _update_averages(self, optimizer: Optimizer) -> None:
        key = self.id, "torch"
        averages: Any = optimizer.averages
        parameters = list(self.module.parameters())
        if key not in averages:
            averages[key] = [parameter.clone() for parameter in parameters]
        optimizer.nr_update[key] += 1
        step = optimizer.nr_update[key]
        decay = min(_LONGEST_AVERAGE, step / (step + 4))
        for average, parameter in zip(averages[key], parameters, strict=True):
            average.lerp_(parameter, 1 - decay)

    @contextmanager
    def use_params(self, params: dict[Any, Any]) -> Iterator[None]:
        averages = params.get((self.id, "torch"))
        if averages is None:
            yield
            return
        current = self._swap(averages)
        try:
            yield
        finally:
            self._swap(current)

    def _swap(self, values: list[torch.Tensor]) -> list[torch.Tensor]:
        """Copy values in, since cuDNN's recurrent layers need their weights to stay in place."""
        earlier = []
        for parameter, value in zip(self.module.parameters(), values, strict=True):
            earlier.append(parameter.data.clone())
            parameter.data.copy_(value)
        self.module.eval()
        return earlier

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
