"""What holds for a trained pipeline of any preset."""

import multiprocessing
import pickle
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest
import spacy
import srsly
import torch
from helpers import ROOT, TEXTS, assert_same, findings, sample
from spacy.tokens import Doc
from spacy.util import registry
from thinc.api import Model

from spacy_events import ENGLISH, InputError, evaluate
from spacy_events.corpus.examples import make_examples
from spacy_events.evaluation import score_pipeline
from spacy_events.languages import blank


@pytest.fixture
def tolerance(nlp):
    return 0.02 if "transformer" in nlp.pipe_names else 1e-4


def test_every_component_learns_the_sample(nlp):
    scores = score_pipeline(nlp, sample("train"))[0]
    assert scores["types_f"] > 0.8
    assert scores["events_f"] > 0.7
    assert scores["typed_events_f"] > 0.6
    assert scores["links_f"] > 0.4


def test_the_saved_cut_off_gives_the_dev_score_that_training_reported(nlp):
    scores = evaluate(nlp, [ROOT / "corpus/sample/dev.jsonl"])[0]
    for key in "types_f", "events_f":
        assert scores[key] == pytest.approx(nlp.meta["performance"][key])
    assert any(nlp.get_pipe(name).cfg["cutoffs"][0] for name in ("theed", "event_finder"))


def test_scores_are_the_same_alone_in_batches_and_from_threads(nlp, tolerance):
    alone = [nlp(text) for text in TEXTS]
    assert_same(alone, nlp.pipe(TEXTS), tolerance)
    assert_same(alone[::-1], list(nlp.pipe(["", *TEXTS[::-1], " "], batch_size=3))[1:-1], tolerance)
    with ThreadPoolExecutor(4) as pool:
        assert_same(alone * 12, pool.map(nlp, TEXTS * 12), tolerance)


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_scores_are_the_same_in_two_processes(fast, method, monkeypatch):
    if method not in multiprocessing.get_all_start_methods():
        pytest.skip(f"no {method} here")
    monkeypatch.setattr("spacy.language.mp", multiprocessing.get_context(method))
    torch.set_num_threads(2)
    try:
        alone = list(fast.pipe(TEXTS * 40))[: len(TEXTS)]
        assert_same(alone, list(fast.pipe(TEXTS, n_process=2, batch_size=2)))
    finally:
        torch.set_num_threads(1)


def test_saving_and_loading_changes_no_score_and_unpickles_nothing(nlp, tmp_path, monkeypatch):
    nlp.to_disk(tmp_path)
    for module, name in (pickle, "load"), (pickle, "loads"), (torch, "load"):
        monkeypatch.setattr(module, name, None)
    assert_same(nlp.pipe(TEXTS), spacy.load(tmp_path).pipe(TEXTS))


def test_running_twice_adds_nothing(nlp):
    once = nlp(TEXTS[0])
    twice = nlp(nlp(TEXTS[0]))
    assert_same([once], [twice])
    assert once.user_data.keys() == twice.user_data.keys()


@pytest.mark.parametrize(
    "text",
    [
        "",
        " ",
        "\n\n\t",
        "🔥🌊 👩‍🚒",
        "a\x00b\x1b[0m \u200b\ufeff fire",
        "火灾 fire حريق пожар",
        "x" * 10_000,
    ],
    ids=lambda text: ascii(text[:8]),
)
def test_odd_texts_get_valid_annotations(nlp, text):
    for doc in nlp(text), next(nlp.pipe([text, TEXTS[0]])):
        assert len(doc.cats) == 8
        assert all(0 <= score <= (1 if text.strip() else 0) for score in doc.cats.values())
        assert all(event.text.strip() for event in doc.spans["events"])
        assert isinstance(doc._.causal_links, tuple)


def test_no_word_of_a_long_sentence_is_dropped(nlp):
    doc = nlp("the council met and " * 150 + "then a crash involving three lorries killed a man.")
    [sentence] = doc.sents
    weights = nlp.get_pipe("theed").explain(sentence)["Flood"].words
    assert len(weights) == len(doc)
    assert "crash" in [event.text for event in doc.spans["events"]]


def test_white_space_around_a_text_changes_nothing(nlp, tolerance):
    assert findings(nlp(f"\n {TEXTS[1]}\n\n"))[1] == pytest.approx(
        findings(nlp(TEXTS[1]))[1], abs=tolerance
    )


def test_a_million_characters_with_no_full_stop_work_and_more_are_refused(fast):
    text = ("the storm caused a flood " + "overwhelmingly unremarkable " * 8) * 4100
    assert len(fast(text[:1_000_000]).spans["events"]) > 4000
    with pytest.raises(ValueError, match="exceeds maximum"):
        fast(text)


def test_a_long_text_in_blocks_gets_the_same_scores(fast, monkeypatch):
    text = " ".join(TEXTS)
    whole = fast(text)
    monkeypatch.setattr("spacy_events.layers._BLOCK", 5)
    assert_same([whole], [fast(text)])


def test_line_wrapping_and_extra_spaces_change_no_score(fast):
    clean, messy = (
        fast(TEXTS[0]),
        fast("  " + TEXTS[0].replace(" a ", "  a\r\n").replace(". ", ".\n")),
    )
    assert findings(messy)[1] == pytest.approx(findings(clean)[1], abs=1e-4)


def test_doc_cats_is_the_highest_of_the_sentences_and_links_go_one_way(nlp):
    for doc in nlp.pipe(record["text"] for record in sample("dev")):
        types = [found for sent in doc.sents for found in sent._.event_types]
        assert {t.label for t in types} == {k for k, score in doc.cats.items() if score >= 0.5}
        assert all(t.score <= doc.cats[t.label] for t in types)
        pairs = [frozenset((k.cause.start, k.effect.start)) for k in doc._.causal_links]
        assert len(set(pairs)) == len(pairs) and all(len(pair) == 2 for pair in pairs)


def test_explain_takes_a_score_apart(nlp):
    doc = nlp(TEXTS[0])
    sentence = next(doc.sents)
    explanations = nlp.get_pipe("theed").explain(sentence)
    assert sentence._.event_types
    for found in sentence._.event_types:
        why = explanations[found.label]
        assert why.score == pytest.approx(found.score, abs=1e-4)
        assert sum(weight for _, weight in why.words) == pytest.approx(1, abs=1e-4)
        assert max(why.words, key=lambda pair: pair[1])[0] == found.evidence[0]
        assert why.levels.keys() == {"word", "context"}
        concepts = nlp.get_pipe("theed").concepts[found.label]
        assert why.concepts["subordinate"].keys() == concepts.subordinate.keys()


def test_settings_can_be_overridden_on_loading(fast):
    settings = {"theed": {"threshold": 1e-9}, "causal": {"threshold": 1.0}}
    doc = spacy.load(fast.path, config={"components": settings})(TEXTS[0])
    assert len(next(doc.sents)._.event_types) > len(next(fast(TEXTS[0]).sents)._.event_types)
    assert doc._.causal_links == () != fast(TEXTS[0])._.causal_links


def test_theeds_evidence_or_a_span_ruler_can_supply_the_events():
    config = {"components.theed.spans_key": "events"}
    by_evidence = spacy.load(ENGLISH, exclude=["event_finder"], config=config)
    by_rules = spacy.load(ENGLISH, exclude=["event_finder"])
    ruler = by_rules.add_pipe("span_ruler", before="causal", config={"spans_key": "events"})
    ruler.add_patterns([{"label": "X", "pattern": word} for word in ("fell", "injuring")])
    for nlp in by_evidence, by_rules:
        [link] = nlp("A crane fell, injuring a driver.")._.causal_links
        assert (link.cause.text, link.effect.text) == ("fell", "injuring")


def test_components_work_sourced_renamed_twice_and_beside_a_textcat(fast):
    source = spacy.load(fast.path)
    nlp = blank("en")
    textcat = nlp.add_pipe("textcat_multilabel")
    textcat.add_label("Other")
    nlp.initialize()
    for name in "theed", "event_finder", "causal":
        nlp.add_pipe(name, name=f"my_{name}", source=source)
    nlp.add_pipe("theed", name="again", source=spacy.load(fast.path))
    doc = nlp(TEXTS[0])
    assert 0 <= doc.cats.pop("Other") <= 1
    assert_same([doc], [fast(TEXTS[0])])


def test_two_theeds_with_different_types_both_show_in_a_sentence(fast):
    nlp = spacy.load(fast.path)
    second = nlp.add_pipe("theed", name="second", source=spacy.load(fast.path))
    second.cfg["labels"] = [label.upper() for label in second.labels]
    labels = {found.label for found in next(nlp(TEXTS[0]).sents)._.event_types}
    assert {"Storm", "STORM"} <= labels


def test_components_work_inside_spacys_english_pipeline(fast):
    nlp = pytest.importorskip("en_core_web_sm").load()
    for name in "theed", "event_finder", "causal":
        nlp.add_pipe(name, source=spacy.load(fast.path))
    assert_same([nlp(TEXTS[0])], [fast(TEXTS[0])])


def test_a_listener_without_its_encoder_is_an_error(trained):
    nlp = blank("en")
    nlp.add_pipe("theed", source=spacy.load(trained("accurate").path))
    with pytest.raises(ValueError, match="encoder that has not run"):
        nlp(TEXTS[0])


def test_a_missing_piece_is_named_with_its_cure(fast):
    with pytest.raises(InputError, match="sentence_splitter"):
        fast(TEXTS[0], disable=["sentence_splitter"])
    with pytest.raises(InputError, match="event_finder"):
        fast(TEXTS[0], disable=["event_finder"])
    untrained = blank("en")
    for name in "theed", "event_finder", "causal":
        doc = untrained(TEXTS[0])
        doc.spans["events"] = [doc[1:2], doc[4:5]]
        with pytest.raises(ValueError, match="no weights yet"):
            untrained.create_pipe(name)(doc)


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: data[: len(data) // 2],
        lambda data: b"",
        lambda data: data[:-3000] + bytes([data[-3000] ^ 1]) + data[-2999:],
    ],
    ids=["truncated", "empty", "one bit"],
)
@pytest.mark.parametrize(("preset", "name"), [("fast", "causal"), ("accurate", "transformer")])
def test_a_damaged_model_file_is_a_clear_error(trained, preset, name, tmp_path, damage):
    folder = shutil.copytree(trained(preset).path, tmp_path / "model")
    path = folder / name / "model"
    path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(InputError, match=f"{name}.*damaged"):
        spacy.load(folder)


def test_a_transformer_saved_with_no_checksum_still_gives_its_scores(trained, tmp_path):
    nlp = trained("accurate")
    path = shutil.copytree(nlp.path, tmp_path / "model") / "transformer" / "model"
    path.write_bytes(Model.to_bytes(nlp.get_pipe("transformer").model))
    assert_same(spacy.load(tmp_path / "model").pipe(TEXTS), nlp.pipe(TEXTS))


def test_a_loaded_pipeline_can_go_on_training(nlp):
    loaded = spacy.load(nlp.path)
    optimizer, before = loaded.resume_training(), loaded(TEXTS[0]).cats
    examples = list(make_examples(sample("train")[:4], loaded))
    for _ in range(3):
        loaded.update(examples, sgd=optimizer, annotates=["sentence_splitter"])
        optimizer.step_schedules()
    assert loaded(TEXTS[0]).cats != before


def test_weights_of_a_later_format_ask_for_an_upgrade(fast, monkeypatch):
    monkeypatch.setattr("spacy_events.weights.FORMAT_VERSION", 0)
    with pytest.raises(InputError, match="format version 1.*Upgrade"):
        spacy.load(fast.path)


@pytest.mark.parametrize("name", ["fast", "twins", "paper"])
def test_a_pipeline_saved_in_format_1_still_gives_its_scores(name):
    folder = ROOT / "tests" / "saved" / f"{name}-1"
    nlp = spacy.load(folder)
    for text, (found, scores) in srsly.read_json(folder / "expected.json").items():
        now = findings(nlp(text))
        assert srsly.json_loads(srsly.json_dumps(now[0])) == found
        assert now[1] == pytest.approx(scores, abs=1e-4)


def test_every_registered_function_is_an_entry_point():
    from importlib.metadata import distribution

    points = distribution("spacy-events").entry_points
    for point in points:
        point.load()
    registered = {
        name
        for kind in ("architectures", "callbacks", "losses", "misc", "readers", "scorers")
        for name in getattr(registry, kind).get_all()
        if name.startswith(("spacy_events.", "spacy_theed.", "spacy_causal."))
    }
    assert registered == {point.name for point in points if "." in point.name}


def test_the_transformers_windows_leave_no_token_without_word_pieces(trained):
    nlp = trained("accurate")
    url = "https://example.org/" + "a1/" * 20
    for words in list("地震火灾" * 400), [url] * 60:
        doc = nlp(Doc(nlp.vocab, words=words))
        assert doc._.trf_data.align.lengths.min() > 0
