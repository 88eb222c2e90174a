"""The steps of project.yml that depend on the corpus. Each calls the command that a user would."""

import shlex
import subprocess
import sys
from pathlib import Path

import corpora
import typer

from spacy_events import InputError

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False)


def run(module: str, *arguments: object) -> None:
    command = ["-m", module, *map(str, arguments)]
    print("$ python", shlex.join(command), flush=True)
    if code := subprocess.run([sys.executable, *command]).returncode:
        sys.exit(code)


@app.command()
def convert(corpus: str, copies: Path, folder: Path) -> None:
    """Fetch and split a corpus, and write it as folder/{train,dev,test}.spacy."""
    found = corpora.find(corpus)
    corpora.prepare(found.source, copies)
    for i, split in enumerate(("train", "dev", "test")):
        output = folder / f"{split}.spacy"
        run("spacy_events.cli", "convert", found.path(i), "-o", output, "--lang", found.lang)


@app.command()
def config(corpus: str, preset: str, output: Path) -> None:
    found = corpora.find(corpus)
    options = ["--lang", found.lang, "--preset", preset, "--components", ",".join(found.components)]
    run("spacy_events.cli", "config", found.path(0), "-o", output, *options)


@app.command()
def evaluate(corpus: str, model: Path, output: Path, gpu: int = -1) -> None:
    """Score on test from raw text and, where there are links, with the gold events too."""
    found = corpora.find(corpus)
    command = ["evaluate", model, found.path(2), "--gpu-id", gpu]
    command += ["--count-repeats"] * found.count_repeats
    if found.components != ("causal",):
        run("spacy_events.cli", *command, "-o", output)
    if found.components != ("theed",):
        alone = found.components == ("causal",)
        path = output if alone else output.with_suffix(".gold-events.json")
        run("spacy_events.cli", *command, "--gold-events", "-o", path)


@app.command()
def package(model: Path, name: str, folder: Path) -> None:
    """Build the pipeline's wheel and ours, side by side, for `pip install --find-links`."""
    name = name.replace("-", "_")
    folder.mkdir(exist_ok=True)
    run("spacy", "package", model, folder, "--name", name, "--build", "wheel", "--force")
    for wheel in folder.glob(f"*_{name}-*/dist/*.whl"):
        wheel.replace(folder / wheel.name)
    run("build", "--wheel", "--outdir", folder)


if __name__ == "__main__":
    try:
        app()
    except InputError as error:
        sys.exit(f"Error: {error}")
