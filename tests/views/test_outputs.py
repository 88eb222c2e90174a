import json
import subprocess
import sys

import pytest

from spacy_events.errors import InputError
from spacy_events.views.outputs import ENDINGS, write_output


def untouched():
    pytest.fail("a record was read")
    yield


@pytest.mark.parametrize(
    ("name", "rows", "message"),
    [
        ("out.pdf", "reports", "must end in one of .jsonl"),
        ("file/out.csv", "reports", "can't write in"),
        ("folder.csv", "reports", "is a folder"),
        ("out.csv", "events", "--rows must be one of"),
        ("out.html", "links", "needs a table"),
    ],
)
def test_a_bad_output_fails_before_any_work(tmp_path, name, rows, message):
    (tmp_path / "file").touch()
    (tmp_path / "folder.csv").mkdir()
    with pytest.raises(InputError, match=message):
        write_output(untouched(), tmp_path / name, rows=rows)


@pytest.mark.parametrize("ending", ENDINGS)
def test_a_failed_run_leaves_the_earlier_file(tmp_path, storm, ending):
    def records():
        yield storm
        raise KeyboardInterrupt

    path = tmp_path / f"out{ending}"
    path.write_text("earlier")
    with pytest.raises(KeyboardInterrupt):
        write_output(records(), path)
    assert list(tmp_path.iterdir()) == [path]
    assert path.read_text() == "earlier"


@pytest.mark.parametrize("ending", ENDINGS)
def test_every_format_takes_sparse_records_but_not_none(tmp_path, storm, chinese, ending):
    nulls = dict.fromkeys(["id", "labels", "sentences", "events", "links"]) | {"text": " "}
    full, empty = tmp_path / "new" / f"FULL{ending.upper()}", tmp_path / f"empty{ending}"
    write_output([storm, chinese, {"text": ""}, nulls], full)
    assert full.stat().st_size > 0
    with pytest.raises(InputError, match="no reports"):
        write_output([], empty)
    assert not empty.exists()


def test_json_lines_hold_the_records_as_they_are(tmp_path, storm, chinese):
    write_output([storm, chinese], tmp_path / "out.jsonl")
    lines = (tmp_path / "out.jsonl").read_text(encoding="utf-8").splitlines()
    assert list(map(json.loads, lines)) == [storm, chinese]


def test_importing_the_outputs_loads_no_heavy_library():
    code = "import sys, spacy_events.views.outputs; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"networkx", "openpyxl"} & set(loaded)
