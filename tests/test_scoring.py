"""What counts as right, wrong and not judged."""

from spacy.training import Example

from spacy_events import record_to_doc
from spacy_events.languages import blank
from spacy_events.scoring import score_events, score_links, score_types

NLP = blank("en")
TEXT = "Rain fell and fell. The dam broke. Towns flooded."
SENTENCES = [{"start": 0, "end": 19}, {"start": 20, "end": 34}, {"start": 35, "end": 49}]
EVENTS = [
    {"id": word, "start": TEXT.index(word), "end": TEXT.index(word) + len(word)}
    for word in ("Rain", "fell", "broke", "flooded")
]


def examples(predicted, gold):
    return [Example(*(record_to_doc({"text": TEXT, **side}, NLP) for side in (predicted, gold)))]


def labelled(*labels):
    return {"sentences": [{**s, "labels": k} for s, k in zip(SENTENCES, labels, strict=True)]}


def linked(*pairs, **more):
    links = [{"cause": cause, "effect": effect, **more} for cause, effect in pairs]
    return {"events": EVENTS, "sentences": SENTENCES, "links": links}


def test_types_count_by_sentence_and_a_type_absent_from_the_gold_is_a_false_positive():
    scores = score_types(examples(labelled(["A"], ["B"], ["C"]), labelled(["A", "A"], [], ["B"])))
    assert (scores["types_p"], scores["types_r"]) == (1 / 3, 1 / 2)


def test_a_repeated_type_can_count_twice_as_in_the_paper():
    pairs = examples(labelled(["A"], [], []), labelled(["A", "A"], [], []))
    assert score_types(pairs)["types_r"] == 1
    assert score_types(pairs, count_repeats=True)["types_r"] == 0.5


def test_nothing_is_scored_where_nothing_was_annotated():
    gold = {**labelled(["A"], None, []), "label_set": ["A"]}
    assert score_types(examples(labelled(["A", "B"], ["A"], []), gold))["types_p"] == 1
    gold = {
        "events": EVENTS[:2],
        "events_cover": [[0, 19]],
        "links": linked(("Rain", "fell"))["links"],
    }
    pairs = examples(linked(("Rain", "fell"), ("broke", "flooded")), gold)
    assert score_events(pairs)["events_p"] == score_links(pairs)["links_p"] == 1
    assert score_links(examples(linked(("Rain", "fell")), {}))["links_f"] is None


def test_a_trigger_must_match_to_the_character():
    gold = {"events": [{"start": 0, "end": 3}, EVENTS[1]]}
    assert score_events(examples({"events": EVENTS[:2]}, gold))["events_f"] == 0.5


def test_a_reversed_link_is_a_miss_and_a_false_positive_unless_it_has_no_direction():
    predicted, gold = (
        linked(("fell", "Rain"), ("broke", "flooded")),
        [("Rain", "fell"), ("broke", "flooded")],
    )
    scores = score_links(examples(predicted, linked(*gold)))
    assert (scores["links_p"], scores["links_r"], scores["undirected_links_f"]) == (0.5, 0.5, 1)
    assert {k: v["f"] for k, v in scores["links_per_distance"].items()} == {
        "within": 0,
        "across": 1,
    }
    assert score_links(examples(predicted, linked(*gold, directed=False)))["links_f"] == 1


def test_another_relation_is_not_a_link():
    scores = score_links(
        examples(linked(("Rain", "fell")), linked(("Rain", "fell"), label="follow"))
    )
    assert scores["links_per_distance"]["within"]["gold"] == scores["links_p"] == 0
