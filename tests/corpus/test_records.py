import re

import pytest

from spacy_events.corpus.records import (
    causal_links,
    covered,
    document_labels,
    record_labels,
    sentence_labels,
    validate_record,
)
from spacy_events.errors import InputError

TWO = {
    "text": "Fire spread. All left.",
    "sentences": [{"start": 0, "end": 12}, {"start": 13, "end": 22}],
}
FIRE = {"id": "a", "start": 0, "end": 4, "label": "Fire"}
LEFT = {"id": "b", "start": 17, "end": 21}


@pytest.mark.parametrize(
    ("keys", "sentences", "document"),
    [
        ({}, [], None),
        ({"labels": ["Fire"]}, [], ["Fire"]),
        ({"events": [FIRE]}, [(0, 12, ["Fire"]), (13, 22, [])], ["Fire"]),
        ({"events": [FIRE, LEFT]}, [(0, 12, ["Fire"])], None),
        ({"events": [FIRE], "events_cover": [[0, 12]]}, [(0, 12, ["Fire"])], None),
        ({"events": [FIRE], "events_cover": []}, [], None),
        ({"events": []}, [], None),
        ({"events": [], "label_set": ["Fire"]}, [(0, 12, []), (13, 22, [])], []),
        ({"events": [FIRE], "sentences": None}, [], ["Fire"]),
        (
            {"sentences": [{"start": 0, "end": 12, "labels": ["A", "A"]}]},
            [(0, 12, ["A", "A"])],
            None,
        ),
    ],
)
def test_only_what_is_annotated_has_labels(keys, sentences, document):
    assert sentence_labels(TWO | keys) == sentences
    assert document_labels(TWO | keys) == document


def test_a_cover_may_skip_white_space_but_not_words():
    assert covered(TWO | {"events_cover": [[13, 22], [0, 12]]}, 0, 22)
    assert not covered(TWO | {"events_cover": [[0, 4], [13, 22]]}, 0, 22)


def test_types_and_causal_links_are_collected():
    links = [{"cause": "a", "effect": "b", "label": label} for label in (None, "cause", "follow")]
    record = TWO | {"events": [FIRE, LEFT], "label_set": ["Flood"], "links": links, "mine": {1}}
    validate_record(record)
    assert record_labels(record) == {"Fire", "Flood"}
    assert causal_links(record) == links[:2]


@pytest.mark.parametrize(
    ("keys", "named"),
    [
        ({"text": None}, "text"),
        ({"labels": "Fire"}, "labels must be a list"),
        ({"labels": [1]}, "labels[0]"),
        ({"events": [FIRE | {"end": 99}]}, "events[0]"),
        ({"events": [FIRE | {"end": 0}]}, "events[0]"),
        ({"events": [FIRE | {"start": False}]}, "events[0]"),
        ({"events": [FIRE, FIRE]}, "events[1].id"),
        ({"events": [FIRE | {"arguments": [{"start": 0, "end": 1}]}]}, "arguments[0].role"),
        ({"sentences": TWO["sentences"][::-1]}, "sentences[1]"),
        ({"events": [FIRE], "links": [{"cause": "a", "effect": "z"}]}, "links[0].effect"),
        ({"events": [FIRE], "links": [{"cause": "a", "effect": "a"}]}, "to itself"),
        ({"events_cover": [0, 4]}, "events_cover[0]"),
    ],
)
def test_an_invalid_record_is_refused_by_key(keys, named):
    with pytest.raises(InputError, match=re.escape(named)):
        validate_record(TWO | keys)
