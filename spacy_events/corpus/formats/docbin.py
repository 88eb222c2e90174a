"""spaCy's `.spacy` files: our own, and those with `cats` that train `textcat_multilabel`."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

from ...errors import InputError
from .source import SHAPE_ERRORS, Entry, Source


def read(source: Source) -> Iterator[Entry]:
    from spacy.tokens import DocBin
    from spacy.vocab import Vocab

    from ..docs import doc_to_record

    try:
        docs = DocBin(store_user_data=True).from_bytes(source.data()).get_docs(Vocab())
        with codecs_found_once():
            for number, doc in enumerate(docs, 1):
                yield Entry(f"document {number}", partial(doc_to_record, doc))
    except (*SHAPE_ERRORS, AssertionError) as error:
        raise InputError(
            f"{source.name} is damaged or is not a .spacy file. Write it again with DocBin.to_disk."
        ) from error


@contextmanager
def codecs_found_once() -> Iterator[None]:
    """Spare srsly its search of all entry points for each value: most of a DocBin's time."""
    from srsly import msgpack

    registries = msgpack.msgpack_encoders, msgpack.msgpack_decoders
    for registry in registries:
        vars(registry)["get_all"] = registry.get_all().copy
    try:
        yield
    finally:
        for registry in registries:
            vars(registry).pop("get_all", None)
