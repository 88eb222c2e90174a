"""What a training config calls on the way."""

from collections.abc import Callable

from spacy import registry
from spacy.language import Language

from .pipe import EventPipe


def keep_best(nlp: Language) -> Language:
    """Before each save: give each component in training its best cut-offs and weights on dev."""
    training = nlp.config.interpolate()["training"]
    # `resume_training` reads this block on its own, so it must refer to no other.
    nlp.config["training"]["optimizer"] = training["optimizer"]
    patience = -(-training["patience"] // training["eval_frequency"])
    for _, component in nlp.pipeline:
        if isinstance(component, EventPipe):
            nlp.meta.setdefault("performance", {}).update(component.keep_best(patience))
    return nlp


@registry.callbacks("spacy_events.keep_best.v1")
def create_keep_best() -> Callable[[Language], Language]:
    return keep_best
