"""Tags each text once, where many runs of the paper preset would each tag it again."""

from collections.abc import Iterable, Iterator
from functools import cache
from typing import Any

import spacy
from spacy.attrs import ENT_TYPE, TAG
from spacy.language import Language
from spacy.tokens import Doc
from spacy.util import minibatch
from thinc.api import Config

_TAGGERS = ["tok2vec", "tagger", "ner"]
_TAGS: dict[tuple[str, ...], Any] = {}


@cache
def _load(source: str) -> Language:
    return spacy.load(source, enable=_TAGGERS)


@Language.factory("remembered_tags")
class RememberedTags:
    def __init__(self, nlp: Language, name: str, pretrained: str) -> None:
        self.pretrained = pretrained

    def __call__(self, doc: Doc) -> Doc:
        return next(self.pipe([doc]))

    def pipe(self, stream: Iterable[Doc], batch_size: int = 256) -> Iterator[Doc]:
        nlp = _load(self.pretrained)
        for docs in minibatch(stream, 256):
            keys = [tuple(token.text for token in doc) for doc in docs]
            new = [key for key in keys if key not in _TAGS]
            tagged = nlp.pipe(Doc(nlp.vocab, words=list(key)) for key in new)
            _TAGS.update(zip(new, (doc.to_array([TAG, ENT_TYPE]) for doc in tagged), strict=True))
            for doc, key in zip(docs, keys, strict=True):
                yield doc.from_array([TAG, ENT_TYPE], _TAGS[key])


def remember_tags(config: Config) -> Config:
    """The paper preset's config, with its tagging components replaced by their memory."""
    pipeline = [name for name in config["nlp"]["pipeline"] if name not in _TAGGERS]
    config["nlp"]["pipeline"] = ["tags", *pipeline]
    for name in _TAGGERS:
        del config["components"][name]
    config["components"]["tags"] = {
        "factory": "remembered_tags",
        "pretrained": config["paths"]["pretrained"],
    }
    config["training"].update(frozen_components=["tags"], score_weights={})
    config["corpora"]["train"]["annotate"] = ["tags"]
    return config
