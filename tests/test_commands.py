"""The command line, as a user meets it."""

import csv
import json
import signal
import subprocess
import sys
import time

import pytest
import spacy
import srsly
from helpers import SAMPLE, TEXTS, python, sample
from spacy.cli.apply import apply
from spacy.cli.evaluate import evaluate as spacy_evaluate

from spacy_events import ENGLISH, evaluate, extract, read_records
from spacy_events.corpus.records import document_labels
from spacy_events.training import hold_out

BRIEFLY = ["--training.max_steps", "40"]


@pytest.fixture
def table(tmp_path):
    path = tmp_path / "incidents é.csv"
    with path.open("w", encoding="utf-8", newline="") as file:
        rows = [(r["text"], "|".join(document_labels(r)), "north") for r in sample("train")]
        csv.writer(file).writerows([("text", "label", "site"), *rows])
    return path


def lines(text):
    return [json.loads(line) for line in text.splitlines()]


def test_train_goes_from_a_table_to_a_pipeline_and_never_overwrites_unasked(
    cli, table, pretrained, tmp_path, caplog
):
    command = ["train", table, "-o", tmp_path / "model", "--pretrained", pretrained, *BRIEFLY]
    code, out, err = cli(*command)
    assert code == 0, err
    assert "Holding out 27 records" in caplog.text and "Flood" in out
    scope = {"spacy": spacy}
    exec(out.splitlines()[-1].strip(), scope)
    assert scope["nlp"].pipe_names == ["sentence_splitter", "theed"]
    assert sorted(p.name for p in (tmp_path / "model").iterdir()) == [
        "config.cfg",
        "model-best",
        "model-data",
    ]
    code, _, err = cli(*command)
    assert code == 1 and "--overwrite" in err
    assert cli(*command, "--overwrite", "--training.max_steps=2")[0] == 0


def test_train_takes_edited_concepts_and_keeps_the_bases_other_components(
    cli, table, pretrained, tmp_path
):
    path = tmp_path / "concepts.json"
    code, out, _ = cli("concepts", table, "-o", path)
    assert code == 0 and "Flood\n  superordinate: " in out
    srsly.write_json(path, {**srsly.read_json(path), "Fire": ["blaze"]})
    options = ["--pretrained", pretrained, "--concepts", path, "--base", "english", *BRIEFLY]
    code, _, err = cli("train", table, "-o", tmp_path / "model", *options)
    assert code == 0, err
    nlp = spacy.load(tmp_path / "model" / "model-best")
    assert nlp.get_pipe("theed").concepts["Fire"].subordinate == {"blaze": 1}
    doc = nlp("The storm caused a flood.")
    assert len(doc.cats) == 8
    assert [(k.cause.text, k.effect.text) for k in doc._.causal_links] == [("storm", "flood")]


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
def test_ctrl_c_leaves_the_best_checkpoint_usable(table, pretrained, tmp_path):
    command = [sys.executable, "-m", "spacy_events.cli", "train", table, "-o", tmp_path / "model"]
    command += ["--pretrained", pretrained, "--training.patience", "0", "--training.max_steps", "0"]
    with subprocess.Popen(
        command,
        stderr=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler),
    ) as process:
        deadline = time.time() + 120
        while not list(tmp_path.glob("*/model-best")):
            assert time.time() < deadline and process.poll() is None
            time.sleep(0.001)
        process.send_signal(signal.SIGINT)
        assert b"spacy.load" in process.communicate(timeout=120)[0]
    assert len(spacy.load(tmp_path / "model" / "model-best")("A fire.").cats) == 8


def test_a_full_disk_leaves_earlier_results_whole(
    cli, fast, table, pretrained, tmp_path, monkeypatch
):
    def full(*_, **__):
        raise OSError(28, "No space left on device")

    fast.to_disk(tmp_path / "model-best")
    (tmp_path / "out.jsonl").write_text("earlier")
    monkeypatch.setattr("spacy.language.Language.to_disk", full)
    code, _, err = cli("train", table, "-o", tmp_path, "--overwrite", "--pretrained", pretrained)
    assert code == 1 and "No space left" in err
    assert spacy.load(tmp_path / "model-best").pipe_names == fast.pipe_names
    monkeypatch.setattr("spacy_events.streaming.annotate", full)
    assert cli("extract", table, "--pipeline", fast.path, "-o", tmp_path / "out.jsonl")[0] == 1
    assert (tmp_path / "out.jsonl").read_text() == "earlier"
    assert not list(tmp_path.glob(".*"))


def test_a_killed_run_leaves_earlier_results_whole(tmp_path):
    output = tmp_path / "out.jsonl"
    output.write_text("earlier")
    srsly.write_jsonl(tmp_path / "in.jsonl", ({"text": text} for text in TEXTS * 20_000))
    command = [sys.executable, "-m", "spacy_events.cli", "extract", "in.jsonl", "-o", output]
    with subprocess.Popen(command, cwd=tmp_path) as process:
        while not any(draft.stat().st_size for draft in tmp_path.glob(".*/*")):
            assert process.poll() is None
            time.sleep(0.05)
        process.kill()
    assert output.read_text() == "earlier"


def test_held_out_records_share_no_document_or_text_with_train():
    records = [
        {"doc_id": f"d{i // 3}", "text": f"text {i % 50}", "labels": ["A"]} for i in range(60)
    ]
    train, dev = hold_out(records, seed=1)
    assert (train, dev) == hold_out(records, seed=1) != hold_out(records, seed=2)
    assert len(train) + len(dev) == 60 and dev
    for key in "doc_id", "text":
        assert not {r[key] for r in train} & {r[key] for r in dev}


@pytest.mark.parametrize(
    ("lang", "model"), [("en", "MiniLM-L6"), ("zh", "chinese"), ("de", "multilingual")]
)
def test_config_picks_the_components_and_the_languages_model(cli, table, tmp_path, lang, model):
    assert cli("config", table, "--lang", lang, "-o", tmp_path / "c.cfg")[0] == 0
    config = spacy.util.load_config(tmp_path / "c.cfg")
    assert (config["nlp"]["lang"], config["nlp"]["pipeline"][1:]) == (lang, ["theed"])
    assert model in config["paths"]["pretrained"]


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("train missing.csv -o m", "missing.csv does not exist"),
        ("train TABLE -o m --lang qq", "--lang qq"),
        ("train TABLE -o m --preset quick", "fast, accurate, paper"),
        ("train TABLE -o m --components causal", "annotates only theed"),
        ("train TABLE -o m --pretrained nowhere/model", "--pretrained"),
        ("train TABLE -o m --nothing.here 1", "nothing"),
        ("train TABLE -o m --training.max_stepz 1", "max_stepz"),
        ("train TABLE -o m --preset paper --pretrained xx_none", "spacy download xx_none"),
        ("train bad.jsonl -o m", "bad.jsonl, line 2"),
        ("extract TABLE --pipeline nowhere", "Can't load the pipeline"),
        ("extract TABLE -o out.pdf", ".graphml"),
        ("extract TABLE -o TABLE", "also an input"),
        ("evaluate english TABLE --errors out.pdf", ".csv"),
    ],
)
def test_a_mistake_ends_in_one_message(cli, table, tmp_path, monkeypatch, command, message):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "bad.jsonl").write_text('{"text": "a", "labels": ["A"]}\n{"text": 3}\n')
    code, _, err = cli(*(table if word == "TABLE" else word for word in command.split()))
    assert code == 1 and message in err and "Traceback" not in err
    assert not (tmp_path / "m").exists()


def test_skip_invalid_counts_what_it_left_out(cli, tmp_path):
    (tmp_path / "a.jsonl").write_text('{"text": "a", "labels": ["A"]}\n{"text": 3}\n')
    code, _, err = cli(
        "convert", tmp_path / "a.jsonl", "-o", tmp_path / "b.spacy", "--skip-invalid"
    )
    assert code == 0 and "line 2" in err and "left out: 1" in err
    code, out, _ = cli("check", tmp_path / "b.spacy")
    assert code == 0 and "too rare" in out.lower()


def test_evaluate_prints_and_saves_scores_and_lists_errors_most_confident_first(
    cli, fast, tmp_path
):
    paths = ["-o", tmp_path / "scores.json", "--errors", tmp_path / "errors.csv"]
    code, out, _ = cli("evaluate", fast.path, SAMPLE / "test.jsonl", *paths)
    assert code == 0
    for part in "  Flood", "Events, exact trigger", "within a sentence", "across sentences":
        assert part in out
    scores = srsly.read_json(tmp_path / "scores.json")
    with (tmp_path / "errors.csv").open(encoding="utf-8-sig") as file:
        errors = list(csv.DictReader(file))
    confidences = [float(row["confidence"]) for row in errors]
    assert confidences == sorted(confidences, reverse=True)
    wrong = sum(t["found"] + t["gold"] - 2 * t["right"] for t in scores["types_per_type"].values())
    assert sum(row["task"] == "types" for row in errors) == wrong > 0
    assert "Events" not in cli("evaluate", fast.path, SAMPLE / "test.jsonl", "--gold-events")[1]


def test_plain_spacy_evaluate_and_apply_work_on_our_files(cli, fast, tmp_path):
    data, applied = tmp_path / "dev.spacy", tmp_path / "applied.spacy"
    cli("convert", SAMPLE / "dev.jsonl", "-o", data)
    theirs, ours = (
        spacy_evaluate(str(fast.path), data, spans_key="events"),
        evaluate(fast, [data])[0],
    )
    assert (theirs["cats_score"], theirs["spans_events_f"]) == (ours["types_f"], ours["events_f"])
    apply(data, applied, str(fast.path), "text", batch_size=8, n_process=1)
    assert all("links" in record["predicted"] for record in read_records([applied]))


def test_extract_keeps_and_uses_what_the_input_annotates():
    nlp, text = spacy.load(ENGLISH), "The storm caused a flood."
    events = [{"id": "x", "start": 4, "end": 9, "note": 1}, {"id": "y", "start": 19, "end": 23}]
    given = {"id": 7, "text": text, "labels": ["Mine"], "events": events, "site": "north"}
    bare, kept, complete = extract([{"text": text}, given, {**given, "links": []}], nlp)
    assert bare["predicted"] == ["labels", "sentences", "events", "links"]
    assert bare["sentences"][0]["evidence"]["Catastrophe"] == [4, 9]
    assert {key: kept[key] for key in given} == given
    assert kept["predicted"] == ["sentences", "links"]
    assert complete["links"] == [] and complete["predicted"] == ["sentences"]
    [afresh] = extract([given], nlp, overwrite=True)
    assert afresh == {**bare, "id": 7, "site": "north"}
    whole = {"text": text, "events": [events[0], {**events[1], "end": 24}]}
    [link] = next(extract([whole], nlp))["links"]
    assert (link["cause"], link["effect"]) == ("x", "y")


def test_extract_reports_bad_records_does_the_rest_and_fails_at_the_end(cli, fast, tmp_path):
    path = tmp_path / "reports.jsonl"
    srsly.write_jsonl(
        path, [{"text": TEXTS[0]}, {"txt": 1}, {"text": "a" * 1_000_001}, {"text": ""}]
    )
    code, out, err = cli("extract", path, "--pipeline", fast.path)
    assert code == 1 and "line 2" in err and "1,000,001 characters" in err
    assert [record["text"] for record in lines(out)] == [TEXTS[0], ""]


def test_predictions_can_be_read_back_as_gold(cli, fast, tmp_path):
    (tmp_path / "in").mkdir()
    for i, text in enumerate(TEXTS):
        (tmp_path / "in" / f"{i}.txt").write_text(text)
    for name in "out.jsonl", "out.spacy":
        assert (
            cli("extract", tmp_path / "in", "--pipeline", fast.path, "-o", tmp_path / name)[0] == 0
        )
        cli("evaluate", fast.path, tmp_path / name, "-o", tmp_path / "scores.json")
        scores = srsly.read_json(tmp_path / "scores.json")
        assert scores["types_f"] == scores["events_f"] == scores["links_f"] == 1


def stream(n):
    return ({"id": i, "text": f"{TEXTS[i % 5]} Word{i}x."} for i in range(n))


def test_two_processes_give_the_same_records_in_order(fast, monkeypatch):
    monkeypatch.setattr("spacy_events.streaming._CHARACTERS_PER_BATCH", 500)
    assert list(extract(stream(200), fast, n_process=2)) == list(extract(stream(200), fast))


def test_ray_gives_the_same_records_in_order(fast, monkeypatch):
    ray = pytest.importorskip("ray")
    monkeypatch.setattr("spacy_events.streaming._CHARACTERS_PER_BATCH", 2000)
    monkeypatch.setattr("spacy_events.streaming._BATCHES_PER_RAY_ROUND", 3)
    ray.init("local", num_cpus=1, include_dashboard=False, _node_ip_address="127.0.0.1")
    try:
        assert list(extract(stream(100), fast, ray="local")) == list(extract(stream(100), fast))
    finally:
        ray.shutdown()


def test_a_stream_of_ever_new_words_leaves_nothing_behind(fast, monkeypatch):
    nlp = spacy.load(fast.path)
    expected = list(extract(stream(1500), spacy.load(fast.path)))
    monkeypatch.setattr("spacy_events.extraction._MOST_STRINGS", 0)
    monkeypatch.setattr("spacy_events.encoders.pieces._MOST_CACHED", 100)
    monkeypatch.setattr("spacy_events.streaming._CHARACTERS_PER_BATCH", 5000)
    before = len(nlp.vocab.strings)
    found = list(extract(stream(1500), nlp))
    assert [r["events"] for r in found] == [r["events"] for r in expected]
    assert len(nlp.vocab.strings) < before + 50
    assert len(nlp.get_pipe("theed").model.layers[0].shims[0].module.embed._entries) < 300


def test_the_installed_command_reads_standard_input_with_the_english_pipeline(tmp_path):
    text = "The frost caused a shortage."
    done = python("-m", "spacy_events.cli", "extract", "-", input=text, cwd=tmp_path)
    [record] = lines(done.stdout)
    assert (done.returncode, done.stderr, len(record["links"])) == (0, "", 1)
    assert spacy.load(ENGLISH).meta["name"] == "events_sm"
