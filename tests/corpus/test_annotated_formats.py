import json

import pytest

from spacy_events.corpus.records import sentence_labels
from spacy_events.errors import InputError


def words(record, span):
    return record["text"][span["start"] : span["end"]]


def events(record):
    return [
        (words(record, e), e.get("label"), *((a["role"], words(record, a)) for a in arguments))
        for e in record["events"]
        for arguments in [e.get("arguments") or ()]
    ]


def links(record):
    triggers = {event["id"]: words(record, event) for event in record["events"]}
    return sorted(
        f"{triggers[k['cause']]} {k.get('label', '>' if k.get('directed', 1) else '-')} "
        + triggers[k["effect"]]
        for k in record["links"]
    )


@pytest.mark.parametrize("name", ["records.jsonl", "label-studio.json", "prodigy.jsonl"])
def test_one_annotation_reads_the_same_from_each_tool(read, samples, name):
    record = read(samples / name)[0]
    assert events(record) == [("Rain", "Weather"), ("flood", "Flood", ("place", "Porto"))]
    assert links(record) == ["Rain > flood"]


def test_label_studio_tells_no_event_from_not_annotated(read, samples):
    full, empty, skipped = read(samples / "label-studio.json")
    assert full["labels"] == ["Weather", "Flood"]
    assert (empty["labels"], empty["events"], empty["links"]) == ([], [], [])
    assert set(skipped) == {"id", "text"}


def test_label_studio_prefers_ground_truth_and_keeps_the_data(save, read, caplog):
    def answer(label, **keys):
        return {"result": [{"type": "choices", "value": {"choices": [label]}}], **keys}

    task = {"data": {"body": "a", "site": "Lyon", "id": 4}}
    task["annotations"] = [answer("Fire", ground_truth=True), answer("Flood", updated_at="2030")]
    assert read(save("a.json", json.dumps([task]))) == [
        {"id": None, "text": "a", "site": "Lyon", "id_": 4, "labels": ["Fire"]}
    ]
    assert "passed over annotations other than" in caplog.text


@pytest.mark.parametrize(
    ("label", "direction", "link"),
    [([], "right", "a > b"), (["Caused by"], "right", "b > a"), (["cause"], "bi", "a - b")],
)
def test_a_relation_has_the_direction_of_its_arrow_and_name(save, read, label, direction, link):
    result = [
        {"id": key, "type": "labels", "value": {"start": at, "end": at + 1, "labels": ["Event"]}}
        for key, at in (("x", 0), ("y", 2))
    ]
    result += [{"type": "relation", "from_id": "x", "to_id": "y", "labels": label}]
    result[-1]["direction"] = direction
    task = {"data": {"text": "a b"}, "annotations": [{"result": result}]}
    [record] = read(save("a.json", json.dumps([task])))
    assert events(record) == [("a", None), ("b", None)]
    assert links(record) == [link]


def test_prodigy_answers_say_only_what_was_asked(read, samples):
    spans, choice, rejected, ignored = read(samples / "prodigy.jsonl")
    assert "labels" not in spans
    assert choice == {"text": "The café is open.", "labels": [], "label_set": ["Fire", "Flood"]}
    assert rejected == {"text": "Smoke rose.", "labels": [], "label_set": ["Flood"]}
    assert ignored == {"text": "Unclear."}


def test_brat_gives_events_arguments_and_links(read, samples, caplog):
    [record] = read(samples / "brat")
    assert events(record)[1:] == [("flood", "Flood", ("Place", "Porto")), ("closed", "Closure")]
    assert links(record) == ["Rain > flood", "flood > closed"]
    assert "passed over attributes" in caplog.text
    assert read(samples / "brat/a.txt") == read(samples / "brat/a.ann") == [record]


@pytest.mark.parametrize("start", [4, 5, 6])
@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_offsets_stay_right_however_emoji_and_crlf_were_counted(save, read, start, ending):
    save("a.txt", f"😀!.{ending}fire here")
    [record] = read(save("a.ann", f"T1\tFire {start} {start + 4}\tfire{ending}"))
    assert (record["text"], events(record)) == ("😀!.\nfire here", [("fire", "Fire")])


def test_a_brat_folder_is_read_by_one_scheme(save, read, tmp_path):
    annotations = {
        "a": "T1\tFire 0 2;6 8\tgo up\nE1\tFire:T1\n",
        "b": "T1\tCrew 3 5\tit\n",
        "c": "",
    }
    for name, lines in annotations.items():
        save(f"{name}.txt", "go it up")
        save(f"{name}.ann", lines)
    assert [events(record) for record in read(tmp_path)] == [[("go it up", "Fire")], [], []]
    assert "events" not in read(tmp_path, blank="unlabelled")[2]


@pytest.mark.parametrize("line", ["T2\tFire 0 4\tsmoke", "R1\tCause Arg1:T1 Arg2:T9", "T2 Fire"])
def test_a_brat_fault_names_its_line(save, read, line):
    save("a.txt", "fire")
    with pytest.raises(InputError, match=r"a\.ann, line 2: "):
        read(save("a.ann", f"T1\tFire 0 4\tfire\n{line}\n"))


@pytest.mark.parametrize("name", ["oneie.json", "golden.json"])
def test_token_offsets_become_characters(read, samples, name):
    record = read(samples / name)[0]
    assert events(record) == [("flood", "Flood", ("Place", "Porto"))]
    assert [(words(record, e), e["label"]) for e in record["entities"]] == [("Porto", "GPE")]


@pytest.mark.parametrize("name", ["maven.jsonl", "maven-ere.jsonl"])
def test_maven_mentions_are_events_that_share_a_coref(read, samples, name):
    [record] = read(samples / name)
    assert sentence_labels(record) == [(0, 30, ["Weather", "Flood"]), (31, 50, ["Flood"])]
    assert [event["coref"] for event in record["events"]] == ["E1", "E2", "E2"]


def test_maven_ere_links_every_mention(read, samples):
    assert links(read(samples / "maven-ere.jsonl")[0]) == ["Rain > flood", "Rain > floods"]


def test_ace_offsets_skip_tags_and_count_entities_as_written(read, samples):
    [record] = read(samples / "ace.apf.xml")
    assert record["text"] == "Bell & Sons hired a new manager. Nothing else changed."
    assert events(record) == [("hired", "Personnel:Start-Position", ("Entity", "Bell & Sons"))]
    assert len(record["label_set"]) == 33


def test_only_the_final_pass_of_ace_is_read(save, read, samples, tmp_path):
    for folder in "adj", "fp1", "timex2norm":
        for name in "ace.sgm", "ace.apf.xml":
            save(f"nw/{folder}/{name}", (samples / name).read_bytes())
    assert len(read(tmp_path)) == 1


def test_an_edited_ace_text_is_refused(save, read, samples):
    save("ace.apf.xml", (samples / "ace.apf.xml").read_bytes())
    with pytest.raises(InputError, match="offsets don't fit"):
        read(save("ace.sgm", (samples / "ace.sgm").read_text().replace("Yard", "The old yard")))


def test_cec_is_read_without_its_layout_and_reports_its_slips(read, samples, caplog):
    [record] = read(samples / "cec.xml")
    assert record["text"] == "昨夜粮仓起火，两只猫逃走。村民浇灭了余火。"
    assert events(record) == [
        ("起火", "emergency", ("time", "昨夜"), ("subject", "粮仓")),
        ("逃走", "movement", ("subject", "两只猫")),
        ("浇灭", "action", ("object", "余火")),
    ]
    assert links(record) == ["起火 > 浇灭", "起火 > 逃走", "逃走 follow 浇灭"]
    assert "from e3 to e3" in caplog.text


def test_causal_news_clauses_are_events(read, samples):
    causal, plain = read(samples / "cnc.csv")
    assert links(causal) == ["drivers struck > Trains stopped"]
    assert causal["signals"] == [[15, 22]]
    assert plain["links"] == []


def test_eventstoryline_links_run_from_cause_to_effect(read, samples):
    [record] = read(samples / "eventstoryline/annotated_data")
    assert record["text"] == "Home page\nCrews put it out after fire and rain"
    assert record["events_cover"] == [[10, 46]]
    assert links(record) == ["fire - rain", "fire > put it out", "rain > put it out"]
