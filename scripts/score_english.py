"""The English pipeline's scores, all from raw text."""

import json
from collections import defaultdict
from pathlib import Path
from statistics import mean

import corpora
import spacy
import typer
from experiments import read
from spacy.language import Language

from spacy_events import ENGLISH, read_records
from spacy_events.evaluation import score_pipeline
from spacy_events.scoring import GoldLinks, Tally


def plain_language(nlp: Language, split: str) -> dict[str, float]:
    """The share of items in which the pipeline finds the one link and no other, or rightly none."""
    right = defaultdict(list)
    for record in read_records([Path("corpus", "plain", f"{split}.jsonl")]):
        links = nlp(record["text"])._.causal_links
        found = {tuple((end.start_char, end.end_char) for end in link[:2]) for link in links}
        for group in "with a link" if record["links"] else "without a link", record["kind"]:
            right[f"plain: {group}"].append(found == set(GoldLinks(record).links))
    return {group: mean(values) for group, values in sorted(right.items())}


def sentences_with_links(nlp: Language, split: str) -> float:
    """F1 of "this sentence holds a link" on the Causal News Corpus.

    Its dev set is our test. Our dev is the tenth of its training set that is not trained on.
    """
    cnc = corpora.find("cnc")
    records = read(cnc, 1) if split == "test" else read(cnc, 0)[::10]
    found = [bool(doc._.causal_links) for doc in nlp.pipe(record["text"] for record in records)]
    gold = [bool(record["links"]) for record in records]
    return Tally(sum(map(min, found, gold)), sum(found), sum(gold)).f


def score_english(nlp: Language, split: str = "test") -> dict[str, float]:
    maven = score_pipeline(nlp, read(corpora.find("maven"), 2 if split == "test" else 1))[0]
    scores = {
        **plain_language(nlp, split),
        "cnc_sentence_f": sentences_with_links(nlp, split),
        **{f"maven_{key}": maven[key] for key in ("types_f", "types_evidence", "events_r")},
    }
    print(json.dumps(scores, indent=1))
    return scores


def main(pipeline: str = ENGLISH, split: str = "test") -> None:
    score_english(spacy.load(pipeline), split)


if __name__ == "__main__":
    typer.run(main)
