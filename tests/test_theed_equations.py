"""THEED's networks against slow, plain readings of their equations."""

import math

import pytest
import torch

from spacy_events.adapter import to_tensors
from spacy_theed.concepts import TypeConcepts, confidences
from spacy_theed.losses import biased_cross_entropy, biased_squared_loss
from spacy_theed.modules import DIRECTIONS, Sentences
from spacy_theed.paper_network import PaperTheed
from spacy_theed.pooled_network import PooledTheed
from spacy_theed.sources import tabulate

WIDTH = 6
LENGTHS = [5, 1, 9, 2]
CONCEPTS = confidences(
    {
        "Fire": TypeConcepts({"bad event": 3, "burning": 1}, {"big house fire": 2}),
        "Flood": TypeConcepts({"bad event": 1}, {"flash flood": 5, "deluge": 1, "spate": 2}),
        "Odd": TypeConcepts({}, {}),
    },
    "paper",
)
WORDS, BUFFERS = tabulate(CONCEPTS, str.split)


def build(network, **settings):
    torch.manual_seed(0)
    sizes = {"words": len(WORDS), "types": 3, "concepts": 3}
    sizes["phrases"], sizes["longest"] = BUFFERS["phrases"].shape
    module = network(input_width=WIDTH, sizes=sizes, **settings)
    vectors = torch.randn(len(WORDS), WIDTH)
    module.concepts.load_state_dict({**BUFFERS, "word_vectors": vectors}, strict=False)
    for parameter in module.parameters():
        parameter.data.normal_(std=0.5)
    return module.eval().requires_grad_(False)


def run(module, explain=False):
    sentences = [torch.randn(length, WIDTH) for length in LENGTHS]
    lengths = torch.tensor(LENGTHS)
    edges = torch.cat([torch.zeros(1).long(), lengths.cumsum(0)])
    batch = Sentences(torch.repeat_interleave(lengths).numpy(), edges.numpy(), explain)
    batch = to_tensors(batch, torch.device("cpu"))
    return sentences, module(torch.cat(sentences), batch)


def phrase_vector(module, phrase):
    words = module.concepts.word_vectors[[WORDS.index(word) for word in phrase.split()]]
    pool = module.concepts.pool
    if pool.pooling != "attention":
        return words.amax(0) if pool.pooling == "max" else words.mean(0)
    weights = torch.stack([pool.query @ word / math.sqrt(WIDTH) for word in words]).softmax(0)
    return sum(weight * word for weight, word in zip(weights, words, strict=True))


def paper_score(module, words, k, label, directions):
    lstm = module.instance.lstm
    ahead = lstm.forwards(words[None])[0][0]
    behind = lstm.backwards(words.flip(0)[None])[0][0].flip(0)
    states, context = torch.cat([ahead, behind], 1), torch.cat([ahead[-1], behind[0]])  # Eq. 2-4
    ranked = sorted(states, key=lambda state: -float(state @ context))  # Eq. 5
    chosen, t = ranked[: module.instance.top_k], module.types[k]  # Eq. 6
    alpha = torch.stack([state @ t for state in chosen]).softmax(0)  # Eq. 13
    levels = sum(a * state for a, state in zip(alpha, chosen, strict=True)), context * t  # 12, 14
    total = 0.0
    for level, share in zip(levels, (module.word_level, 1 - module.word_level), strict=True):
        for direction in directions:
            for phrase, confidence in getattr(CONCEPTS[label], direction).items():
                concept = module.norm(phrase_vector(module, phrase))  # Eq. 9-11
                match = (level @ module.bilinear.weight @ concept).sigmoid()  # Eq. 15
                total += share * confidence * match / len(directions)  # Eq. 16, 17
    return float(total)


@pytest.mark.parametrize(
    ("pooling", "word_level", "directions"),
    [
        ("attention", 0.3, DIRECTIONS),
        ("max", 1.0, ["superordinate"]),
        ("mean", 0.0, ["subordinate"]),
    ],
)
def test_the_paper_network_follows_its_equations_in_a_padded_batch(pooling, word_level, directions):
    module = build(
        PaperTheed, width=8, top_k=3, word_level=word_level, pooling=pooling, directions=directions
    )
    sentences, outputs = run(module, explain=True)
    expected = [
        [paper_score(module, words, k, label, directions) for k, label in enumerate(CONCEPTS)]
        for words in sentences
    ]
    scores = outputs.logits.sigmoid()
    torch.testing.assert_close(scores, torch.tensor(expected), atol=1e-5, rtol=0)
    torch.testing.assert_close(outputs.parts.concepts.sum((2, 3)), scores, atol=1e-5, rtol=0)
    chosen = [int((w[:, 0] > 0).sum()) for w in outputs.parts.word_weights.split(LENGTHS)]
    assert chosen == [3, 1, 3, 2]


def test_the_pooled_network_adds_up_each_words_odds():
    module = build(
        PooledTheed, word_level=0.8, concept_scale=3.0, pooling="mean", directions=DIRECTIONS
    )
    sentences, outputs = run(module)
    weights = []
    for k, found in enumerate(CONCEPTS.values()):
        vector = torch.zeros(WIDTH)
        for direction in DIRECTIONS:
            for phrase, confidence in getattr(found, direction).items():
                centred = phrase_vector(module, phrase) - module.concepts.word_vectors.mean(0)
                vector += confidence * centred / centred.norm()
        vector *= 3.0 / math.sqrt(WIDTH) / vector.norm()
        weights.append(vector + module.types.weight[k] + module.any_event.weight[0])
    for words, logits in zip(sentences, outputs.logits, strict=True):
        mean = words.mean(0)
        odds = torch.zeros(3)
        for word in words * 2 * module.emphasis(mean).sigmoid():
            scores = torch.stack(weights) @ word + module.types.bias + module.any_event.bias
            shares = torch.cat([scores, torch.zeros(1)]).double().softmax(0)[:3]
            odds += (shares / (1 - shares)).float()
        expected = odds.log() + 0.2 / 0.8 * module.context(mean)
        torch.testing.assert_close(logits, expected, atol=1e-3, rtol=0)


def test_concept_vectors_are_computed_once_until_the_weights_change():
    module = build(
        PooledTheed, word_level=0.8, concept_scale=3.0, pooling="attention", directions=DIRECTIONS
    )
    calls = []
    module.concepts.register_forward_hook(lambda *_: calls.append(1))
    run(module), run(module)
    assert len(calls) == 1
    run(module.eval())
    assert len(calls) == 2


def test_the_biased_losses_weigh_positive_pairs():
    logits, labels = torch.tensor([0.25, 0.25]).logit(), torch.tensor([1.0, 0.0])
    assert biased_squared_loss(1.0)(logits, labels).tolist() == pytest.approx(
        [2 * 0.75**2, 0.25**2]
    )
    expected = [-3 * math.log(0.25), -math.log(0.75)]
    assert biased_cross_entropy(2.0)(logits, labels).tolist() == pytest.approx(expected)
