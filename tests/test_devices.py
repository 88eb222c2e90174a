"""What can be checked of the GPU path without a GPU.

A tensor on torch's meta device has a shape and no values. Reading a value from it fails, and so
does mixing it with a tensor that was left on the host.
"""

import pytest
import torch
from helpers import initialized, sample, small_config

from spacy_events.adapter import shim_of, training_passes
from spacy_events.config import COMPONENTS
from spacy_events.sentences import split_sentences
from spacy_events.tokens import Words

ALL = {"components.causal.model.representations": ["tensor", "interactive", "gated"]}


@pytest.mark.parametrize(("preset", "overrides"), [("fast", {}), ("fast", ALL), ("paper", {})])
def test_no_network_or_loss_reads_a_value_from_its_device(preset, overrides, pretrained):
    config = small_config(preset, pretrained, overrides=overrides)
    nlp, examples = initialized(config, sample("train")[:20])
    words = Words([split_sentences(example.predicted) for example in examples])
    for component in map(nlp.get_pipe, COMPONENTS):
        for shim in (shim_of(layer) for layer in component.model.walk()):
            shim.device = torch.device("meta")
            shim.module.to(shim.device).eval()
        batch, targets = component.training_batch(words, examples)
        component.model.predict((words, batch))
        for _ in training_passes(component.model, component.adversarial):
            outputs, backprop = component.model.begin_update((words, batch))
            backprop(component.loss(outputs, targets))
        gradients = [p.grad for p in component.network.parameters() if p.grad is not None]
        assert gradients and all(gradient.is_meta for gradient in gradients)
