import pytest
import spacy
from spacy.tokens import DocBin

from spacy_events.corpus.convert import convert
from spacy_events.errors import InputError


@pytest.mark.parametrize("ending", [".jsonl", ".spacy"])
@pytest.mark.parametrize("name", ["records.jsonl", "labels.csv", "maven-ere.jsonl", "cec.xml"])
def test_converting_changes_nothing_that_was_annotated(read, samples, tmp_path, name, ending):
    records, output = read(samples / name), tmp_path / f"out{ending}"
    assert convert([samples / name], output, lang="zh" if "cec" in name else "en") == len(records)
    for before, after in zip(records, read(output), strict=True):
        assert {key: after[key] for key in before} == before
        assert set(after) - set(before) <= ({"label_set"} if ending == ".spacy" else set())


def test_merged_files_keep_their_own_types(save, read, tmp_path):
    paths = [save(f"{k}.csv", f"text,label\na,{k}\nb,NA\n") for k in ("Fire", "Flood")]
    convert(paths, tmp_path / "out.jsonl")
    sets = [record["label_set"] for record in read(tmp_path / "out.jsonl")]
    assert sets == [["Fire"], ["Fire"], ["Flood"], ["Flood"]]


def test_a_fault_leaves_the_earlier_output_whole(save):
    output = save("out.jsonl", "earlier")
    with pytest.raises(InputError, match="line 2"):
        convert([save("a.jsonl", '{"text": "a"}\n{}\n')], output)
    with pytest.raises(InputError, match="no records"):
        convert([save("b.jsonl", "")], output)
    assert output.read_text() == "earlier"


def test_files_for_textcat_multilabel_are_read(read, tmp_path):
    doc = spacy.blank("en")("Smoke rose.")
    doc.cats = {"Fire": 1.0, "Flood": 0.0}
    DocBin(docs=[doc]).to_disk(tmp_path / "a.spacy")
    assert read(tmp_path / "a.spacy") == [
        {"text": "Smoke rose.", "labels": ["Fire"], "label_set": ["Fire", "Flood"]}
    ]
