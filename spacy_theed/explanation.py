"""Why a sentence got its scores: what the paper's Figures 6 and 7 show."""

from typing import NamedTuple

from spacy.tokens import Token


class Explanation(NamedTuple):
    """One type's score for one sentence, taken apart.

    The parts are in the network's own units, before the fitted cut-off: probabilities for the
    paper's network and logits for the pooled one.
    """

    label: str
    score: float
    words: tuple[tuple[Token, float], ...]
    """The weight of each word. They sum to 1."""
    levels: dict[str, float]
    """The part of the "word" level and of the "context" level."""
    concepts: dict[str, dict[str, float]]
    """The part of each "superordinate" and each "subordinate" concept."""
