"""Streams an IsA graph in Probase's format: `concept<TAB>instance<TAB>frequency`."""

import gzip
import heapq
import math
import zlib
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path

from spacy_events.errors import InputError

BUNDLED_GRAPH = Path(__file__).parent / "data" / "event-graph.tsv.gz"

Neighbours = dict[str, dict[str, float]]
"""Word -> the phrases next to it in one direction -> frequency."""


def most_frequent(frequencies: Mapping[str, float], limit: int | None = None) -> dict[str, float]:
    """The `limit` most frequent phrases, or all of them, in falling order. Ties go by spelling."""
    count = len(frequencies) if limit is None else limit
    return dict(heapq.nsmallest(count, frequencies.items(), key=lambda item: (-item[1], item[0])))


def read_graph(path: Path, words: Collection[str], limit: int) -> tuple[Neighbours, Neighbours]:
    """The `limit` most frequent concepts above, and instances below, each lower-case word.

    Memory grows with `words` and `limit`, not with the file. Lines that repeat a pair add up
    while the pair is among its word's `limit + 500` most frequent.
    """
    above: Neighbours = {word: {} for word in words}
    below: Neighbours = {word: {} for word in words}
    room = limit + 500

    def add(neighbours: Neighbours, word: str, phrase: str, frequency: float) -> None:
        found = neighbours[word]
        found[phrase] = found.get(phrase, 0.0) + frequency
        if len(found) > 2 * room:
            neighbours[word] = most_frequent(found, room)

    for concept, instance, frequency in _edges(path):
        if instance in above:
            add(above, instance, concept, frequency)
        if concept in below:
            add(below, concept, instance, frequency)
    return (
        {word: most_frequent(found, limit) for word, found in above.items()},
        {word: most_frequent(found, limit) for word, found in below.items()},
    )


def _edges(path: Path) -> Iterator[tuple[str, str, float]]:
    """Each line's concept, instance and frequency, in lower case, less those that say nothing."""
    opener = gzip.open if path.suffix == ".gz" else open
    try:
        with opener(path, "rt", encoding="utf-8-sig") as lines:
            for number, line in enumerate(lines, 1):
                try:
                    concept, instance, count = line.lower().split("\t")
                    frequency = float(count)
                except ValueError:
                    if line.isspace():
                        continue
                    frequency = math.nan
                if not 0 <= frequency < math.inf:
                    raise InputError(
                        f"{path}, line {number}: expected concept<TAB>instance<TAB>frequency, with"
                        f" a frequency of 0 or more and no header; found {line[:80].rstrip()!r}."
                    )
                concept, instance = concept.strip(), instance.strip()
                if frequency and concept and instance and concept != instance:
                    yield concept, instance, frequency
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8 text. Save the graph as UTF-8.") from error
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"Can't read the concept graph {path}: {error}") from error
