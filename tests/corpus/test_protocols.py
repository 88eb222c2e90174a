import json
from collections import Counter
from importlib import resources

import pytest

from spacy_events.corpus.protocols import split_corpus
from spacy_events.corpus.records import sentence_labels
from spacy_events.errors import InputError


def listed(name):
    text = resources.files("spacy_events.corpus").joinpath(f"splits/{name}.tsv").read_text("utf-8")
    return [line.split("\t")[1] for line in text.splitlines()]


def sizes(splits):
    return {split: len(records) for split, records in splits.items()}


def test_cec_follows_its_list(save, samples, tmp_path):
    for name in listed("cec"):
        save(f"CEC/{name}", (samples / "cec.xml").read_bytes())
    assert sizes(split_corpus("cec", tmp_path)) == {"train": 229, "dev": 35, "test": 68}


def test_ace_follows_the_standard_split_and_gets_sentences(save, samples, tmp_path):
    for name in listed("ace2005"):
        for ending in ".sgm", ".apf.xml":
            save(f"data/English/{name}{ending}", (samples / f"ace{ending}").read_bytes())
    splits = split_corpus("ace2005", tmp_path)
    assert sizes(splits) == {"train": 529, "dev": 30, "test": 40}
    assert sentence_labels(splits["dev"][0]) == [
        (0, 32, ["Personnel:Start-Position"]),
        (33, 54, []),
    ]


def test_ace_may_come_already_split(save, samples, tmp_path):
    for split in "train", "dev", "test":
        save(f"{split}.oneie.json", (samples / "oneie.json").read_bytes())
    assert sizes(split_corpus("ace2005", tmp_path)) == {"train": 2, "dev": 2, "test": 2}


def test_a_maven_sentence_is_in_one_split_with_its_first_labels(save, tmp_path):
    for name in "e897055-dev", "e897055-test", "fb15b85-dev", "fb15b85-test":
        event = {"start": 0, "end": 1, "event_type": name}
        items = [{"tokens": [f"w{n}"], "events": [event]} for n in range(100)]
        save(f"{name}.json", json.dumps(items))
    splits = split_corpus("maven", tmp_path)
    assert splits.pop("few") == splits["train"][::20]
    assert all(splits.values()) and sum(sizes(splits).values()) == 100
    assert {k for rs in splits.values() for r in rs for k in r["label_set"]} == {"e897055-dev"}


@pytest.mark.parametrize("protocol", ["topics", "shuffled"])
def test_eventstoryline_folds_test_every_document_once(save, samples, tmp_path, protocol):
    marked = (samples / "eventstoryline/annotated_data/v0.9/1/1_1.xml.xml").read_bytes()
    for topic in *range(1, 21), 37, 41:
        save(f"evaluation_format/full_corpus/v0.9/event_mentions_extended/{topic}/none", "")
        for n in 1, 2:
            save(f"annotated_data/v0.9/{topic}/{topic}_{n}.xml.xml", marked)
    splits = split_corpus("eventstoryline", tmp_path)
    ids = {split: {record["id"] for record in records} for split, records in splits.items()}
    tested = Counter(name for fold in range(5) for name in ids[f"{protocol}-{fold}-test"])
    assert (len(tested), set(tested.values())) == (40, {1})
    assert ids[f"{protocol}-0-train"] == tested.keys() - ids[f"{protocol}-0-test"]
    assert {record["topic"] for record in splits["dev"]} == {37, 41}
    assert {record["topic"] for record in splits["topics-1-test"]} == {5, 6, 7, 8}
    assert split_corpus("eventstoryline", tmp_path) == splits


@pytest.mark.parametrize("name", ["cec", "maven", "eventstoryline", "cnc", "ace2005"])
def test_a_folder_without_the_corpus_is_a_message(tmp_path, name):
    with pytest.raises(InputError, match="does not exist"):
        split_corpus(name, tmp_path)
