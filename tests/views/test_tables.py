import csv
import tracemalloc

import openpyxl
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from openpyxl.utils.escape import unescape

from spacy_events.errors import InputError
from spacy_events.views import tables
from spacy_events.views.outputs import write_output
from spacy_events.views.report import visible


def read(path):
    """Rows of text by column name, as Excel shows them."""
    if path.suffix == ".csv":
        with path.open(encoding="utf-8-sig", newline="") as file:
            header, *rows = csv.reader(file)
    else:
        cells = list(openpyxl.load_workbook(path).active.rows)
        assert not {cell.data_type for row in cells for cell in row} & {"f", "e"}
        header, *rows = [
            ["" if cell.value is None else unescape(str(cell.value)) for cell in row]
            for row in cells
        ]
    assert len(set(header)) == len(header)
    return [dict(zip(header, row, strict=True)) for row in rows]


@pytest.fixture(params=[".csv", ".xlsx"])
def table(request, tmp_path):
    def write(records, rows="reports"):
        path = tmp_path / f"out{request.param}"
        write_output(iter(records), path, rows=rows)
        return read(path)

    return write


def test_a_row_per_report_keeps_the_users_columns(table, storm, chinese):
    first, second = table([storm, chinese | {"tags": ["甲", 2], "serial": 10**18 + 1}])
    assert first == {
        "id": "007",
        "site": "Leeds",
        "text": storm["text"],
        "tags": "",
        "serial": "",
        "event_types": "Storm; Flood; Escaping",
        "events": "storm (Storm); flood (Flood); fled (Escaping)",
        "causal_links": "storm (Storm) → flood (Flood) 0.90; flood (Flood) → fled (Escaping) 0.60",
        "link_count": "2",
    }
    assert (second["id"], second["site"], second["tags"]) == ("#2", "", '["甲", 2]')
    assert second["serial"] == "1000000000000000001"
    assert second["causal_links"] == "地震 → 倒塌; 倒塌 ↔ 撤离"


def test_a_row_per_link_has_its_sentences(table, storm, chinese):
    rows = table([storm, {"text": "Nothing."}, chinese], "links")
    assert [(row["cause"], row["effect"], row["directed"]) for row in rows] == [
        ("storm", "flood", "True"),
        ("flood", "fled", "True"),
        ("地震", "倒塌", "True"),
        ("倒塌", "撤离", "False"),
    ]
    assert rows[1]["cause_sentence"] == "The storm caused a flood."
    assert rows[1]["effect_sentence"] == "People fled."
    assert (rows[1]["site"], rows[1]["score"], rows[1]["effect_type"]) == (
        "Leeds",
        "0.6",
        "Escaping",
    )
    assert rows[2]["cause_sentence"] == chinese["text"]


def test_a_row_per_type_includes_types_that_no_sentence_has(table, storm):
    fire = {"text": "Fire.", "events": [{"start": 0, "end": 4, "label": "Fire"}]}
    rows = table([storm, fire, fire | {"events_cover": []}], "types")
    assert [(row["type"], row["score"], row["evidence"], row["sentence"]) for row in rows] == [
        ("Storm", "0.9", "The storm", "The storm caused a flood."),
        ("Flood", "0.8", "", "The storm caused a flood."),
        ("Escaping", "0.7", "", "People fled."),
        ("Fire", "", "", ""),
        ("Fire", "", "", ""),
    ]


def test_a_table_with_no_rows_has_its_header(tmp_path):
    write_output([{"text": "Calm."}], tmp_path / "out.xlsx", rows="types")
    sheet = openpyxl.load_workbook(tmp_path / "out.xlsx").active
    assert list(sheet.values) == [("id", "type", "score", "evidence", "sentence")]


def test_our_columns_give_way_to_the_users(table, storm):
    row = table([storm | {"cause": "weather", "Cause 2": "drains", "SCORE": 5}], "links")[0]
    assert (row["cause"], row["Cause 2"], row["cause 3"]) == ("weather", "drains", "storm")
    assert (row["SCORE"], row["score 2"]) == ("5", "0.9")


@pytest.mark.parametrize("rows", ["reports", "types", "links"])
@pytest.mark.parametrize("string", ["=1+1", "+A1", "-1+2", "@SUM(1)", " =1", "\t=1", "＝1"])
def test_no_csv_cell_is_a_formula(tmp_path, made_of, rows, string):
    write_output([made_of(string)], tmp_path / "out.csv", rows=rows)
    (row,) = read(tmp_path / "out.csv")
    assert row["id"] == f"'{string}"
    assert not any(cell.lstrip().startswith(tuple("=+-@＝")) for cell in [*row, *row.values()])


@pytest.mark.parametrize("string", ["=1+1", "#N/A", "_x0041_", "007", " a\nb "])
def test_xlsx_text_stays_as_it_is(tmp_path, made_of, string):
    write_output([made_of(string)], tmp_path / "out.xlsx")
    assert read(tmp_path / "out.xlsx")[0][f"{string} column"] == string


def test_numbers_are_not_taken_for_formulas(table):
    (row,) = table([{"text": "", "a": -3, "b": "-3.5", "c": float("nan"), "d": 0}])
    assert [row[name] for name in "abcd"] == ["-3", "-3.5", "NaN", "0"]


def test_excel_is_told_that_csv_is_utf8(tmp_path, chinese):
    write_output([chinese], tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_bytes().startswith(b"\xef\xbb\xbf")


def test_control_characters_show_as_signs(table):
    assert table([{"text": "a\x00b\x1bc\ud800d\uffff"}])[0]["text"] == "a␀b␛c�d�"


@pytest.mark.parametrize("unit", ["word ", "😀", "a_x0041_"])
def test_text_too_long_for_a_cell_goes_on_in_the_next(table, caplog, unit):
    text = unit * 20_000
    short, long = table([{"text": "Short.", "site": "a"}, {"text": text, "site": "b"}])
    parts = [value for name, value in long.items() if name.startswith("text")]
    assert "".join(parts) == text
    assert max(len(part.encode("utf-16-le")) // 2 for part in parts) <= 32_767
    assert (short["text"], short["site"], long["site"]) == ("Short.", "a", "b")
    assert "continued" in caplog.text


@pytest.mark.parametrize(("n", "sizes"), [(1, [1]), (6, [3, 3]), (7, [3, 3, 1])])
def test_rows_past_a_full_sheet_go_on_the_next(tmp_path, monkeypatch, n, sizes):
    monkeypatch.setattr(tables, "MAX_ROWS", 4)
    write_output(({"id": i, "text": "a"} for i in range(n)), tmp_path / "out.xlsx")
    sheets = [[row[0] for row in s.values] for s in openpyxl.load_workbook(tmp_path / "out.xlsx")]
    assert [(sheet[0], len(sheet) - 1) for sheet in sheets] == [("id", size) for size in sizes]
    assert [i for sheet in sheets for i in sheet[1:]] == list(range(n))


def test_a_csv_too_long_for_excel_is_whole_and_says_so(tmp_path, monkeypatch, caplog):
    monkeypatch.setattr(tables, "MAX_ROWS", 4)
    write_output([{"text": "a"}] * 4, tmp_path / "out.csv")
    assert len(read(tmp_path / "out.csv")) == 4
    assert "use .xlsx" in caplog.text


def test_too_many_columns_for_excel_is_an_error(tmp_path, monkeypatch, storm):
    monkeypatch.setattr(tables, "MAX_COLUMNS", 4)
    with pytest.raises(InputError, match="columns"):
        write_output([storm], tmp_path / "out.xlsx")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("name", ["out.csv", "out.xlsx"])
def test_memory_does_not_grow_with_the_table(tmp_path, name):
    def peak(n):
        tracemalloc.start()
        write_output(({"text": f"{i:x>5000}"} for i in range(n)), tmp_path / name)
        size = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return size

    assert peak(150) + 1_000_000 > peak(900)


@settings(max_examples=30, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
@given(st.lists(st.text(st.characters(exclude_characters="\r")), min_size=1, max_size=4))
def test_any_text_comes_back(table, texts):
    rows = table([{"text": text} for text in texts])
    for row, text in zip(rows, texts, strict=True):
        assert row["text"] in (visible(text), f"'{visible(text)}")
