"""How central each event is to its passage, from how like the other events' triggers it is.

A report returns to its main event in other words, and that event has the most links. This needs no
knowledge of the subject, so it holds on subjects that training never saw.
"""

from typing import Any

import torch
from torch import Tensor, nn

from spacy_events.layers import on_device, segment_peak, segment_sum

from .pairs import PairBatch


class Salience(nn.Module):
    """The cosines of the pairs' triggers [pairs] → [events, width]. Only other sentences count."""

    def __init__(self, *, width: int) -> None:
        super().__init__()
        self.output = nn.Linear(6, width)

    def forward(self, cosines: Tensor, batch: PairBatch) -> Tensor:
        across, in_lead = (on_device(cosines, flags) for flags in _kinds(batch.host))
        n, like = len(batch.starts), cosines.relu() * across
        powers = torch.stack([across.to(like), like, like**2, like**4], 1)
        sums = segment_sum(powers, batch.first, n) + segment_sum(powers, batch.second, n)
        features = [
            3 * sums[:, 1:2] / sums[:, :1].clamp(min=1),
            sums[:, 2:].log1p(),
            segment_peak(like[:, None], batch.first, n),
            segment_peak(torch.stack([like, like * in_lead], 1), batch.second, n),
        ]
        return self.output(torch.cat(features, 1))


def _kinds(batch: PairBatch) -> tuple[Any, Any]:
    """[pairs] each: whether a pair crosses sentences, and starts in its Doc's first with events."""
    sentences = batch.sentence_of[batch.starts]
    leads = sentences[batch.doc_edges[batch.doc_edges.searchsorted(batch.first, side="right") - 1]]
    return sentences[batch.first] != sentences[batch.second], sentences[batch.first] == leads
