"""The causal networks against slow, plain readings of their equations."""

from functools import partial
from itertools import combinations

import numpy
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from spacy_causal import columns
from spacy_causal.candidates import choose_pairs, collect_events, window_pairs
from spacy_causal.crowding import crowding
from spacy_causal.finder_network import SpanScorer
from spacy_causal.pair_network import PairScorer, TwinRivals, WordsBetween
from spacy_causal.pair_targets import allowed_classes, twin_targets
from spacy_causal.pairs import find_phrases, make_batch
from spacy_causal.representations import GatedAttention, RoleTensor, interactive_attention
from spacy_causal.salience import Salience
from spacy_causal.spans import choose_triggers
from spacy_events import record_to_doc
from spacy_events.adapter import to_tensors
from spacy_events.languages import blank
from spacy_events.tokens import Words

NLP = blank("en")
WIDTH = 6
ALL = ["tensor", "interactive", "gated"]
close = partial(torch.testing.assert_close, atol=1e-5, rtol=0)


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)
    with torch.no_grad():
        yield


def padded(rows):
    """Padding that would show if it were read."""
    values = torch.nn.utils.rnn.pad_sequence(rows, batch_first=True, padding_value=50.0)
    return values, values[..., 0] != 50.0


def doc_with_events(text, *triggers, subject=None):
    events = [{"start": (at := text.index(word)), "end": at + len(word)} for word in triggers]
    if subject:
        at = text.index(subject)
        events[0]["arguments"] = [{"role": "subject", "start": at, "end": at + len(subject)}]
    return NLP(record_to_doc({"text": text, "events": events}, NLP))


DOCS = [
    doc_with_events(
        "The old dam broke, so we fled. All wept.", "broke", "fled", "wept", subject="old dam"
    ),
    doc_with_events("Nothing."),
    doc_with_events("Rain fell and fell, and the river rose fast.", "Rain", "Rain fell", "rose"),
]


def batch_of(docs):
    words = Words(docs)
    mentions = [[(s.start_char, s.end_char, "") for s in doc.spans["events"]] for doc in docs]
    events = collect_events(words, mentions)
    batch = make_batch(events, choose_pairs(window_pairs(), events), find_phrases(events, docs))
    return to_tensors(batch, torch.device("cpu"))


def test_an_events_text_is_its_trigger_and_arguments_with_the_words_between():
    batch = batch_of(DOCS[:1])
    assert [DOCS[0][start:end].text for start, end in batch.texts.tolist()] == [
        "old dam broke",
        "fled",
        "wept",
    ]


def test_the_role_tensor_is_a_bilinear_form_with_a_learned_vector_for_a_missing_role():
    module, words = RoleTensor(width=WIDTH, rank=3), torch.randn(len(DOCS[0]), WIDTH)
    module.missing.normal_()
    tensor = torch.einsum(
        "kr,ri,rj->kij", module.mix.weight, module.left.weight, module.right.weight
    )

    def compose(a, b):
        return (
            torch.stack([a @ w1 @ b for w1 in tensor]) + module.linear(torch.cat([a, b]))
        ).tanh()

    w_subject, w_object = module.roles.weight.chunk(2, 1)
    subject, trigger = words[1:3].mean(0), words[3]
    expected = w_subject @ compose(subject, trigger) + w_object @ compose(
        module.missing[1], trigger
    )
    close(module(words, batch_of(DOCS[:1]))[0], expected)


def test_interactive_attention_averages_each_events_attention_over_the_other():
    firsts, seconds = ([torch.randn(n, WIDTH) for n in lengths] for lengths in ([3, 1], [2, 4]))
    found = interactive_attention(*padded(firsts), *padded(seconds))
    for row, one, other in zip(found, firsts, seconds, strict=True):
        alpha = torch.stack([(one @ word).softmax(0) for word in other]).mean(0)
        beta = torch.stack([(other @ word).softmax(0) for word in one]).mean(0)
        close(row, torch.cat([alpha @ one, beta @ other]))


@pytest.mark.parametrize(
    ("name", "join"),
    [("concatenate", lambda a, b: torch.cat([a, b])), ("add", torch.add), ("multiply", torch.mul)],
)
def test_gated_attention_gates_each_word_of_the_context(name, join):
    module = GatedAttention(width=WIDTH, combination=name)
    events, contexts = ([torch.randn(n, WIDTH) for n in lengths] for lengths in ([3, 1], [2, 5]))
    found = module(*padded(events), *padded(contexts))
    for row, event, context in zip(found, events, contexts, strict=True):
        gated = torch.stack([word * ((event @ word).softmax(0) @ event) for word in context])
        close(row, module.output(join(gated.mean(0), event.mean(0))))


def test_a_column_is_a_convolution_a_bigru_and_self_attention():
    module = columns.ConvolutionGruColumn(width=WIDTH)
    texts = [torch.randn(n, WIDTH) for n in (4, 1, 2)]
    for found, text in zip(module(*padded(texts))[1], texts, strict=True):
        rows = [torch.zeros(WIDTH), *text, torch.zeros(WIDTH)]
        grams = torch.stack([module.filters(torch.cat(rows[i : i + 3])) for i in range(len(text))])
        ahead = module.gru.forwards(grams.relu())[0]
        states = torch.cat([ahead, module.gru.backwards(grams.relu().flip(0))[0].flip(0)], 1)
        close(found, module.attention(states)[:, 0].softmax(0) @ states)


def test_the_words_between_two_events_give_their_mean_and_in_a_sentence_their_maximum():
    module, batch = WordsBetween(width=WIDTH), batch_of(DOCS[:1])
    words = torch.randn(len(DOCS[0]), WIDTH)
    means, peaks = module.input(words).chunk(2, 1)
    found = module(module.prepare(words, batch), batch, batch.first, batch.second)
    close(found[0], means[4:7].mean(0) + peaks[3:7].amax(0).relu())  # broke ... fled
    close(found[1], means[4:10].mean(0))  # broke ... wept


def test_an_event_takes_its_twins_strongest_pairs_in_proportion_to_their_odds():
    module, batch = TwinRivals(width=WIDTH), batch_of(DOCS[:1])
    pairs = torch.rand(3, WIDTH)  # 0 and 1, 0 and 2, 1 and 2
    nothing = torch.zeros(WIDTH)
    opened = [pairs[:2].amax(0), pairs[2], nothing]
    closed = [nothing, pairs[0], pairs[1:].amax(0)]
    own = torch.cat([torch.stack(opened), torch.stack(closed)], 1)
    a, b, c = module.twin(pairs).sigmoid()[:, 0].tolist()
    weights = torch.tensor([[1, a, b], [a, 1, c], [b, c, 1]])
    events = module.events(own) + module.shared(weights @ own / weights.sum(1, keepdim=True))
    hidden = module.pair(pairs) + events[batch.first, :WIDTH] + events[batch.second, WIDTH:]
    close(module(pairs, batch)[0], module.output(hidden.relu()))


def test_salience_reads_only_like_triggers_in_other_sentences():
    module, batch = Salience(width=6), batch_of(DOCS)
    module.output = torch.nn.Identity()
    found = module(torch.tensor([0.9, 0.5, -0.4, 0.9, 0.9, 0.9]), batch)
    squares, fourths = torch.tensor([0.25, 0.0625]).log1p().tolist()
    close(found[0], torch.tensor([1.5, squares, fourths, 0.5, 0, 0]))  # broke, like wept
    close(found[2], torch.tensor([0.75, squares, fourths, 0, 0.5, 0.5]))
    assert not found[[1, 3, 4, 5]].any()


def test_twins_stand_in_different_sentences_and_have_the_same_links():
    text = "A quake hit. The tremor brought death and ruin. Talks began. Rain fell."
    names = "quake", "tremor", "death", "ruin", "Talks", "Rain"
    events = [{"id": n, "start": (at := text.index(n)), "end": at + len(n)} for n in names]
    links = [{"cause": cause, "effect": effect} for cause in names[:2] for effect in names[2:4]]
    found = collect_events(Words([NLP(text)]), [[(e["start"], e["end"], "") for e in events]])
    pairs = choose_pairs(window_pairs(), found)
    allowed = allowed_classes(found, pairs, [{"text": text, "events": events, "links": links}])
    twins, known = twin_targets(found, pairs, allowed).T
    assert pairs[twins == 1].tolist() == [[0, 1]]
    assert pairs[known == 0].tolist() == [[4, 5]]


@settings(max_examples=25)
@given(st.lists(st.integers(2, 80), min_size=1, max_size=3), st.integers(0, 1000))
def test_crowding_counts_only_the_events_near_by_in_the_same_doc(sizes, seed):
    docs = [NLP(" ".join("a" * size)) for size in sizes]
    events = collect_events(Words(docs), [[(t.idx, t.idx + 1, "") for t in doc] for doc in docs])
    pairs = choose_pairs(window_pairs(max_events=2), events)
    chances = numpy.random.default_rng(seed).random(len(pairs))
    for first, found in zip(pairs[:, 0], crowding(events, pairs, chances), strict=True):
        near = (abs(numpy.arange(sum(sizes)) - first) <= 32) & (events.docs == events.docs[first])
        expected = chances[near[pairs[:, 0]]].sum() / near.sum() + 0.05
        assert found == pytest.approx(numpy.log(expected))


def classifier(event, pair, **more):
    return partial(columns.ColumnClassifier, event_column=event, pair_column=pair, **more)


GRU, CNN = columns.ConvolutionGruColumn, columns.ConvolutionColumn


@pytest.mark.parametrize(
    "network",
    [
        classifier(None, CNN),
        classifier(CNN, CNN),
        classifier(columns.LstmColumn, None),
        classifier(GRU, GRU),
        *(classifier(GRU, GRU, representations=ALL, combination=c) for c in ("add", "multiply")),
        classifier(GRU, GRU, representations=ALL),
        partial(PairScorer, representations=[], combination="add"),
        partial(
            PairScorer, representations=[], combination="add", second_pass=TwinRivals, salience=True
        ),
        partial(PairScorer, representations=ALL, combination="concatenate"),
    ],
)
def test_a_pairs_logits_do_not_depend_on_the_other_docs_or_the_chunks(network, monkeypatch):
    module = network(input_width=WIDTH, n_types=0, width=8).eval()
    vectors = [torch.randn(len(doc), WIDTH) for doc in DOCS]
    alone = [module(vectors[i], batch_of([DOCS[i]])).passes[-1] for i in (0, 2)]
    monkeypatch.setattr("spacy_causal.columns._PAIRS_PER_CHUNK", 2)
    monkeypatch.setattr("spacy_causal.pair_network._PAIRS_PER_CHUNK", 2)
    together = module(torch.cat(vectors), batch_of(DOCS)).passes[-1]
    assert together.shape == (6, 3)
    close(together, torch.cat(alone))


def test_a_span_is_scored_by_its_ends_and_never_crosses_a_sentence():
    module, states = SpanScorer(width=WIDTH, longest=3), torch.randn(4, WIDTH)
    scores = module(states, torch.tensor([0, 0, 0, 1]))
    first, last = module.edges(states).chunk(2, 1)
    match = first[0, 1:] @ last[2, 1:] / len(first[0, 1:]) ** 0.5
    close(scores[0, 2], first[0, 0] + last[2, 0] + match + module.lengths[2])
    assert (scores > -100).int().tolist() == [[1, 1, 1], [1, 1, 0], [1, 0, 0], [1, 0, 0]]


@settings(max_examples=40)
@given(st.integers(0, 1000))
def test_chosen_triggers_are_the_best_that_do_not_overlap(seed):
    logits = torch.randn(12, 3, generator=torch.Generator().manual_seed(seed)).numpy()
    expected, used = [], set()
    for value, start, k in sorted(
        ((v, i, k) for i, row in enumerate(logits) for k, v in enumerate(row)), reverse=True
    ):
        if value >= 0.5 and not used & set(range(start, start + k + 1)):
            expected.append((start, start + k + 1))
            used |= set(range(start, start + k + 1))
    starts, ends, _ = choose_triggers(logits, 0.5, 0.0)
    assert list(zip(starts, ends, strict=True)) == sorted(expected)


@settings(max_examples=40)
@given(
    st.lists(st.text("ab.", max_size=12), min_size=1, max_size=3),
    st.integers(0, 2),
    st.integers(1, 4),
)
def test_the_window_holds_exactly_the_pairs_within_both_bounds(texts, max_sentences, max_events):
    docs = [NLP(" ".join(text)) for text in texts]
    mentions = [[(t.idx, t.idx + 1, "") for t in doc if t.text == "a"] for doc in docs]
    events = collect_events(Words(docs), mentions)
    expected = [
        [i, j]
        for i, j in combinations(range(len(events.starts)), 2)
        if events.docs[i] == events.docs[j]
        and j - i <= max_events
        and events.sentences[j] - events.sentences[i] <= max_sentences
    ]
    assert choose_pairs(window_pairs(max_sentences, max_events), events).tolist() == expected
