"""Annotations on a Doc, and the round trip between records and Docs."""

import json
import pickle
import warnings

import numpy
import pytest
from helpers import sample
from hypothesis import given, settings
from hypothesis import strategies as st
from spacy.tokens import Doc, DocBin, Span

from spacy_events import CausalLink, EventArgument, EventType, doc_to_record, record_to_doc
from spacy_events.corpus.records import validate_record
from spacy_events.languages import blank

NLP = blank("en")
ANNOTATED = ([("storm", "Storm", "flood", 0.75)], [("Storm", "storm")], [("subject", "The")])


@pytest.fixture
def doc():
    doc = NLP("The storm caused a flood. Ten people died.")
    storm, flood = Span(doc, 1, 2, "Storm"), doc[4:5]
    doc.spans["events"] = [storm, flood]
    doc._.causal_links = [CausalLink(storm, flood, numpy.float32(0.75))]
    storm._.event_arguments = [EventArgument("subject", doc[:1])]
    next(doc.sents)._.event_types = [EventType("Storm", 0.9, storm)]
    return doc


def read(doc):
    return (
        [(k.cause.text, k.cause.label_, k.effect.text, k.score) for k in doc._.causal_links],
        [(t.label, t.evidence.text) for sent in doc.sents for t in sent._.event_types],
        [(a.role, a.span.text) for e in doc.spans["events"] for a in e._.event_arguments],
    )


def through_docbin(doc):
    data = DocBin(store_user_data=True, docs=[doc]).to_bytes()
    return next(DocBin(store_user_data=True).from_bytes(data).get_docs(NLP.vocab))


@pytest.mark.parametrize(
    "journey",
    [
        lambda doc: Doc(NLP.vocab).from_bytes(doc.to_bytes()),
        through_docbin,
        lambda doc: pickle.loads(pickle.dumps(doc)),
        lambda doc: Doc.from_docs([NLP("A storm passed."), doc, NLP("It flooded.")]),
        lambda doc: record_to_doc(json.loads(json.dumps(doc_to_record(doc))), NLP),
        Doc.copy,
    ],
)
def test_annotations_survive(doc, journey):
    with warnings.catch_warnings():
        warnings.simplefilter("error", UserWarning)
        assert read(journey(doc)) == ANNOTATED


def test_a_link_keeps_its_words_after_a_merge(doc):
    with doc.retokenize() as retokenizer:
        retokenizer.merge(doc[2:4])
        retokenizer.merge(doc[0:2])
    [link] = doc._.causal_links
    assert (link.cause.text, link.effect.text) == ("The storm", "flood")
    with doc.retokenize() as retokenizer:
        retokenizer.merge(doc[0:3])
    assert doc._.causal_links == ()


def test_a_slice_keeps_the_links_inside_it_and_makes_no_false_one(doc):
    assert len(doc[1:6].as_doc(copy_user_data=True)._.causal_links) == 1
    half = doc[:3].as_doc(copy_user_data=True)
    assert half._.causal_links == ()
    assert Doc.from_docs([half, NLP("a panic.")])._.causal_links == ()
    assert doc[6:].as_doc(copy_user_data=True)._.causal_links == ()


def test_links_come_as_a_tuple_in_text_order_and_setting_replaces_them(doc):
    doc._.causal_links = [(doc[8:9], doc[4:5]), (doc[4:5], doc[1:2])]
    assert isinstance(doc._.causal_links, tuple)
    assert [link.cause.text for link in doc._.causal_links] == ["flood", "died"]
    with pytest.raises(ValueError, match="two different events"):
        doc._.causal_links = [(doc[1:2], doc[1:2])]
    with pytest.raises(ValueError, match="spans of the Doc"):
        doc._.causal_links = [(doc[1:2], NLP("Other text")[:1])]


def test_no_links_differs_from_links_not_annotated():
    doc = NLP("Nothing.")
    assert "links" not in doc_to_record(doc)
    doc._.causal_links = []
    assert doc_to_record(doc)["links"] == []


def test_an_edit_to_the_doc_shows_in_its_record():
    record = next(r for r in sample("train") if r["links"])
    doc = record_to_doc({**record, "mine": 1}, NLP)
    [link, *_] = doc._.causal_links
    doc._.causal_links = [(link.effect, link.cause)]
    edited, first = doc_to_record(doc), record["links"][0]
    assert edited["links"] == [{"cause": first["effect"], "effect": first["cause"]}]
    assert (edited["events"], edited["mine"]) == (record["events"], 1)


@st.composite
def records(draw):
    text = draw(st.text(st.sampled_from("ab Z.,\n\r😀地"), min_size=1, max_size=30))
    span = st.lists(st.integers(0, len(text)), min_size=2, max_size=2, unique=True).map(sorted)
    place = span.map(lambda at: {"start": at[0], "end": at[1]})
    labels = st.lists(st.sampled_from("XYZ"), max_size=3)
    argument = place.map(lambda at: {"role": "subject", **at})
    extras = {"label": st.sampled_from("XY"), "arguments": st.lists(argument, max_size=2)}
    extras |= {"extent": span, "coref": st.just("c")}
    events = [
        {"id": f"v{i}", **at, **draw(st.fixed_dictionaries({}, optional=extras))}
        for i, at in enumerate(draw(st.lists(place, max_size=4)))
    ]
    kinds = st.sampled_from([{}, {"label": "follow"}, {"directed": False}, {"score": 0.5}])
    links = [
        {"cause": a["id"], "effect": b["id"], **draw(kinds)}
        for a in events
        for b in events
        if a is not b and draw(st.integers(0, 3)) == 0
    ]
    cuts = sorted(draw(st.sets(st.integers(0, len(text)), max_size=5)))
    sentences = [
        {"start": start, "end": end, **draw(st.fixed_dictionaries({}, optional={"labels": labels}))}
        for start, end in zip(cuts, cuts[1:], strict=False)
        if draw(st.booleans())
    ]
    optional = {"labels": labels | st.none(), "sentences": st.just(sentences), "mine": st.just([1])}
    record = {"text": text, **draw(st.fixed_dictionaries({}, optional=optional))}
    return record | draw(
        st.sampled_from([{}, {"events": events}, {"events": events, "links": links}])
    )


@settings(max_examples=300)
@given(records())
def test_any_record_comes_back_from_its_doc_unchanged(record):
    validate_record(record)
    doc = record_to_doc(record, NLP)
    assert doc.text == record["text"]
    assert doc_to_record(doc) == record


def test_the_sample_comes_back_from_a_docbin_unchanged():
    for record in sample("dev"):
        assert doc_to_record(through_docbin(record_to_doc(record, NLP))) == record


@pytest.mark.parametrize(
    "sentences",
    [
        ["It rained.", "“We fled,” she said.", '"Why?" he asked.', "Dr. Li left (at 3 p.m.)."],
        ["Dam bursts near town\n", "The dam broke at\nnoon and the town\nFlooded.\n\n", "No stop"],
        ["A heading\r\n\r\n", "then a line.", 'He said "Run."', "We ran"],
    ],
)
def test_sentences_end_at_stops_blank_lines_and_headlines(sentences):
    text = "".join(s if s.endswith("\n") else f"{s} " for s in sentences).strip()
    assert [sent.text for sent in NLP(text).sents] == sentences


def test_chinese_sentences_keep_their_quotation_marks():
    doc = blank("zh")("他说：“着火了。”“快跑！”大家跑了")
    assert [sent.text for sent in doc.sents] == ["他说：“着火了。”", "“快跑！”", "大家跑了"]
