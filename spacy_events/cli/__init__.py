"""The `spacy-events` command. It sits above all three packages, and nothing imports it."""

import os
import sys

import typer

from ..errors import InputError
from . import data, running, training

app = typer.Typer(
    help="Find the events in a text, and which caused which.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
_WITH_OVERRIDES = {"allow_extra_args": True, "ignore_unknown_options": True}

app.command()(running.extract)
app.command(context_settings=_WITH_OVERRIDES)(training.train)
app.command()(running.evaluate)
app.command()(data.check)
app.command()(data.convert)
app.command()(training.config)
app.command()(training.concepts)


def main() -> None:
    os.environ.setdefault("TRANSFORMERS_VERBOSITY", "error")
    try:
        app(prog_name="spacy-events")
    except InputError as error:
        sys.exit(f"Error: {error}")
    except OSError as error:
        sys.exit(f"Error: {error.filename or 'writing the output'}: {error.strerror or error}.")
