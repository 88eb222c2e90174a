"""Loading a pipeline by the name that a user gives."""

from pathlib import Path
from typing import Any

import spacy
from spacy.language import Language

from . import ENGLISH
from .errors import InputError


def locate(name: str | Path) -> str:
    """A folder or installed package. A training folder means its `model-best`."""
    path = Path(name)
    if (path / "model-best").is_dir() and not (path / "meta.json").exists():
        return str(path / "model-best")
    return ENGLISH if str(name) == "english" and not path.exists() else str(name)


def load_pipeline(name: str | Path, *, gpu_id: int = -1, **settings: Any) -> Language:
    use_device(gpu_id)
    try:
        return spacy.load(locate(name), **settings)
    except InputError:
        raise
    except (OSError, ValueError) as error:
        raise InputError(
            f"Can't load the pipeline {str(name)!r}: {error}\nGive a trained pipeline's folder, "
            "an installed pipeline's name, or `english` for the bundled one."
        ) from error


def use_device(gpu_id: int) -> None:
    if gpu_id >= 0:
        try:
            spacy.require_gpu(gpu_id)
        except ValueError as error:
            raise InputError(
                f"Can't use GPU {gpu_id}: {error}. Install the `gpu` extra and a CUDA build of "
                "torch, or leave out --gpu-id."
            ) from error
