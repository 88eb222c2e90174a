"""Thinc's optimizer settings, carried out by torch's fused Adam, with parameter averaging."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch
from thinc.api import Optimizer
from torch import nn

_LONGEST_AVERAGE = 0.998


@contextmanager
def flushing_denormals() -> Iterator[None]:
    """For training: round vanishing gradients to zero, since a CPU is very slow on them."""
    torch.set_flush_denormal(True)
    try:
        yield
    finally:
        torch.set_flush_denormal(False)


def _scales(
    module: nn.Module, rate: float, decay: float
) -> Iterator[tuple[nn.Parameter, float, float]]:
    rate *= getattr(module, "learn_rate_scale", 1.0)
    decay *= getattr(module, "decay_scale", 1.0)
    for parameter in module.parameters(recurse=False):
        yield parameter, rate, decay if parameter.ndim > 1 else 0.0
    for child in module.children():
        yield from _scales(child, rate, decay)


class ModuleOptimizer:
    """Updates one module. A submodule's `learn_rate_scale` and `decay_scale` multiply the
    optimizer's settings for all the parameters in it. Gradients are clipped by their joint norm.
    """

    def __init__(self, module: nn.Module, settings: Optimizer, learn_rate_scale: float) -> None:
        groups: dict[tuple[float, float], list[nn.Parameter]] = {}
        for parameter, rate, decay in _scales(module, learn_rate_scale, settings.L2):
            groups.setdefault((rate, decay), []).append(parameter)
        self._parameters = [p for p in module.parameters() if p.requires_grad]
        self._adam = torch.optim.Adam(
            [{"params": p, "scale": k[0], "weight_decay": k[1]} for k, p in groups.items()],
            betas=(settings.b1, settings.b2),
            eps=settings.eps,
            decoupled_weight_decay=settings.L2_is_weight_decay,
            fused=True,
        )
        self._averages: list[torch.Tensor] = []
        self._n_steps = 0
        self._key = id(self), "averages"

    @torch.no_grad()
    def step(self, settings: Optimizer) -> None:
        if all(parameter.grad is None for parameter in self._parameters):
            return
        for group in self._adam.param_groups:
            group["lr"] = settings.learn_rate * group["scale"]
        with flushing_denormals():
            if settings.grad_clip:
                nn.utils.clip_grad_norm_(self._parameters, settings.grad_clip, foreach=True)
            self._adam.step()
            self._adam.zero_grad()
            if settings.averages is not None:
                # spaCy asks for the averages only if Thinc's optimizer holds some.
                settings.averages[self._key] = True  # type: ignore[assignment]
                self._update_averages()

    def _update_averages(self) -> None:
        self._averages = self._averages or [parameter.clone() for parameter in self._parameters]
        self._n_steps += 1
        decay = min(_LONGEST_AVERAGE, self._n_steps / (self._n_steps + 4))
        for average, parameter in zip(self._averages, self._parameters, strict=True):
            average.lerp_(parameter, 1 - decay)

    def swap_averages(self, params: dict[Any, Any]) -> None:
        """Exchange the weights and their averages, if `params` are the optimizer's averages."""
        if self._key in params:
            for parameter, average in zip(self._parameters, self._averages, strict=True):
                # Copied, since cuDNN's recurrent layers need their weights to stay in place.
                current = parameter.data.clone()
                parameter.data.copy_(average)
                average.copy_(current)
