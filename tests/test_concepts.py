import gzip
import json
import tracemalloc

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from spacy_events.errors import InputError
from spacy_theed.concepts import (
    TypeConcepts,
    concepts_to_json,
    confidences,
    find_concepts,
    name_words,
    read_concepts,
)
from spacy_theed.graph import BUNDLED_GRAPH, read_graph

GRAPH = "disaster\tflood\t9\nevent\tflood\t20\nflood\tflash flood\t4\ndisaster\tfire\t3\n"
FLOOD = TypeConcepts({"event": 20, "disaster": 9}, {"flash flood": 4})
NOTHING = TypeConcepts({}, {})

quick = settings(max_examples=40, derandomize=True, deadline=None, database=None)
phrase_lists = st.dictionaries(st.sampled_from(["a", "b c", "地震"]), st.floats(0.01, 1e6))
type_concepts = st.dictionaries(
    st.text(min_size=1), st.builds(TypeConcepts, phrase_lists, phrase_lists), max_size=4
)


@pytest.fixture
def save(tmp_path):
    def save(content, name="graph.tsv"):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return save


@pytest.mark.parametrize(
    ("label", "words"),
    [
        ("Justice:Arrest-Jail", ["justice", "arrest", "jail"]),
        ("Process_start", ["process", "start"]),
        ("stateChange", ["state", "change"]),
        ("IEDAttack", ["ied", "attack"]),
        ("POWER OUTAGE", ["power", "outage"]),
        ("großeÜberflutung", ["große", "überflutung"]),
        ("事故:交通事故", ["事故", "交通事故"]),
        ("भूकंप", ["भूकंप"]),
        ("--", []),
    ],
)
def test_names_are_split_into_words(label, words):
    assert name_words(label) == words


@pytest.mark.parametrize(
    ("content", "name"),
    [
        (GRAPH, "graph.tsv"),
        ("\ufeff" + GRAPH.replace("\n", "\r\n") + "\r\n\t\t\r\n", "graph.tsv"),
        (GRAPH.upper().replace("\t", " \t").rstrip(), "graph.tsv"),
        (GRAPH.replace("\t20", "\t15") + "Event\tFlood\t5\n", "graph.tsv"),
        (gzip.compress(GRAPH.encode(), mtime=0), "graph.tsv.gz"),
    ],
    ids=["clean", "windows", "capitals-and-spaces", "repeated-pair", "gzip"],
)
def test_a_graph_reads_alike_however_it_was_saved(save, content, name):
    found = find_concepts(["Flood", "地震", "?"], graph=save(content, name))
    assert found == {"Flood": FLOOD, "地震": NOTHING, "?": NOTHING}
    assert list(found["Flood"].superordinate) == ["event", "disaster"]


@pytest.mark.parametrize(
    "line", ["a,b,3", "a\tb", "a\tb\t1\t2", "a\tb\tmany", "a\tb\t-1", "a\tb\tnan", "a\tb\tinf"]
)
def test_a_bad_graph_line_is_named(save, line):
    with pytest.raises(InputError, match=r"graph\.tsv, line 5: expected concept<TAB>"):
        find_concepts(["Flood"], graph=save(GRAPH + line))


def test_an_unreadable_graph_is_named(save, tmp_path):
    cut_short = save(gzip.compress(GRAPH.encode())[:-9], "graph.gz")
    for path in [tmp_path / "absent.tsv", save(GRAPH.encode("utf-16")), cut_short]:
        with pytest.raises(InputError, match=path.name):
            find_concepts(["Flood"], graph=path)


def test_a_word_with_very_many_instances_is_read_exactly_in_little_memory(save):
    count = 30_000
    path = save("".join(f"event\tthing {i}\t{i * 7919 % count + 1}\n" for i in range(count)))
    tracemalloc.start()
    _, below = read_graph(path, {"event"}, 3)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert list(below["event"].values()) == [count, count - 1, count - 2]
    assert peak < 1_000_000


@pytest.mark.parametrize(
    ("label", "base", "decoy"),
    [
        ("Killing", "kill", "kil"),
        ("Arriving", "arrive", "arrival"),
        ("Hoping", "hope", "hop"),
        ("Hopping", "hop", "hope"),
        ("Singing", "sing", "singe"),
        ("Using", "use", "us"),
        ("Dying", "die", "dye"),
        ("Injuries", "injury", "injure"),
        ("Crashes", "crash", "cras"),
        ("Flooded", "flood", "floo"),
        ("Heart_attacks", "heart attack", "heart"),
        ("GivingUp", "give up", "give"),
        ("Break-in", "break-in", "break"),
        ("Justice:Arrest", "arrest", "justice"),
        ("Justice:Xyz", "justice", "arrest"),
        ("Being_in_operation", "operation", "being"),
    ],
)
def test_a_name_finds_the_right_word(save, label, base, decoy):
    graph = save(f"right\t{base}\t1\nwrong\t{decoy}\t9\n")
    assert find_concepts([label], graph=graph)[label].superordinate == {"right": 1}


def test_each_word_of_a_name_has_an_equal_say(save):
    graph = save("process\ta\t600\nprocess\tb\t400\nstart\tbegin\t2\n")
    found = find_concepts(["Process_start"], graph=graph, limit=2)
    assert list(found["Process_start"].subordinate) == ["begin", "a"]


def test_the_bundled_graph_gives_event_senses():
    expected = {"Killing": "murder", "Arriving": "arrival", "Injuries": "wound", "Fire": "burn"}
    found = find_concepts([*expected, "Earthquake", "Giraffe"])
    for label, word in expected.items():
        assert word in found[label].subordinate
        assert len(found[label].subordinate) == 20
    assert "geological phenomenon" in found["Earthquake"].superordinate
    assert found["Giraffe"] == NOTHING


def test_the_bundled_graph_is_small_and_carries_its_licence():
    assert BUNDLED_GRAPH.stat().st_size <= 3_000_000
    assert "Princeton" in BUNDLED_GRAPH.with_name("LICENSE.wordnet").read_text("utf-8")


@pytest.mark.parametrize(
    ("method", "event"), [("paper", 0.2), ("frequency", 0.75), ("uniform", 0.5)]
)
def test_confidences_follow_their_equation(method, event):
    concepts = {
        "FlashFlood": TypeConcepts({"event": 3, "disaster": 1}, {}),
        "Party": TypeConcepts({"event": 9}, {"disaster": 5}),
    }
    flood = confidences(concepts, method)["FlashFlood"]
    assert flood.superordinate == pytest.approx({"event": event, "disaster": 1 - event})
    assert flood.subordinate == {"flash flood": 1}


def test_unknown_settings_are_refused():
    with pytest.raises(InputError, match="paper, frequency, uniform"):
        confidences({}, "equal")
    with pytest.raises(InputError, match="at least 1"):
        find_concepts(["Flood"], limit=0)


@quick
@given(type_concepts, st.sampled_from(["paper", "frequency", "uniform"]))
def test_every_list_of_confidences_sums_to_one(concepts, method):
    weighted = confidences(concepts, method)
    assert list(weighted) == list(concepts)
    for found in weighted.values():
        assert sum(found.superordinate.values()) == pytest.approx(1)
        assert sum(found.subordinate.values()) == pytest.approx(1)


@quick
@given(concepts=type_concepts, encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]))
def test_saved_concepts_read_back_the_same(tmp_path_factory, concepts, encoding):
    path = tmp_path_factory.getbasetemp() / "concepts.json"
    path.write_text(json.dumps(concepts_to_json(concepts), ensure_ascii=False), encoding)
    assert read_concepts(path) == concepts


def test_plain_lists_serve_as_concepts(save):
    content = '{"Fire": ["blaze", " arson "], "Flood": {"superordinate": ["disaster"]}}'
    assert read_concepts(save(content)) == {
        "Fire": TypeConcepts({}, {"blaze": 1, "arson": 1}),
        "Flood": TypeConcepts({"disaster": 1}, {}),
    }


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('{\n"Fire": blaze}', "line 2: not valid JSON"),
        ('["Fire"]', "an object of types"),
        ('{"Fire": [], "Fire": []}', "'Fire' appears twice"),
        ('{"Fire": "blaze"}', "type 'Fire'.*found 'blaze'"),
        ('{"Fire": {"subordinates": []}}', "type 'Fire'.*found.*subordinates"),
        ('{"Fire": {"subordinate": "blaze"}}', "type 'Fire', subordinate: expected a list"),
        ('{"Fire": [" "]}', "type 'Fire'.*word or phrase"),
        ('{"Fire": {"subordinate": {"blaze": 0}}}', "type 'Fire'.*'blaze'.*above 0"),
        ('{"Fire": {"subordinate": {"blaze": "2"}}}', "type 'Fire'.*'blaze'.*above 0"),
        ('{"火灾": []}'.encode("gbk"), "not UTF-8"),
    ],
)
def test_a_mistake_in_a_concepts_file_is_named(save, content, message):
    with pytest.raises(InputError, match=rf"concepts\.json.*{message}"):
        read_concepts(save(content, "concepts.json"))
