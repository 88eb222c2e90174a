"""Damaged input gives records that can be used, or an InputError, and never another exception."""

import json
import shutil

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from openpyxl import Workbook

from spacy_events.corpus.convert import convert
from spacy_events.corpus.reading import read_records, read_texts
from spacy_events.corpus.records import document_labels, sentence_labels, validate_record
from spacy_events.errors import InputError

QUICK = settings(derandomize=True, database=None, deadline=None, max_examples=40)
JSON_FILES = ["records.jsonl", "prodigy.jsonl", "label-studio.json", "oneie.json", "golden.json"]
JSON_FILES += ["maven.jsonl", "maven-ere.jsonl", "maven-subset.json"]
OTHER_FILES = ["labels.csv", "types.csv", "cnc.csv", "cec.xml", "ace.sgm", "ace.apf.xml"]
OTHER_FILES += ["brat/a.ann", "brat/a.txt", "eventstoryline/annotated_data/v0.9/1/1_1.xml.xml"]
OTHER_FILES += ["made.xlsx", "made.spacy"]
JUNK = [None, True, -1, 0, 2, 10**30, 1.5, "", " ", "x", "\ud83d", [], [[]], ["x"], {}, {"x": 1}]


@pytest.fixture(scope="module")
def folder(samples, tmp_path_factory):
    folder = shutil.copytree(samples, tmp_path_factory.mktemp("damaged") / "samples")
    book = Workbook()
    book.active.append(["text", "label"])
    book.active.append(["Smoke rose.", "Fire"])
    book.save(folder / "made.xlsx")
    convert([folder / "records.jsonl"], folder / "made.spacy")
    return folder


def assert_usable_or_refused(path, content):
    original = path.read_bytes()
    path.write_bytes(content)
    try:
        for reader in read_records, read_texts:
            faults = []
            try:
                records = list(reader([path], on_invalid=faults.append))
            except InputError as error:
                records, faults = [], [error]
            assert all(str(path.parent) in str(fault) for fault in faults)
            for record in records:
                validate_record(json.loads(json.dumps(record, ensure_ascii=False).encode()))
                sentence_labels(record), document_labels(record)
    finally:
        path.write_bytes(original)


@pytest.mark.parametrize("name", JSON_FILES + OTHER_FILES)
@QUICK
@given(
    at=st.integers(0, 999),
    cut=st.sampled_from([0, 1, 2, 20, 10**6]),
    junk=st.binary(max_size=3) | st.text('",\t\r\n<>[]{}:-09 ', max_size=3).map(str.encode),
)
def test_damaged_bytes(folder, name, at, cut, junk):
    content = (folder / name).read_bytes()
    at = at * len(content) // 1000
    assert_usable_or_refused(folder / name, content[:at] + junk + content[at + cut :])


def slots(value):
    for key in value if isinstance(value, dict) else range(len(value)):
        yield value, key
        if isinstance(value[key], dict | list):
            yield from slots(value[key])


@pytest.mark.parametrize("name", JSON_FILES)
@QUICK
@given(data=st.data())
def test_a_wrong_or_missing_value_anywhere(folder, name, data):
    text = (folder / name).read_text("utf-8")
    items = json.loads(text) if text[0] == "[" else [*map(json.loads, text.splitlines())]
    places = list(slots(items))
    owner, key = places[data.draw(st.integers(0, len(places) - 1))]
    owner[key] = junk = data.draw(st.sampled_from([*JUNK, ...]))
    if junk is ...:
        del owner[key]
    assert_usable_or_refused(folder / name, "\n".join(map(json.dumps, items)).encode())
