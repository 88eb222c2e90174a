import pytest

from spacy_events.corpus.check import check

SOUND = [{"text": f"Report {n}", "labels": ["Fire"]} for n in range(10)]
TEXT = "Rain fell. Rivers rose. Roads shut."
EVENTS = [{"id": k, "start": a, "end": a + 4} for k, a in (("a", 5), ("b", 18), ("c", 30))]
LINKED = {"id": "r", "text": TEXT, "events": EVENTS, "links": [{"cause": "c", "effect": "a"}]}


def report(train=(), dev=(), max_sentences=2, max_events=2):
    return check([*SOUND, *train], dev, max_sentences=max_sentences, max_events=max_events)


def test_sound_data_gives_counts_and_no_warnings():
    found = report([LINKED], [{"text": "Another", "labels": ["Fire"]}])
    rows = [line.split() for line in found.render().splitlines()]
    assert found.warnings == []
    assert ["Fire", "10", "1"] in rows
    assert ["causal", "links", "1", "0"] in rows


@pytest.mark.parametrize(
    ("arguments", "finding"),
    [
        ({"train": [{"text": "a", "labels": ["fire "]}]}, "'Fire' and 'fire ' differ only"),
        ({"train": [{"text": "a", "labels": ["Fire, Theft"]}]}, "look like several"),
        ({"dev": [{"text": "a", "labels": ["Theft"]}]}, "'Theft' has 0"),
        ({"train": [{"text": "report  1", "labels": []}]}, "conflict (1): train record 2 "),
        ({"train": [LINKED, LINKED | {"links": []}]}, "conflict (1)"),
        ({"dev": SOUND[:2]}, "both train and dev (2)"),
        ({"train": [{"text": "a"}]}, "no annotation (1)"),
        ({"train": [{"text": TEXT, "events": [{"start": 0, "end": 2}]}]}, "tokens (1): 'Ra'"),
        ({"train": [{"text": TEXT, "events": [EVENTS[0]] * 2}]}, "several events (1): 'fell'"),
        ({"train": [LINKED | {"events": EVENTS[:2]}]}, "to no event"),
        ({"train": [LINKED], "max_sentences": 1}, "apart (1): c → a in train record 'r'"),
        ({"train": [LINKED], "max_events": 1}, "apart (1)"),
    ],
)
def test_each_fault_is_found(arguments, finding):
    assert finding in "\n".join(report(**arguments).warnings)


def test_answers_about_different_types_do_not_conflict():
    asked = {"text": "Report 1", "labels": [], "label_set": ["Flood"]}
    assert not any("conflict" in warning for warning in report([asked]).warnings)
