"""The concepts above and below each event type, and their confidences (Section 3.4)."""

import json
import math
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Literal, get_args

from spacy_events.errors import InputError
from spacy_theed.graph import BUNDLED_GRAPH, most_frequent, read_graph

ConfidenceMethod = Literal["paper", "frequency", "uniform"]

_DIRECTIONS = ("superordinate", "subordinate")
_FUNCTION_WORDS = re.compile(
    "an?|the|and|or|of|to|in|on|at|by|for|from|with|up|out|off|be|being|is|has|have|having|other"
)
# Endings and what they may stand for, likeliest first: "hoping" is "hope" before it is "hop".
_INFLECTIONS = (
    (r"(..)ie[sd]$", r"\1y"),
    (r"^(.)ying$", r"\1ie"),
    (r"(..[^s])s$", r"\1"),
    (r"(..[sxzho])es$", r"\1"),
    (r"((?:^|[^aeiou])[aeiou][^aeiouwxy])(?:ing|ed)$", r"\1e"),
    (r"([aeiouy].+|.[aeiouy])(?:ing|ed)$", r"\1"),
    (r"([aeiouy].+|.[aeiouy])(?:ing|ed)$", r"\1e"),
    (r"([aeiou])(.)\2(?:ing|ed)$", r"\1\2"),
)


@dataclass(frozen=True)
class TypeConcepts:
    """One type's concepts in each direction: phrase -> frequency, most frequent first."""

    superordinate: dict[str, float]
    subordinate: dict[str, float]


def name_words(label: str) -> list[str]:
    """A type's name as lower-case words, split at punctuation and at changes of case."""
    label = unicodedata.normalize("NFC", label)
    spaced = []
    for before, char, after in zip(f" {label}", label, f"{label[1:]} ", strict=False):
        if char.isupper() and (before.islower() or after.islower()):
            spaced.append(" ")
        # Marks are parts of words in scripts such as Devanagari, though `\w` leaves them out.
        spaced.append(char if unicodedata.category(char)[0] in "LMN" else " ")
    return "".join(spaced).lower().split()


def find_concepts(
    labels: Iterable[str], *, graph: Path | None = None, limit: int = 20
) -> dict[str, TypeConcepts]:
    """Each type's `limit` most frequent concepts each way, from `graph` or the bundled one.

    The first reading of a name that the graph knows is used. A type's result doesn't depend on
    the other labels, and its lists are empty when the graph knows no reading.
    """
    if limit < 1:
        raise InputError(f"The number of concepts must be at least 1, not {limit}.")
    readings = {label: _readings(label) for label in labels}
    terms = {term for options in readings.values() for reading in options for term in reading}
    bases = {term: _base_forms(term) for term in terms}
    above, below = read_graph(Path(graph or BUNDLED_GRAPH), terms.union(*bases.values()), limit)
    known = {word for word in above if above[word] or below[word]}
    # A term stands for itself and for its likeliest base form: "killing" and "kill".
    entries = {
        term: [*({term} & known), *[base for base in bases[term] if base in known][:1]]
        for term in terms
    }

    def look_up(options: list[list[str]]) -> TypeConcepts:
        found = ([entries[term] for term in reading if entries[term]] for reading in options)
        groups: list[list[str]] = next(filter(None, found), [])
        superordinate, subordinate = (
            most_frequent(_blend(_blend(side[word] for word in group) for group in groups), limit)
            for side in (above, below)
        )
        return TypeConcepts(superordinate, subordinate)

    return {label: look_up(options) for label, options in readings.items()}


def _readings(label: str) -> list[list[str]]:
    """Lists of terms to look up, best first: a level as one phrase, then word by word.

    In `Justice:Arrest-Jail` the last level names the type, and the parent is a last resort.
    """
    readings = []
    for level in reversed(re.split(r"[:.>]", label)):
        words = name_words(level)
        readings += [[" ".join(words)], ["-".join(words)]]
        readings.append([word for word in words if not _FUNCTION_WORDS.fullmatch(word)])
    return readings


def _base_forms(term: str) -> list[str]:
    """What an English term may be an inflection of: "heart attacks", "giving up"."""
    words = term.split(" ")
    return [
        " ".join([*words[:i], re.sub(ending, base, word), *words[i + 1 :]])
        for i, word in enumerate(words)
        for ending, base in _INFLECTIONS
        if re.search(ending, word)
    ]


def _blend(lists: Iterable[dict[str, float]]) -> dict[str, float]:
    """The mean of several lists at one scale, so that a common word can't drown a rare one."""
    filled = [(phrases, sum(phrases.values())) for phrases in lists if phrases]
    if len(filled) == 1:
        return filled[0][0]
    scale = sum(total for _, total in filled)
    blended: dict[str, float] = defaultdict(float)
    for phrases, total in filled:
        for phrase, frequency in phrases.items():
            blended[phrase] += frequency / total * scale / len(filled) ** 2
    return {phrase: float(f"{frequency:.4g}") for phrase, frequency in blended.items()}


def confidences(
    concepts: Mapping[str, TypeConcepts], method: ConfidenceMethod
) -> dict[str, TypeConcepts]:
    """Weights that sum to 1 in each list. An empty list becomes the type's name.

    `paper` (Eq. 7 and 8) divides a concept's frequency by its sum over the types, `frequency`
    takes it as it is, and `uniform` ignores it.
    """
    if method not in get_args(ConfidenceMethod):
        choices = ", ".join(get_args(ConfidenceMethod))
        raise InputError(f"Unknown confidence method {method!r}. Choose one of: {choices}.")

    def weigh(direction: str) -> Iterable[dict[str, float]]:
        lists = {label: getattr(found, direction) for label, found in concepts.items()}
        totals: dict[str, float] = defaultdict(float)
        for phrases in lists.values():
            for phrase, frequency in phrases.items():
                totals[phrase] += frequency
        for label, phrases in lists.items():
            weights = {
                phrase: count / {"paper": totals[phrase], "frequency": 1, "uniform": count}[method]
                for phrase, count in phrases.items()
            } or {" ".join(name_words(label)) or label: 1.0}
            total = sum(weights.values())
            yield most_frequent({phrase: weight / total for phrase, weight in weights.items()})

    return dict(zip(concepts, map(TypeConcepts, *map(weigh, _DIRECTIONS)), strict=True))


def concepts_to_json(concepts: Mapping[str, TypeConcepts]) -> dict[str, Any]:
    """The content of a `concepts.json`, which `read_concepts` reads back."""
    return {label: asdict(found) for label, found in concepts.items()}


def read_concepts(path: Path | str) -> dict[str, TypeConcepts]:
    """Read a `concepts.json`. A plain list of phrases for a type gives its subordinate concepts."""

    def unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        content = {}
        for key, value in pairs:
            if key in content:
                raise InputError(f"{path}: {key!r} appears twice in one object. Keep one.")
            content[key] = value
        return content

    try:
        content = json.loads(Path(path).read_bytes(), object_pairs_hook=unique, parse_int=float)
    except OSError as error:
        raise InputError(f"Can't read the concepts file {path}: {error.strerror}.") from error
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8 text. Save it as UTF-8.") from error
    except json.JSONDecodeError as error:
        raise InputError(f"{path}, line {error.lineno}: not valid JSON: {error.msg}.") from error
    if not isinstance(content, dict):
        raise InputError(f'{path}: expected an object of types, such as {{"Fire": ["blaze"]}}.')
    return {label: _read_type(entry, f"{path}, type {label!r}") for label, entry in content.items()}


def _read_type(entry: object, where: str) -> TypeConcepts:
    if isinstance(entry, list):
        entry = {"subordinate": entry}
    if not isinstance(entry, dict) or not entry.keys() <= set(_DIRECTIONS):
        found = sorted(entry.keys() - _DIRECTIONS) if isinstance(entry, dict) else entry
        raise InputError(
            f'{where}: expected a list of phrases, or an object with "superordinate" and'
            f' "subordinate", but found {found!r}.'
        )
    return TypeConcepts(*(_read_list(entry.get(key, []), f"{where}, {key}") for key in _DIRECTIONS))


def _read_list(entry: object, where: str) -> dict[str, float]:
    if not isinstance(entry, list | dict):
        raise InputError(
            f"{where}: expected a list of phrases or an object of frequencies, but found {entry!r}."
        )
    phrases: dict[str, float] = defaultdict(float)
    for phrase in entry:
        if not isinstance(phrase, str) or not phrase.strip():
            raise InputError(f"{where}: a concept must be a word or phrase, not {phrase!r}.")
        frequency = entry[phrase] if isinstance(entry, dict) else 1.0
        if not isinstance(frequency, float) or not 0 < frequency < math.inf:
            raise InputError(
                f"{where}: the frequency of {phrase!r} must be a number above 0, not {frequency!r}."
            )
        phrases[" ".join(phrase.split())] += frequency
    return most_frequent(phrases)
