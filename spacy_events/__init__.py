"""Say what kinds of event a text reports, and which event caused which."""

from importlib import import_module
from pathlib import Path
from typing import Any

from .annotations import CausalLink, EventArgument, EventType
from .errors import InputError

ENGLISH = str(Path(__file__).with_name("english"))
"""The bundled English pipeline, for `spacy.load`."""

# Imported on first use, since spaCy imports this package whenever it starts.
_FUNCTIONS = {
    "convert": "corpus.convert",
    "doc_to_record": "corpus.docs",
    "evaluate": "evaluation",
    "extract": "streaming",
    "make_config": "config",
    "read_records": "corpus.reading",
    "read_texts": "corpus.reading",
    "record_to_doc": "corpus.docs",
    "render": "views.page",
    "to_graph": "views.graph",
    "train": "training",
    "write_output": "views.outputs",
}

__all__ = ["ENGLISH", "CausalLink", "EventArgument", "EventType", "InputError", *_FUNCTIONS]


def __getattr__(name: str) -> Any:
    if name not in _FUNCTIONS:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f".{_FUNCTIONS[name]}", __name__), name)
