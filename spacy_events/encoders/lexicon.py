"""What a dictionary says about each character of a Chinese text.

Chinese is read one character at a time, so that every trigger fits the tokens. Each character's
place in its likely word, and that word's part of speech, help with unseen triggers.
"""

import logging
from functools import cache
from itertools import pairwise
from typing import Any

import numpy

from ..tokens import Ints, Words

_TAGS = (
    "v",
    "vn",
    "n",
    "nr",
    "ns",
    "nt",
    "nz",
    "a",
    "d",
    "p",
    "c",
    "m",
    "q",
    "r",
    "t",
    "f",
    "i",
    "l",
)
_ALONE, _FIRST, _MIDDLE, _LAST = range(4)

N_CODES = 4 * (len(_TAGS) + 1)


@cache
def _dictionary() -> tuple[Any, dict[str, str]]:
    import jieba

    jieba.setLogLevel(logging.WARNING)
    segmenter = jieba.Tokenizer()  # our own, which a program's added words can't change
    with segmenter.get_dict_file() as file:
        return segmenter, dict(line.split()[::2] for line in file.read().decode().splitlines())


def _codes(text: str) -> bytes:
    segmenter, tags = _dictionary()
    codes = bytearray()
    for word in segmenter.cut(text, HMM=False):
        tag = tags.get(word, "x")
        tag = tag if tag in _TAGS else tag[0]
        base = 4 * (_TAGS.index(tag) + 1) if tag in _TAGS else 0
        places = [_FIRST, *[_MIDDLE] * (len(word) - 2), _LAST] if len(word) > 1 else [_ALONE]
        codes.extend(base + place for place in places)
    return bytes(codes)


def lexicon_codes(words: Words) -> Ints:
    """[words]: the code of each token's first character, found sentence by sentence."""
    strings = words.docs[0].vocab.strings
    characters = "".join([strings[orth][0] for orth in words.orths.tolist()])
    sentences = (characters[start:end] for start, end in pairwise(words.sentence_edges.tolist()))
    return numpy.frombuffer(b"".join(map(_codes, sentences)), "uint8").astype("int64")
