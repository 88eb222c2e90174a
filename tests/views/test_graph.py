import json

import networkx as nx
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from spacy_events.views.graph import to_graph, write_graphml


def test_edges_count_links_and_name_their_sources(storm):
    again = storm | {"id": 8, "links": [{"cause": "e2", "effect": "e3", "score": 0.8}] * 2}
    graph = to_graph([storm, again])
    assert list(graph.edges) == [("Storm", "Flood"), ("Flood", "Escaping")]
    assert graph["Flood"]["Escaping"] == {
        "count": 3,
        "undirected": 0,
        "weight": 3.0,
        "score": 0.7333,
        "sources": ["007", 8],
        "example": "The storm caused a flood. … People fled.",
    }
    assert graph.nodes["Flood"] == {"label": "Flood", "type": "Flood", "count": 2}


def test_triggers_merge_in_any_letter_case(storm):
    graph = to_graph([storm, storm | {"text": storm["text"].upper()}], merge="trigger")
    assert dict(graph.nodes(data="type")) == {
        "storm": "Storm",
        "flood": "Flood",
        "fled": "Escaping",
    }
    assert graph["storm"]["flood"]["count"] == 2


def test_mentions_stay_apart_even_when_ids_repeat(storm):
    graph = to_graph([storm, storm], merge=None)
    assert (len(graph), graph.number_of_edges()) == (6, 4)
    assert graph.nodes["2:4-9"].items() >= {"label": "storm", "source": "007", "end": 9}.items()


def test_a_link_with_no_direction_counts_for_neither(chinese):
    graph = to_graph(chinese)
    assert {(a, b): (e["count"], e["undirected"]) for a, b, e in graph.edges(data=True)} == {
        ("地震", "倒塌"): (1, 0),
        ("倒塌", "撤离"): (0, 1),
        ("撤离", "倒塌"): (0, 1),
    }


def test_a_doc_gives_the_same_graph_as_its_record(storm):
    import spacy

    from spacy_events.corpus.docs import record_to_doc

    doc = record_to_doc(storm, spacy.blank("en"))
    assert nx.utils.graphs_equal(to_graph(doc), to_graph(storm))
    assert nx.utils.graphs_equal(to_graph([doc, storm]), to_graph([storm, storm]))


def test_wrong_arguments_are_named(storm):
    with pytest.raises(ValueError, match="merge must be"):
        to_graph(storm, merge="types")
    with pytest.raises(TypeError, match=r"pass nlp\(text\)"):
        to_graph("The storm caused a flood.")


@settings(max_examples=40, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
@given(st.text(min_size=1), st.sampled_from(["type", "trigger", None]))
def test_graphml_round_trips(tmp_path, storm, chinese, made_of, string, merge):
    graph = to_graph([storm, chinese, made_of(string)], merge=merge)
    write_graphml(graph, tmp_path / "out.graphml")
    back = nx.read_graphml(tmp_path / "out.graphml")
    for *_, edge in back.edges(data=True):
        edge["sources"] = json.loads(edge["sources"])
    assert dict(back.nodes(data=True)) == dict(graph.nodes(data=True))
    assert nx.to_dict_of_dicts(back) == nx.to_dict_of_dicts(graph)
