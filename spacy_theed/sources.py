"""Where a component's concepts come from, and their form as tensors."""

import logging
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

import torch
from spacy import registry

from spacy_events.corpus.records import Record
from spacy_events.errors import InputError

from .concepts import TypeConcepts, find_concepts, read_concepts
from .modules import DIRECTIONS

ConceptSource = Callable[[Sequence[str], Sequence[Record]], dict[str, TypeConcepts]]
"""Gives the concepts of each type, and may look at the training records."""

logger = logging.getLogger("spacy_events")

_LONGEST_PHRASE = 8


@registry.misc("spacy_theed.graph_concepts.v1")
def graph_concepts(
    graph: Path | None = None, file: Path | None = None, limit: int = 20
) -> ConceptSource:
    """Concepts from the user's `file`, and from an IsA graph for the types that it leaves out."""

    def source(labels: Sequence[str], _: Sequence[Record]) -> dict[str, TypeConcepts]:
        own = read_concepts(file) if file else {}
        if unknown := [label for label in own if label not in labels]:
            logger.warning("%s names types that the data lacks: %s.", file, ", ".join(unknown))
        rest = [label for label in labels if label not in own]
        found = {**(find_concepts(rest, graph=graph, limit=limit) if rest else {}), **own}
        if bare := [k for k in labels if not (found[k].superordinate or found[k].subordinate)]:
            logger.warning(
                "These types have no concepts, and use their names: %s.", ", ".join(bare)
            )
        return {label: found[label] for label in labels}

    return source


@registry.misc("spacy_theed.name_concepts.v1")
def name_concepts() -> ConceptSource:
    """No concepts, so that each type has only its name: the ablation of the paper's Table 5."""
    return lambda labels, _: {label: TypeConcepts({}, {}) for label in labels}


@registry.misc("spacy_theed.trigger_concepts.v1")
def trigger_concepts(limit: int = 4) -> ConceptSource:
    """Each type's name and commonest triggers: the paper's Table 7. This reads trigger labels."""

    def source(labels: Sequence[str], records: Sequence[Record]) -> dict[str, TypeConcepts]:
        triggers: dict[str, Counter[str]] = {label: Counter() for label in labels}
        for record in records:
            for event in record.get("events") or ():
                if event.get("label") in triggers:
                    triggers[event["label"]][record["text"][event["start"] : event["end"]]] += 1
        if not any(triggers.values()):
            raise InputError("Prototype triggers need training data with typed events.")
        return {k: TypeConcepts({}, dict(triggers[k].most_common(limit))) for k in labels}

    return source


def tabulate(
    concepts: Mapping[str, TypeConcepts], tokenize: Callable[[str], list[str]]
) -> tuple[list[str], dict[str, torch.Tensor]]:
    """The words of some weighted concepts, and the buffers of `Concepts` that index them."""
    lists = [[getattr(found, name) for name in DIRECTIONS] for found in concepts.values()]
    phrases = list(dict.fromkeys(phrase for both in lists for side in both for phrase in side))
    words: dict[str, int] = {}
    rows = [
        torch.tensor([words.setdefault(w, len(words)) for w in tokenize(p)[:_LONGEST_PHRASE]])
        for p in phrases
    ]
    number = {phrase: i for i, phrase in enumerate(phrases)}
    sides = [side for both in lists for side in both]

    def pad(rows: list[torch.Tensor], value: int = 0) -> torch.Tensor:
        return torch.nn.utils.rnn.pad_sequence(rows, batch_first=True, padding_value=value)

    members = pad([torch.tensor([number[phrase] for phrase in side]) for side in sides])
    confidences = pad([torch.tensor(list(side.values())) for side in sides])
    return list(words), {
        "phrases": pad(rows, -1),
        "members": members.unflatten(0, (-1, 2)),
        "confidences": confidences.unflatten(0, (-1, 2)),
    }
