import io
import json
import sys

import pytest

from spacy_events.corpus.reading import ReadOptions, read_records, read_texts
from spacy_events.errors import InputError


@pytest.fixture
def pipe(monkeypatch):
    def pipe(text):
        stream = io.BytesIO(text.encode())
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(stream))
        return stream

    return pipe


def test_a_bad_line_is_named_and_can_be_skipped(save, read):
    path = save("a.jsonl", '{"text": "a"}\n\n{"text": \n{"text": "\\ud83d"}\n{"text": "b"}\n')
    with pytest.raises(InputError, match=r"a\.jsonl, line 3: not valid JSON"):
        read(path)
    faults = []
    assert [r["text"] for r in read_records([path], on_invalid=faults.append)] == ["a", "b"]
    assert "line 4" in str(faults[1])


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-16-le", "gb18030"])
def test_another_encoding_is_a_message_and_the_option_cures_it(save, read, encoding):
    path = save("a.csv", "text,label\ncafé,Fire\n".encode(encoding))
    with pytest.raises(InputError, match="--encoding"):
        list(read_records([path], on_invalid=print))
    assert read(path, encoding=encoding) == [{"text": "café", "labels": ["Fire"]}]


def test_a_folder_is_read_in_order_and_says_what_it_passed_over(save, read, tmp_path, caplog):
    save("données/b.csv", "text,label\nb,Fire\n")
    save("a.jsonl", '{"text": "a"}')
    save("notes.pdf", "")
    save("._a.jsonl", b"\0\5")
    assert [record["text"] for record in read(tmp_path)] == ["a", "b"]
    assert "passed over ._a.jsonl, notes.pdf" in caplog.text


@pytest.mark.parametrize(
    ("name", "content", "options", "cure"),
    [
        ("a.dat", "words", {}, "--from"),
        ("a.txt", "words", {}, "--from"),
        ("a.xls", "", {}, ".xlsx"),
        ("a.jsonl", "", {"format": "yaml"}, "Choose from"),
        ("a.jsonl", "", {"encoding": "rot13"}, "--encoding"),
        ("a.jsonl", "", {"blank": "maybe"}, "none or unlabelled"),
        ("a.jsonl", '{"text": "a", "label": "Fire"}', {}, "--label-column label"),
        ("a.json", '[{"text": "a", "annotation_id": 1, "annotator": 1}]', {}, "JSON-MIN"),
        ("a.json", '[{"text": "a"},', {}, "cut short"),
        ("a.spacy", "words", {}, "not a .spacy file"),
    ],
)
def test_doubt_is_a_message_with_its_cure(save, read, name, content, options, cure):
    with pytest.raises(InputError, match=cure):
        read(save(name, content), **options)


def test_a_missing_file_is_found_before_anything_is_read(samples):
    with pytest.raises(InputError, match="nowhere.csv does not exist"):
        next(read_records([samples / "labels.csv", "nowhere.csv"]))


def test_column_options_name_json_keys(save, read):
    path = save("a.jsonl", '{"body": "a", "cats": {"Fire": 1.0, "Flood": 0.0}}')
    assert read(path, text_column="body", label_column="cats") == [
        {"text": "a", "labels": ["Fire"], "label_set": ["Fire", "Flood"]}
    ]


def test_label_sets_are_by_file_and_one_record_files_share_theirs(save):
    paths = [
        save("a.csv", "text,label\na,Fire\nb,NA\n"),
        save("b.jsonl", '{"text": "c", "labels": ["Flood"]}'),
        save("c.jsonl", '{"text": "d", "labels": ["Theft"]}'),
    ]
    sets = [record["label_set"] for record in read_records(paths, fill_label_set=True)]
    assert sets == [["Fire"]] * 2 + [["Flood", "Theft"]] * 2


def test_texts_need_no_labels_and_get_ids(save, texts):
    table = save("a.csv", "text,type,urgent\na,memo,1\n,memo,0\n")
    plain = save("b.txt", "\ufeffOne.\r\nTwo.")
    assert texts(table, plain) == [
        {"id": f"{table}:2", "text": "a", "type": "memo", "urgent": "1"},
        {"id": f"{table}:3", "text": "", "type": "memo", "urgent": "0"},
        {"id": str(plain), "text": "One.\nTwo."},
    ]


def test_among_texts_a_blank_label_is_not_annotated(save, texts):
    records = texts(save("a.csv", "text,label\na,Fire\n" + "b,\n" * 30))
    assert [record.get("labels") for record in records] == [["Fire"], *[None] * 30]


@pytest.mark.parametrize(
    ("name", "content"),
    [(None, '{"text": "a"}\n' * 9999), ("lines", "a\n" * 99999), ("csv", "text\n" + "a\n" * 99999)],
    ids=["jsonl", "lines", "csv"],
)
def test_texts_stream_from_standard_input(pipe, name, content):
    stream = pipe(content)
    records = read_texts(["-"], ReadOptions(format=name))
    assert next(records)["text"] == "a"
    assert stream.tell() < len(content) / 2
    assert sum(1 for _ in records) + 1 == content.count("a")


def test_standard_input_may_be_prose(pipe, texts):
    pipe("[Update] It rained.\nIt flooded.\n")
    assert [record["text"] for record in texts("-")] == ["[Update] It rained.\nIt flooded.\n"]


@pytest.mark.parametrize(
    ("file", "name"), [("labels.csv", "csv"), ("prodigy.jsonl", None), ("label-studio.json", None)]
)
def test_a_pipe_gives_the_same_records_as_a_file(pipe, read, samples, file, name):
    pipe((samples / file).read_text("utf-8"))
    assert read("-", format=name) == read(samples / file)


def test_an_indented_array_or_object_is_json_too(save, read, samples):
    records = read(samples / "records.jsonl")
    assert read(save("a.json", json.dumps(records, indent=2))) == records
    assert read(save("b.json", json.dumps(records[0], indent=2))) == records[:1]
