"""What a training config calls on the way."""

from collections.abc import Callable

from spacy import registry
from spacy.language import Language

from .pipe import EventPipe


def apply_cutoffs(nlp: Language) -> Language:
    """Shift each component that is being trained to the cut-offs that were best when last scored."""
    for _, component in nlp.pipeline:
        if isinstance(component, EventPipe):
            nlp.meta.setdefault("performance", {}).update(component.apply_fit())
    return nlp


@registry.callbacks("spacy_events.apply_cutoffs.v1")
def create_apply_cutoffs() -> Callable[[Language], Language]:
    return apply_cutoffs
