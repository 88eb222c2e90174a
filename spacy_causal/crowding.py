"""How many links a passage seems to hold, for a cut-off that moves with it.

Between sentences, a network's scores all run high on a subject that it knows and low on one that it
doesn't, though reports on both have about as many links.
"""

import numpy

from spacy_events.tokens import Floats, Ints

from .candidates import Events

CROWDING_WEIGHTS = (0.0, 0.5, 1.0)
"""Dev chooses among these."""

_REACH = 32
_FLOOR = 0.05


def crowding(events: Events, pairs: Ints, probabilities: Floats) -> Floats:
    """[pairs]: the log of the links expected for each event near the pair's first, in its Doc."""
    docs, numbers = events.docs, numpy.arange(len(events.docs))
    totals = numpy.append(0, numpy.bincount(pairs[:, 0], probabilities, len(docs)).cumsum())
    starts = numpy.maximum(numbers - _REACH, docs.searchsorted(docs))
    ends = numpy.minimum(numbers + _REACH + 1, docs.searchsorted(docs, side="right"))
    return numpy.log((totals[ends] - totals[starts]) / (ends - starts) + _FLOOR)[pairs[:, 0]]
