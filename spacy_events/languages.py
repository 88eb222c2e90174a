"""What a language code selects: a tokenizer, a sentence splitter and pretrained models."""

from typing import NamedTuple

import spacy
from spacy.language import Language

from .errors import InputError
from .sentences import SPLITTER


class Pretrained(NamedTuple):
    """Where each preset starts from."""

    fast: str
    accurate: str
    paper: str | None


PRETRAINED = {
    "en": Pretrained(
        "sentence-transformers/all-MiniLM-L6-v2",
        "sentence-transformers/all-mpnet-base-v2",
        "en_core_web_md",
    ),
    "zh": Pretrained(
        "google-bert/bert-base-chinese", "google-bert/bert-base-chinese", "zh_core_web_md"
    ),
}
MULTILINGUAL = Pretrained(
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
    "FacebookAI/xlm-roberta-base",
    None,
)


def blank(lang: str) -> Language:
    """An untrained pipeline that finds the words and sentences of a language."""
    try:
        nlp = spacy.blank(lang)
    except ImportError as error:
        raise InputError(
            f"spaCy has no usable tokenizer for --lang {lang}: {error}\n"
            "Give a language code such as en, de or zh, or xx for any language that uses spaces."
        ) from error
    nlp.add_pipe(SPLITTER)
    return nlp
