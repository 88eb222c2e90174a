"""From annotated files to a trained pipeline, through spaCy's own training loop."""

import logging
import random
import sys
import tempfile
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from networkx.utils import UnionFind
from spacy.language import DEFAULT_CONFIG, Language
from spacy.training import loop
from spacy.training.initialize import init_nlp
from spacy.util import is_package, load_config_from_str
from thinc.api import Config, ConfigValidationError

from .config import annotated_components, make_config, read_preset
from .corpus.check import Report, check
from .corpus.convert import write_records
from .corpus.reading import OnInvalid, Paths, ReadOptions, read_records
from .corpus.records import Record
from .errors import InputError
from .evaluation import score_pipeline
from .files import publish
from .pipelines import load_pipeline, use_device

logger = logging.getLogger("spacy_events")

BEST = loop.DIR_MODEL_BEST

_DATA = "model-data"
_DEV_SHARE = 0.2
_MOST_DEV_RECORDS = 3000


def train(
    inputs: Paths,
    output: str | Path,
    *,
    dev: Paths = (),
    options: ReadOptions | None = None,
    on_invalid: OnInvalid = None,
    gpu_id: int = -1,
    overwrite: bool = False,
    overrides: Mapping[str, Any] | None = None,
    **settings: Any,
) -> dict[str, Any]:
    """Train to `output/model-best`, and return its scores on dev.

    `settings` go to `make_config`, and `overrides` are dotted keys of the config. The config and
    the data as it was split are left in `output`. Ctrl-C ends training and keeps the best so far.
    """
    output, overrides = Path(output), dict(overrides or {})
    if output.is_file():
        raise InputError(f"{output} is a file. Name a folder with -o.")
    for name in () if overwrite else (BEST, _DATA, "config.cfg"):
        if (output / name).exists():
            raise InputError(f"{output} already holds {name}. Name another folder, or --overwrite.")
    use_device(gpu_id)
    records, dev_records = (
        list(
            read_records(
                paths, options or ReadOptions(), on_invalid=on_invalid, fill_label_set=True
            )
        )
        for paths in (inputs, dev)
    )
    if dev and not dev_records:
        raise InputError("The dev data has no records. Leave out --dev to hold out a share.")
    config = make_config(records, **settings)
    if not dev:
        records, dev_records = hold_out(records, seed=overrides.get("system.seed", 0))
        logger.warning("Holding out %d records as dev data.", len(dev_records))
    for warning in check_records(
        records, dev_records, lang=config["nlp"]["lang"], config=config
    ).warnings:
        logger.warning("Warning: %s", warning)
    config = with_overrides(config, overrides)
    output.absolute().parent.mkdir(parents=True, exist_ok=True)
    beside = output if output.exists() else output.absolute().parent
    with tempfile.TemporaryDirectory(dir=beside, prefix=".unfinished-") as folder:
        staging = Path(folder)
        for name, split in ("train", records), ("dev", dev_records):
            config["paths"][name] = str(staging / _DATA / f"{name}.jsonl")
            write_records(split, config["paths"][name])
        nlp = run(config, staging, gpu_id=gpu_id)
        output.mkdir(exist_ok=True)
        for name in "train", "dev":
            config["paths"][name] = str(output / _DATA / f"{name}.jsonl")
        config.to_disk(staging / "config.cfg", interpolate=False)
        for draft, name in (
            (nlp.path, BEST),
            (staging / _DATA, _DATA),
            (staging / "config.cfg", "config.cfg"),
        ):
            publish(draft, output / name)  # type: ignore[arg-type]
    gold_events = config["corpora"]["dev"]["gold_events"]
    return score_pipeline(nlp, dev_records, gold_events=gold_events)[0]


def run(config: Config, folder: Path, *, gpu_id: int = -1) -> Language:
    """Run spaCy's loop in a scratch folder, and load the best checkpoint from there."""
    source = config["paths"]["pretrained"]
    if "tagger" in config["components"] and not (is_package(source) or Path(source).exists()):
        raise InputError(f"The paper preset needs {source}: python -m spacy download {source}")
    try:
        nlp = init_nlp(config, use_gpu=gpu_id)
    except ConfigValidationError as error:
        raise InputError(f"A setting is wrong.{error}") from error
    try:
        loop.train(nlp, folder, use_gpu=gpu_id, stdout=sys.stderr, stderr=sys.stderr)
    except KeyboardInterrupt:
        if not (folder / BEST).exists() and not nlp.meta.get("performance"):
            raise
        logger.warning("Stopped. Keeping the best checkpoint so far.")
        # Stopped while it was copying the best checkpoint, the loop has the same one as its last.
        best, last = folder / BEST, folder / loop.DIR_MODEL_LAST
        with suppress(InputError):
            if len(list(best.rglob("*"))) == len(list(last.rglob("*"))):
                return load_pipeline(best)
        return load_pipeline(last)
    return load_pipeline(folder / BEST)


def with_overrides(config: Config, overrides: Mapping[str, Any]) -> Config:
    for key in overrides:  # spaCy checks the settings of components, but not these
        section, _, name = key.partition(".")
        known = {**DEFAULT_CONFIG.get(section, {}), **config.get(section, {})}
        if section != "components" and name.partition(".")[0] not in known:
            close = get_close_matches(name, known, n=1)
            hint = f" Did you mean --{section}.{close[0]}?" if close else ""
            raise InputError(f"The config has no setting --{key}.{hint}")
    try:
        return load_config_from_str(config.to_str(interpolate=False), dict(overrides), False)
    except ConfigValidationError as error:
        raise InputError(f"An option names no section of the config.{error}") from error


def hold_out(records: Sequence[Record], *, seed: int = 0) -> tuple[list[Record], list[Record]]:
    """Split records into train and dev. Those of one document, or with one text, stay together.

    Each kind of annotation is split on its own, so that train keeps some of each.
    """
    same = UnionFind(range(len(records)))
    first: dict[tuple[str, str], int] = {}
    for i, record in enumerate(records):
        keys = [("text", " ".join(record["text"].lower().split()))]
        keys += [(k, str(record[k])) for k in ("doc_id", "id") if record.get(k) not in (None, "")][
            :1
        ]
        same.union(i, *(first.setdefault(key, i) for key in keys))
    groups = [[records[i] for i in sorted(group)] for group in sorted(same.to_sets(), key=min)]
    kinds: dict[tuple[str, ...], list[list[Record]]] = defaultdict(list)
    for group in groups:
        kinds[tuple(annotated_components(group))].append(group)
    share = min(_DEV_SHARE, _MOST_DEV_RECORDS / len(records))
    rng = random.Random(seed)
    held = {
        id(record)
        for kind in kinds.values()
        for group in rng.sample(kind, max(round(share * len(kind)), len(kind) > 1))
        for record in group
    }
    if not held:
        raise InputError("There are too few documents to hold some out. Add more, or give --dev.")
    return [r for r in records if id(r) not in held], [r for r in records if id(r) in held]


def check_records(
    records: Sequence[Record], dev: Sequence[Record], *, lang: str, config: Config | None = None
) -> Report:
    """`check`, against the candidate window of a config or else of the `fast` preset."""
    causal = (config["components"] if config else {}).get("causal", {})
    window = causal.get("candidates") or read_preset("fast")["components"]["causal"]["candidates"]
    limits = {key: window[key] for key in ("max_sentences", "max_events")}
    return check(records, dev, lang=lang, **limits)
