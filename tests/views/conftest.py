import pytest


def event(text, name, words, label=None):
    start = text.index(words)
    return {"id": name, "start": start, "end": start + len(words), "label": label}


@pytest.fixture
def storm():
    """A predicted record with a link in one sentence and one across three."""
    text = "The storm caused a flood. It was Monday. People fled."
    events = [
        event(text, "e1", "storm", "Storm"),
        event(text, "e2", "flood", "Flood"),
        event(text, "e3", "fled", "Escaping"),
    ]
    events[2]["arguments"] = [{"role": "subject", "start": 41, "end": 47}]
    first = {"labels": ["Storm", "Flood"], "scores": {"Storm": 0.9, "Flood": 0.8}}
    return {
        "id": "007",
        "site": "Leeds",
        "text": text,
        "labels": ["Storm", "Flood", "Escaping"],
        "sentences": [
            {"start": 0, "end": 25, **first, "evidence": {"Storm": [0, 9]}},
            {"start": 26, "end": 40, "labels": []},
            {"start": 41, "end": 53, "labels": ["Escaping"], "scores": {"Escaping": 0.7}},
        ],
        "events": events,
        "links": [
            {"cause": "e1", "effect": "e2", "score": 0.9},
            {"cause": "e2", "effect": "e3", "score": 0.6},
            {"cause": "e1", "effect": "e3", "label": "follow"},
        ],
        "predicted": ["labels", "sentences", "events"],
    }


@pytest.fixture
def chinese():
    """No id, no sentences, no types, and a link with no direction."""
    text = "地震造成房屋倒塌，居民已经撤离。"
    return {
        "text": text,
        "events": [event(text, 1, "地震"), event(text, 2, "倒塌"), event(text, 3, "撤离")],
        "links": [{"cause": 1, "effect": 2}, {"cause": 2, "effect": 3, "directed": False}],
    }


@pytest.fixture
def made_of():
    """A record in which one string is the id, a column, the text, the types and a role."""

    def make(string):
        size = len(string)
        cause = {"id": "a", "start": 0, "end": size, "label": string}
        cause["arguments"] = [{"role": string, "start": 0, "end": size}]
        return {
            f"{string} column": string,
            "id": string,
            "text": f"{string} x",
            "sentences": [
                {"start": 0, "end": size + 2, "labels": [string], "evidence": {string: [0, size]}}
            ],
            "events": [cause, {"id": "b", "start": size + 1, "end": size + 2}],
            "links": [{"cause": "a", "effect": "b"}],
        }

    return make
