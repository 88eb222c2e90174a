import io
import re

from spacy_events.views.terminal import print_records


class Terminal(io.StringIO):
    def isatty(self):
        return True


def test_each_sentence_is_followed_by_what_was_found(storm, monkeypatch):
    monkeypatch.delenv("FORCE_COLOR", raising=False)
    monkeypatch.setenv("COLUMNS", "80")
    print_records([storm, {"text": "Calm."}], file := io.StringIO())
    assert file.getvalue().splitlines() == [
        "007",
        "The storm caused a flood.",
        "  types  Storm 0.90, Flood 0.80",
        "  events storm (Storm), flood (Flood)",
        "  link   storm (Storm) → flood (Flood) 0.90",
        "It was Monday.",
        "People fled.",
        "  types  Escaping 0.70",
        "  events fled (Escaping)",
        "  link   flood (Flood) → fled (Escaping) 0.60",
        "",
        "#2",
        "Calm.",
        "  no events found",
        "",
    ]


def test_a_record_shows_before_the_next_is_read(storm):
    file, seen = io.StringIO(), []

    def records():
        yield storm
        seen.append(file.getvalue())

    print_records(records(), file)
    assert "People" in seen[0]


def test_text_cannot_style_or_steer_the_terminal(made_of, monkeypatch):
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setenv("COLUMNS", "200")
    print_records([made_of("[/red]:smile:\x1b[2J\x9b\x07\r\u202e.")], file := Terminal())
    plain = re.sub(r"\x1b\[[0-9;]*m", "", file.getvalue())
    assert "[/red]:smile:␛[2J" in plain
    assert plain.replace("\n", "").isprintable()
