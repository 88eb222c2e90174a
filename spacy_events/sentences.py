"""The sentence splitter of our pipelines."""

from collections.abc import Callable
from typing import Any

from spacy.attrs import IS_SPACE, ORTH, SENT_START
from spacy.language import Language
from spacy.pipeline import Sentencizer
from spacy.strings import get_string_id
from spacy.tokens import Doc

from .tokens import set_sentence_starts

SPLITTER = "sentence_splitter"

_STOPS = frozenset(Sentencizer.default_punct_chars)
_STOP_HASHES = frozenset(map(get_string_id, _STOPS))
_COLUMNS = [ORTH, IS_SPACE]
_OPENERS = frozenset("([{“‘«„（【《「『¿¡")
_QUOTES = frozenset("\"'")
_SPACYS_CACHE, _OUR_CACHE = 10_000, 200_000
_WRAPPED_LINE = range(60, 100)
"""The lengths, in characters, at which programs wrap prose."""


@Language.factory(SPLITTER, assigns=["token.is_sent_start", "doc.sents"])
def make_splitter(nlp: Language, name: str) -> Callable[[Doc], Doc]:
    # spaCy's tokenizer remembers the first 10,000 words it meets, and splits any other afresh each
    # time. Beside networks as small as ours, that is the largest cost.
    tokenizer: Any = nlp.tokenizer
    if getattr(tokenizer, "max_cache_size", None) == _SPACYS_CACHE:
        tokenizer.max_cache_size = _OUR_CACHE
    return split_sentences


def split_sentences(doc: Doc) -> Doc:
    """End sentences at stops, at blank lines and after headlines, unless the Doc has sentences.

    Unlike spaCy's `sentencizer`, it looks only at stops and line breaks and not at every token,
    and an opening quote goes with the sentence that it opens.
    """
    if doc.has_annotation(SENT_START, require_complete=True):
        return doc
    orths, spaces = doc.to_array(_COLUMNS)[:-1].T.tolist()
    starts = [0]
    plain = _STOP_HASHES.isdisjoint(orths) and not any(spaces)
    marks = () if plain else [i for i, o in enumerate(orths) if o in _STOP_HASHES or spaces[i]]
    for i in marks:
        if i > starts[-1] and (not spaces[i] or "\n" in doc.vocab.strings[orths[i]]):
            start = _next_sentence(doc, i, starts[-1])
            starts += [] if start is None else [start]
    set_sentence_starts(doc, starts)
    return doc


def _next_sentence(doc: Doc, mark: int, sentence_start: int) -> int | None:
    """The token that starts a sentence after the stop or line break at `mark`, if one does."""
    start = mark + 1
    while start < len(doc) and _trails(doc, start):
        start += 1
    if start == len(doc):
        return None
    ending, first = doc[mark], doc[start]
    if not ending.is_space:
        return None if ending.text != "." and first.is_lower and start > mark + 1 else start
    if ending.text.count("\n") > 1:
        return start
    return start if _is_headline(doc, sentence_start, mark) and not first.is_lower else None


def _trails(doc: Doc, i: int) -> bool:
    """Whether a token after a stop still belongs to the sentence that ended."""
    token, before = doc[i], doc[i - 1]
    spaced = bool(before.whitespace_) or before.is_space
    if token.text in _OPENERS or (token.text in _QUOTES and spaced and not token.whitespace_):
        return False
    return token.is_space or token.text in _STOPS or (token.is_punct and not before.is_space)


def _is_headline(doc: Doc, start: int, end: int) -> bool:
    """Whether a line stands alone, as against being wrapped in the middle of a sentence."""
    last = doc[end - 1]
    if last.is_stop or last.text == "," or (start > 0 and not doc[start - 1].is_space):
        return False
    if doc[end].idx - doc[start].idx in _WRAPPED_LINE:
        return False
    return not any(doc[i].is_space and "\n" in doc[i].text for i in range(end - 1, start, -1))
