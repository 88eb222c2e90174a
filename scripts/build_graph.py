"""Derives the bundled graph of event words from WordNet 3.0.

Usage: python scripts/build_graph.py [WORDNET_FOLDER]
"""

import argparse
import gzip
import io
import math
import warnings
from collections import defaultdict
from functools import cache
from pathlib import Path

import nltk
from nltk.corpus.reader.wordnet import Lemma, Synset, WordNetCorpusReader

from spacy_theed.graph import BUNDLED_GRAPH, Neighbours, most_frequent

LIMIT = 20
SCALE = 1000
# How surely the nouns of a lexicographer file, by its number in lexnames(5WN), name events:
# act, event, phenomenon, process and state.
EVENT_NOUNS = {4: 1.0, 11: 1.0, 19: 0.7, 22: 0.7, 26: 0.5}
# Files whose nouns count only when derived from a verb: cognition, communication, possession.
DERIVED_NOUNS = {9: 0.3, 10: 0.6, 21: 0.3}
STATIVE_VERBS = 42
DERIVED_WEIGHT = 0.5
# By the number of IsA steps between two senses. Synonyms count as kinds of each other.
STEP_WEIGHTS = (1.0, 0.5, 0.05)


class WordNet(WordNetCorpusReader):
    """Reads a plain WordNet folder. Debian's has no `lexnames`, so files go by their numbers."""

    def open(self, file: str) -> io.TextIOBase:
        if file == "lexnames":
            return io.StringIO("".join(f"{number} {number} 0\n" for number in range(45)))
        return super().open(file)

    def map_wn(self, version: str = "wordnet") -> None:
        """Skip the mapping to NLTK's own copy of WordNet, which needs a download."""


def eventness(sense: Synset) -> float:
    """How surely a sense is a kind of event, from 0 to 1."""
    file = int(sense.lexname())
    if sense.pos() == "v":
        return 0.5 if file == STATIVE_VERBS else 1.0
    if sense.instance_hypernyms():
        return 0.0
    if file in DERIVED_NOUNS:
        forms = (form for lemma in sense.lemmas() for form in lemma.derivationally_related_forms())
        return DERIVED_NOUNS[file] * any(form.synset().pos() == "v" for form in forms)
    return EVENT_NOUNS.get(file, 0.0)


def build(wordnet: WordNet) -> Neighbours:
    """Concept -> instance -> frequency, for the pairs among the first `LIMIT` of either word."""

    @cache
    def uses(word: str) -> dict[Synset, float]:
        """A word's count in each sense, smoothed by WordNet's order of senses."""
        return {
            lemma.synset(): lemma.count() + 1 / rank
            for pos in "nvar"
            for rank, lemma in enumerate(wordnet.lemmas(word, pos), 1)
        }

    def strength(lemma: Lemma) -> float:
        """High for a common word that mostly has this sense, if the sense is an event."""
        if not lemma.name().islower() or not (weight := eventness(lemma.synset())):
            return 0.0
        counts = uses(lemma.name())
        count = counts[lemma.synset()]
        return weight * math.log1p(count) * count / sum(counts.values())

    @cache
    def words(sense: Synset) -> dict[str, float]:
        """A sense's own words and those derived from them: "destroy" and "destruction"."""
        found: dict[str, float] = defaultdict(float)
        for lemma in sense.lemmas():
            forms = [(form, DERIVED_WEIGHT) for form in lemma.derivationally_related_forms()]
            for form, weight in [(lemma, 1.0), *forms]:
                word = form.name().replace("_", " ")
                found[word] = max(found[word], weight * strength(form))
        return {word: weight for word, weight in found.items() if weight}

    below: Neighbours = defaultdict(lambda: defaultdict(float))
    above: Neighbours = defaultdict(dict)
    for sense in filter(eventness, [*wordnet.all_synsets("n"), *wordnet.all_synsets("v")]):
        level = [sense]
        for step_weight in STEP_WEIGHTS:
            for concept, concept_weight in (item for s in level for item in words(s).items()):
                for instance, weight in words(sense).items():
                    if instance != concept:
                        below[concept][instance] += SCALE * step_weight * concept_weight * weight
            level = sorted({parent for child in level for parent in child.hypernyms()})
    for concept, instances in below.items():
        for instance, frequency in instances.items():
            above[instance][concept] = frequency
    kept = {concept: most_frequent(instances, LIMIT) for concept, instances in below.items()}
    for instance, concepts in above.items():
        for concept, frequency in most_frequent(concepts, LIMIT).items():
            kept[concept][instance] = frequency
    return kept


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("wordnet", nargs="?", type=Path, default=Path("/usr/share/wordnet"))
    folder = str(parser.parse_args().wordnet.resolve())
    nltk.data.path.append(folder)
    warnings.filterwarnings("ignore", "The multilingual functions")
    lines = [
        f"{concept}\t{instance}\t{round(frequency)}\n"
        for concept, instances in sorted(build(WordNet(folder, None)).items())
        for instance, frequency in sorted(instances.items())
        if round(frequency)
    ]
    BUNDLED_GRAPH.write_bytes(gzip.compress("".join(lines).encode(), mtime=0))
    print(f"{BUNDLED_GRAPH}: {len(lines):,} lines, {BUNDLED_GRAPH.stat().st_size:,} bytes")


if __name__ == "__main__":
    main()
