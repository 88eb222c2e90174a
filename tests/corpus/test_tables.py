import csv
import io
from datetime import datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from openpyxl import Workbook

from spacy_events.corpus.reading import read_records
from spacy_events.errors import InputError

CLEAN = 'text,label\n"Smoke, then\nflames.",Fire|Injury\nA quiet day.,None\n'


def labels(records):
    return [record.get("labels") for record in records]


def column(*cells):
    return "text,label\n" + "".join(f"text {n},{cell}\n" for n, cell in enumerate(cells))


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        'sep=;\ntext;label\n"Smoke, then\nflames.";Fire|Injury\nA quiet day.;None\n',
        CLEAN.replace("text,label", " Text , LABELS "),
        CLEAN.replace("text,label", "Description,Event type"),
        "Report,\nMade on,Monday\n\n" + CLEAN + ",\n\n",
        CLEAN.replace("Fire|Injury", " Fire | Injury |").replace("None", "NA"),
        CLEAN.replace("Fire|Injury", "\"['Fire', 'Injury']\"").replace("None", "[]"),
        CLEAN.replace("Injury", "Injury,").replace("None", "None,"),
        CLEAN.replace("A quiet", "text,label\nA quiet"),
    ],
)
def test_a_table_as_people_save_it_reads_like_a_clean_one(save, read, saved):
    assert read(save("a.csv", saved)) == [
        {"text": "Smoke, then\nflames.", "labels": ["Fire", "Injury"]},
        {"text": "A quiet day.", "labels": []},
    ]


@settings(derandomize=True, database=None, deadline=None, max_examples=60)
@given(
    st.lists(st.text('a é😀,;|\t\n"').map(lambda text: f"x{text}x"), min_size=1, max_size=5),
    st.sampled_from(",;\t"),
)
def test_any_text_survives_any_separator(tmp_path_factory, read, texts, delimiter):
    saved = io.StringIO()
    csv.writer(saved, delimiter=delimiter).writerows(
        [("text", "label"), *((t, "A") for t in texts)]
    )
    path = tmp_path_factory.getbasetemp() / "any.csv"
    path.write_bytes(saved.getvalue().encode())
    assert [record["text"] for record in read(path)] == texts


@pytest.mark.parametrize(
    ("cells", "blank", "expected"),
    [
        (["Fire", ""], None, [["Fire"], []]),
        (["Fire", "", "NA"], None, [["Fire"], None, []]),
        (["Fire", ""], "unlabelled", [["Fire"], None]),
        (["", "None"], "none", [[], []]),
    ],
)
def test_what_a_blank_label_means(save, read, cells, blank, expected):
    assert labels(read(save("a.csv", column(*cells)), blank=blank)) == expected


@pytest.mark.parametrize("cells", [[""] * 19 + ["Fire"], ["Fire"] * 30 + [""] * 15])
def test_too_many_blanks_are_asked_about_even_when_skipping(save, read, cells):
    path = save("a.csv", column(*cells))
    with pytest.raises(InputError, match="--blank none .* --blank unlabelled"):
        list(read_records([path], on_invalid=print))
    assert len(read(path, blank="none")) == len(cells)


def test_a_run_of_blanks_is_no_surprise_where_most_are_blank(save, read):
    assert labels(read(save("a.csv", column(*(["Fire", *[""] * 4] * 20), *[""] * 7))))[-1] == []


def test_a_gap_among_zeros_is_unknown_and_among_ticks_is_no(save, read):
    zeros = read(save("a.csv", "text,Fire,Flood\na,1,0\nb,1,\nc,,\n"))
    assert labels(zeros) == [["Fire"], ["Fire"], None]
    assert [record.get("label_set") for record in zeros] == [["Fire", "Flood"], ["Fire"], None]
    ticks = read(save("b.csv", "text,Fire,Flood\na,x,\nb,,X\nc,,\n"))
    assert labels(ticks) == [["Fire"], ["Flood"], []]
    assert all(record["label_set"] == ["Fire", "Flood"] for record in ticks)


def test_options_name_the_columns(save, read):
    path = save("a.csv", "Ref,What happened,Fire,Flood,Checked\n7,a,1,0,1\n")
    options = {"text_column": "what_happened", "label_column": "Fire|Flood", "id_column": "ref"}
    assert read(path, **options) == [
        {"id": "7", "text": "a", "Checked": "1", "labels": ["Fire"], "label_set": ["Fire", "Flood"]}
    ]


def test_other_columns_are_kept_in_order_whatever_their_names(save, read):
    [record] = read(save("a.csv", "site,text,events,site,,label\nLyon,a,3,Kent,note,Fire\n"))
    assert list(record) == ["site", "text", "events_", "site_", "column 5", "labels"]
    assert list(record.values()) == ["Lyon", "a", "3", "Kent", "note", ["Fire"]]


def test_a_comma_separates_labels_only_if_each_stands_alone_elsewhere(save, read):
    path = save("a.csv", column("Fire", "Flood", '"Fire, Flood"', '"Slips, trips"'))
    assert labels(read(path))[2:] == [["Fire", "Flood"], ["Slips, trips"]]


def test_unquoted_texts_keep_their_quotes_and_commas(save, read, texts):
    assert (
        read(save("a.tsv", 'text\tlabel\n"Run," he said.\tFire\n'))[0]["text"] == '"Run," he said.'
    )
    assert texts(save("b.csv", "text\nRain, then hail\n"))[0]["text"] == "Rain, then hail"


@pytest.mark.parametrize(
    ("saved", "message"),
    [
        ("what,label\na,Fire\n", "--text-column"),
        ("summary,narrative,label\na,b,Fire\n", "--text-column"),
        ("text,site\na,Lyon\n", "--label-column"),
        ("text,type,urgent\na,Fire,1\n", "--label-column"),
        ("text,label\na,Fire\n,Fire\n", "line 3: the 'text' cell is empty"),
        ("text,label\na,Fire\nRain, then hail,\n", "line 3: the row has 3 cells"),
        ("text,label\na,#REF!\n", "line 2: .* spreadsheet error"),
        ("text,Fire\na,1\nb,0\nc,2\n", "line 4: column 'Fire' has '2'"),
    ],
)
def test_a_doubtful_table_is_a_message(save, read, saved, message):
    with pytest.raises(InputError, match=message):
        read(save("a.csv", saved))


def test_a_stray_quote_costs_one_row(save):
    faults = []
    path = save("a.csv", 'text,label\n"a,Fire\nb,Fire\n"c",Fire\n')
    assert [r["text"] for r in read_records([path], on_invalid=faults.append)] == ["b", "c"]
    assert ["line 2" in str(fault) for fault in faults] == [True]


def test_every_sheet_with_texts_is_read(tmp_path, read, caplog):
    book = Workbook()
    book.active.append(["About this file"])
    for title in "May", "June":
        sheet = book.create_sheet(title)
        for row in [title], [], ["Text", "Fire", "Day"], [title, 1.0, datetime(2020, 1, 2)]:
            sheet.append(row)
    book.save(tmp_path / "a.xlsx")
    assert read(tmp_path / "a.xlsx") == [
        {"text": title, "Day": "2020-01-02", "labels": ["Fire"], "label_set": ["Fire"]}
        for title in ("May", "June")
    ]
    assert "sheet Sheet: passed over" in caplog.text
