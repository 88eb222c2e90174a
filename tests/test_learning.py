"""What the components learn from, and what they leave alone."""

import logging

import numpy
import pytest
import spacy
from helpers import SAMPLE, TEXTS, assert_same, initialized, learn, sample, small_config
from spacy.training import Example
from spacy.util import load_config_from_str, load_model_from_config

from spacy_causal.candidates import choose_pairs, collect_events, window_pairs
from spacy_causal.pair_targets import allowed_classes
from spacy_events import InputError
from spacy_events.adapter import shim_of
from spacy_events.config import PRESETS, read_preset
from spacy_events.corpus.examples import make_examples
from spacy_events.corpus.records import document_labels
from spacy_events.cutoffs import Fit, fit_cutoffs
from spacy_events.evaluation import score_pipeline
from spacy_events.languages import blank
from spacy_events.progress import Progress
from spacy_events.tokens import Words
from spacy_events.training import run

FEW = [record for record in sample("train") if record["links"]][:12]


def event(text, word, **more):
    return {"id": word, "start": text.index(word), "end": text.index(word) + len(word), **more}


def test_document_labels_alone_teach_which_sentence_holds_the_event(pretrained):
    records = [{"text": r["text"], "labels": document_labels(r)} for r in sample("train")]
    nlp, examples = initialized(small_config("fast", pretrained, records), records)
    assert nlp.pipe_names == ["sentence_splitter", "theed"]
    learn(nlp, examples, 40)
    assert score_pipeline(nlp, sample("train"))[0]["types_f"] > 0.7


def test_theed_never_reads_the_triggers(pretrained):
    moved = [{**r, "events": [{**e, "start": 0, "end": 1} for e in r["events"]]} for r in FEW]
    docs = []
    for records in FEW, moved:
        config = small_config("fast", pretrained, records, components=["theed"])
        nlp, examples = initialized(config, records)
        learn(nlp, examples, 3)
        docs.append(nlp(TEXTS[0]))
    assert_same(docs[:1], docs[1:], tolerance=0)


def test_what_is_not_annotated_gives_no_loss(pretrained):
    nlp, _ = initialized(small_config("fast", pretrained, FEW), FEW)
    text = "The storm caused a flood."

    def losses(**record):
        return learn(nlp, list(make_examples([{"text": text, **record}], nlp)), 1)

    events = [event(text, "storm"), event(text, "flood")]
    assert not any(losses().values())
    assert not any(losses(labels=[], label_set=["Unheard of"]).values())
    assert [bool(loss) for loss in losses(labels=[]).values()] == [True, False, False]
    assert [bool(loss) for loss in losses(events=events).values()] == [False, True, False]
    given = losses(events=events, links=[], events_cover=[])
    assert [bool(loss) for loss in given.values()] == [False, False, True]


def test_a_predicted_event_is_no_link_inside_the_cover_and_unjudged_outside():
    text = "Rain caused the big flood and talk. Later came mud."
    record = {
        "text": text,
        "events": [event(text, "Rain"), event(text, "big flood")],
        "links": [{"cause": "big flood", "effect": "Rain"}],
        "events_cover": [[0, 35]],
    }
    spans = [event(text, word) for word in ("Rain", "big flood", "flood", "talk", "mud")]
    events = collect_events(
        Words([blank("en")(text)]), [[(s["start"], s["end"], "") for s in spans]]
    )
    allowed = allowed_classes(events, choose_pairs(window_pairs(), events), [record])
    assert allowed[:4].astype(int).tolist() == [[0, 0, 1], [1, 1, 1], [1, 0, 0], [1, 1, 1]]


def test_causal_trains_on_the_finders_events_as_well_as_the_gold_ones(pretrained):
    nlp, examples = initialized(small_config("fast", pretrained, FEW), FEW)
    doc = examples[0].predicted = nlp.get_pipe("sentence_splitter")(examples[0].predicted)
    doc.spans["events"] = [doc[i : i + 1] for i in range(9)]
    batches = [nlp.get_pipe("causal").training_batch(Words([doc]), examples[:1]) for _ in range(20)]
    assert {len(batch.starts) for batch, _ in batches} == {9, len(FEW[0]["events"])}


def test_overlapping_clauses_with_no_types_or_arguments_are_learned(pretrained):
    records = []
    for a, b, c in (
        ("rain fell", "the river rose", "we fled"),
        ("gas leaked", "it blew up", "he died"),
    ):
        text = f"{c} as {b} because {a}."
        whole = f"{b} because {a}"
        links = [{"cause": a, "effect": b}, {"cause": whole, "effect": c}]
        records.append(
            {"text": text, "events": [event(text, k) for k in (a, b, c, whole)], "links": links}
        )
    nlp, examples = initialized(small_config("fast", pretrained, records), records)
    learn(nlp, examples, 60)
    scores = score_pipeline(nlp, records)[0]
    assert (scores["events_f"], scores["links_f"]) == (1, 1)


def test_chinese_triggers_and_arguments_are_learned(pretrained):
    text = "发生了地震，导致三人死亡。"
    victims = {"role": "subject", "start": 8, "end": 10}
    events = [
        event(text, "地震", label="灾害", arguments=[]),
        event(text, "死亡", label="伤亡", arguments=[victims]),
    ]
    records = [{"text": text, "events": events, "links": [{"cause": "地震", "effect": "死亡"}]}]
    nlp, examples = initialized(small_config("fast", pretrained, records, lang="zh"), records)
    learn(nlp, examples, 60)
    [link] = nlp(text)._.causal_links
    assert (link.cause.text, link.effect.text, link.effect.label_) == ("地震", "死亡", "伤亡")
    assert [(role, span.text) for role, span in link.effect._.event_arguments] == [
        ("subject", "三人")
    ]


@pytest.mark.parametrize("architecture", ["MCNN", "CNN", "SiameseBiLSTM"])
def test_each_baseline_is_chosen_in_the_config_and_learns_direction(architecture, pretrained):
    config = small_config("paper", pretrained, FEW, components=["causal"])
    block = config["components"]["causal"]
    encoder = block["model"]["tok2vec"]
    block["model"] = {"@architectures": f"spacy_causal.{architecture}.v1", "tok2vec": encoder}
    nlp, examples = initialized(config, FEW)
    learn(nlp, examples, 30)
    assert score_pipeline(nlp, FEW, gold_events=True)[0]["links_f"] > 0.85


def test_a_transformer_for_causal_alone_skips_sentences_with_no_event(pretrained):
    config = small_config("accurate", pretrained, FEW, components=["causal"])
    nlp, _ = initialized(config, FEW)
    text = "We had some tea. Rain made it flood. We left the town."
    record = {"text": text, "events": [event(text, "Rain"), event(text, "flood")], "links": []}
    [example] = make_examples([record], nlp, gold_events=True)
    assert learn(nlp, [example], 1)["causal"] > 0
    read = nlp(example.predicted)._.trf_data.align.lengths > 0
    assert read.nonzero()[0].tolist() == [0, 5, 6, 7, 8, 9, 14]


SHARED = {
    "spacy's": {
        "@architectures": "spacy.HashEmbedCNN.v2",
        **{"width": 32, "depth": 1, "embed_size": 500, "window_size": 1, "maxout_pieces": 2},
        **{"subword_features": False, "pretrained_vectors": None},
    },
    "ours": {"@architectures": "spacy_events.PieceCNN.v1", "width": 32},
}


@pytest.mark.parametrize("kind", SHARED)
def test_a_shared_encoder_learns_even_when_its_last_listener_has_no_pairs(kind, pretrained):
    config = small_config("fast", pretrained, FEW)
    encoder = {**SHARED[kind], **({"pretrained": str(pretrained)} if kind == "ours" else {})}
    config["components"]["tok2vec"] = {"factory": "tok2vec", "model": encoder}
    config["nlp"]["pipeline"].insert(1, "tok2vec")
    for name in "theed", "event_finder", "causal":
        listener = {"@architectures": "spacy.Tok2VecListener.v1", "width": 32}
        config["components"][name]["model"]["tok2vec"] = listener
    nlp, _ = initialized(config, FEW)
    before = nlp(TEXTS[0]).tensor
    learn(nlp, list(make_examples([{"text": "A  fire.", "labels": ["Fire"]}], nlp)), 2)
    assert numpy.abs(nlp(TEXTS[0]).tensor - before).max() > 1e-3
    assert_same(map(nlp, TEXTS[:1]), nlp.pipe(TEXTS[:1]))


def test_a_transformer_reads_each_training_batch_once_and_afresh_after_the_update(pretrained):
    config = small_config("accurate", pretrained, FEW)
    nlp, examples = initialized(config, FEW)
    passes = []
    transformer = nlp.get_pipe("transformer").model.transformer
    transformer.register_forward_hook(lambda module, *_: passes.append(module.training))
    nlp.update(examples[:2], annotates=config["training"]["annotating_components"])
    assert passes == [True]
    list(nlp.pipe(example.text for example in examples[:2]))
    assert passes == [True, False]


def test_plain_examples_with_cats_train_a_default_component(pretrained):
    nlp = blank("en")
    nlp.add_pipe("theed", config={"model": {"tok2vec": {"pretrained": str(pretrained)}}})
    examples = [
        Example.from_dict(nlp.make_doc(text), {"cats": {"Fire": score}})
        for text, score in [("A fire began.", 1.0), ("A man began.", 0.0)]
    ]
    nlp.initialize(lambda: examples)
    learn(nlp, examples, 20)
    assert nlp("A fire began.").cats["Fire"] > 0.5 > nlp("A man began.").cats["Fire"]


def test_training_dropout_and_averaging_reach_torch(pretrained):
    nlp, examples = initialized(small_config("fast", pretrained, FEW, components=["theed"]), FEW)
    optimizer = nlp.create_optimizer()
    optimizer.learn_rate = 0.01

    def losses(drop, sgd):
        settings = {"drop": drop, "sgd": sgd, "annotates": ["sentence_splitter"]}
        return {nlp.update(examples, **settings)["theed"] for _ in range(4)}

    assert (len(losses(0.0, False)), len(losses(0.5, False))) == (1, 4)
    losses(0.0, optimizer)
    latest = nlp(TEXTS[0]).cats
    with nlp.use_params(optimizer.averages):
        assert nlp(TEXTS[0]).cats != latest
    assert nlp(TEXTS[0]).cats == latest


def test_scoring_never_moves_a_cut_off(pretrained):
    nlp, examples = initialized(small_config("fast", pretrained, FEW), FEW)
    learn(nlp, examples, 2)
    before = nlp(TEXTS[0])
    scores = nlp.evaluate(examples)
    assert scores["types_best_f"] >= scores["types_f"]
    assert_same([before], [nlp(TEXTS[0])], tolerance=0)


def test_each_group_gets_the_cut_off_in_its_own_gap():
    logits = numpy.array([-6.0, -5.0, -2.0, -1.0, 1.0, 2.0, 5.0, 6.0])
    correct = numpy.array([0, 0, 1, 1, 0, 0, 1, 1], dtype=bool)
    fit = fit_cutoffs(logits, correct, n_gold=5, groups=numpy.arange(8) // 4)
    assert -5 < fit.cutoffs[0] < -2 and 2 < fit.cutoffs[1] < 5
    assert (fit.p, fit.r) == (1, 0.8)


def test_a_component_keeps_its_best_weights_and_finishes_when_it_stops_gaining(fast):
    model, progress = spacy.load(fast.path).get_pipe("theed").model, Progress()
    bias = shim_of(model).module.any_event.bias
    for step, f in enumerate([0.5, 0.7, 0.6, 0.65]):
        assert not progress.finished
        bias.data.fill_(step)
        progress.latest = Fit([step, 0], f, f, f)
        best = progress.review(model, patience=2)
    progress.roll_back(model)
    assert progress.finished and best.cutoffs[0] == shim_of(model).module.any_event.bias.item() == 1


def test_a_frozen_component_is_saved_as_it_was(fast, pretrained, tmp_path):
    records = [{"text": r["text"], "labels": document_labels(r)} for r in FEW]
    steps = {"training.max_steps": 4, "training.eval_frequency": 2}
    nlp = run(small_config("fast", pretrained, records, steps, base=fast.path), tmp_path)
    assert nlp.pipe_names == fast.pipe_names
    assert_same([nlp(TEXTS[0], disable=["theed"])], [fast(TEXTS[0], disable=["theed"])])


def test_data_with_nothing_to_learn_fails_at_the_start(pretrained):
    with pytest.raises(InputError, match="'theed' has nothing to learn"):
        initialized(small_config("fast", pretrained), [{"text": "No labels."}])


def test_training_reports_bare_types_and_links_outside_the_window(pretrained, caplog):
    text = "It broke. We waited. It flooded and sank."
    events = [event(text, word, label="Qzx") for word in ("broke", "flooded", "sank")]
    links = [{"cause": "broke", "effect": "flooded"}, {"cause": "flooded", "effect": "sank"}]
    records = [{"text": text, "events": events, "links": links}]
    narrow = {"components.causal.candidates.max_sentences": 1}
    with caplog.at_level(logging.WARNING):
        initialized(small_config("fast", pretrained, records, narrow), records)
    assert "use their names: Qzx" in caplog.text
    assert "1 of 2 gold links (50.0%) are outside" in caplog.text


@pytest.mark.parametrize(("joint", "tuned"), [(", so", True), (". Then", False)])
def test_word_pieces_are_tuned_unless_most_links_cross_sentences(joint, tuned, pretrained):
    text = f"Rain fell{joint} the river rose."
    events = [event(text, "fell"), event(text, "rose")]
    records = [{"text": text, "events": events, "links": [{"cause": "fell", "effect": "rose"}]}]
    nlp, examples = initialized(small_config("fast", pretrained, records), records)
    embed = shim_of(nlp.get_pipe("causal").model.layers[0]).module.embed
    before = embed.folded().clone()
    learn(nlp, examples, 40)
    assert embed.folded().equal(before) != tuned
    assert [(link.cause.text, link.effect.text) for link in nlp(text)._.causal_links] == [
        ("fell", "rose")
    ]


@pytest.mark.parametrize("preset", PRESETS)
def test_each_preset_is_a_valid_config_as_it_is(preset):
    if preset == "paper":
        pytest.importorskip("en_core_web_md")
    paths = {f"paths.{split}": str(SAMPLE / f"{split}.jsonl") for split in ("train", "dev")}
    config = load_config_from_str(read_preset(preset).to_str(interpolate=False), paths)
    assert load_model_from_config(config, auto_fill=True).pipe_names[-1] == "causal"
