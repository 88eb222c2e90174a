"""Training and scoring one model, for the scripts that compare many."""

import json
import statistics
import tempfile
import time
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from corpora import Corpus
from spacy.language import Language
from thinc.api import Config

from spacy_events import make_config, read_records
from spacy_events.corpus.records import Record
from spacy_events.files import staged
from spacy_events.training import run, with_overrides


def read(corpus: Corpus, split: int) -> list[Record]:
    return list(read_records([corpus.path(split)], fill_label_set=True))


def configure(corpus: Corpus, overrides: Mapping[str, Any], **settings: Any) -> Config:
    settings = {"lang": corpus.lang, "components": corpus.components, **settings}
    config = make_config(read(corpus, 0), **settings)
    config["paths"].update(train=str(corpus.path(0)), dev=str(corpus.path(1)))
    config["training"]["logger"]["progress_bar"] = None
    return with_overrides(config, overrides)


def fit(config: Config, gpu: int = -1) -> tuple[Language, float]:
    """The best checkpoint on dev, and the seconds of processor time that training took."""
    started = time.process_time()
    with tempfile.TemporaryDirectory() as folder:
        return run(config, Path(folder), gpu_id=gpu), time.process_time() - started


def save(path: Path, content: Any) -> None:
    with staged(path) as draft:
        text = content if isinstance(content, str) else json.dumps(content, indent=1)
        draft.write_text(text + "\n", encoding="utf-8")


def markdown(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join(f"| {' | '.join(map(str, line))} |" for line in lines)


def percent(*values: float) -> str:
    """A figure, or the mean of several and their standard deviation."""
    spread = f" ± {100 * statistics.stdev(values):.1f}" if len(values) > 1 else ""
    return f"{100 * statistics.mean(values):.1f}{spread}"
