"""Offsets and links as other formats give them, turned into those of a record."""

from collections.abc import Iterable, Sequence

from ...errors import InputError
from ..records import Record
from .source import logger


class TokenText:
    """A text made of tokens: spaces within a sentence, and a line break between sentences."""

    def __init__(self, sentences: Sequence[Sequence[str]]) -> None:
        self.text = "\n".join(" ".join(words) for words in sentences)
        self.sentences: list[list[list[int]]] = []
        start = 0
        for words in sentences:
            if isinstance(words, str):
                raise InputError(f"tokens must be a list of words, but here is {words[:40]!r}")
            self.sentences.append([])
            for word in words:
                self.sentences[-1].append([start, start + len(word)])
                start += len(word) + 1
            start += not words

    def span(self, start: int, end: int, sentence: int = 0) -> Record:
        """The characters of a sentence's tokens from `start` up to, and without, `end`."""
        require_offsets(start, end, sentence)
        if not 0 <= sentence < len(self.sentences):
            raise InputError(f"there is no sentence {sentence}; they count from 0")
        tokens = self.sentences[sentence]
        if not 0 <= start < end <= len(tokens):
            raise InputError(f"tokens {start} to {end} are not in a sentence of {len(tokens)}")
        return {"start": tokens[start][0], "end": tokens[end - 1][1]}

    def record(self) -> Record:
        bounds = [(tokens[0][0], tokens[-1][1]) for tokens in self.sentences if tokens]
        return {
            "text": self.text,
            "sentences": [{"start": start, "end": end} for start, end in bounds if start < end],
            "tokens": [at for tokens in self.sentences for at in tokens if at[0] < at[1]],
        }


def require_offsets(*offsets: object) -> None:
    for offset in offsets:
        if type(offset) is not int:
            raise InputError(f"an offset is {offset!r}; write it as a whole number, without quotes")


def in_text_order(events: Iterable[Record]) -> list[Record]:
    return sorted(events, key=lambda event: (event["start"], event["end"]))


def numbered(events: Iterable[Record]) -> list[Record]:
    """Events in text order, with the ids e1, e2 and so on."""
    return [{"id": f"e{n}", **event} for n, event in enumerate(in_text_order(events), 1)]


def usable_links(links: Iterable[Record], events: list[Record], name: str) -> list[Record]:
    """A published corpus's links, once each, less the slips that its users can't correct."""
    ids = {event["id"] for event in events}
    kept: dict[tuple[str, ...], Record] = {}
    for link in links:
        cause, effect = link["cause"], link["effect"]
        if cause != effect and {cause, effect} <= ids:
            kept.setdefault((cause, effect, link.get("label", "cause")), link)
        else:
            fault = "joins an event to itself" if cause == effect else "names no event"
            logger.warning(
                f"{name}: left out the {link.get('label', 'cause')} link from {cause} to {effect}, "
                f"which {fault}."
            )
    return list(kept.values())
