"""Scores as text, and errors as a file."""

import json
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from rich.cells import cell_len

from ..errors import InputError
from ..files import staged
from .report import reports, visible
from .rows import Table
from .tables import write_csv, write_xlsx

_SECTIONS = (
    ("types", "Types", "type"),
    ("events", "Events, exact trigger", None),
    ("typed_events", "Events, trigger and type", "type"),
    ("arguments", "Arguments", "role"),
    ("links", "Links", "distance"),
    ("undirected_links", "Links, either direction", "distance"),
)
_DISTANCES = {"within": "within a sentence", "across": "across sentences"}
_AS_THEY_ARE = Table("errors", [], lambda _: iter([[]]), has_text=True)


def format_scores(scores: Mapping[str, Any]) -> str:
    """Precision, recall and F1 in percent, overall and by group, with the number of gold items."""
    rows = [("", "P", "R", "F1", "gold")]
    for key, title, per in _SECTIONS:
        if f"{key}_f" not in scores:
            continue
        groups = scores.get(f"{key}_per_{per}", {})
        total = str(sum(group["gold"] for group in groups.values())) if groups else ""
        rows.append((title, *(f"{100 * scores[f'{key}_{k}']:.1f}" for k in "prf"), total))  # type: ignore[arg-type]
        for name, group in groups.items():
            label = _DISTANCES[name] if per == "distance" else visible(name or "(no type)")
            figures = (f"{100 * group[k]:.1f}" for k in "prf")
            rows.append((f"  {label}", *figures, str(group["gold"])))  # type: ignore[arg-type]
    width = max(cell_len(row[0]) for row in rows)
    lines = [
        name + " " * (width - cell_len(name)) + "".join(f"{cell:>8}" for cell in cells).rstrip()
        for name, *cells in rows
    ]
    if "types_evidence" in scores:
        share = 100 * scores["types_evidence"]
        lines.append(f"\nThe evidence is a gold trigger in {share:.1f}% of correct types.")
    return "\n".join(lines) + "\n"


def write_errors(errors: Iterable[dict[str, Any]], path: Path) -> None:
    ending = path.suffix.lower()
    if ending not in (".csv", ".xlsx", ".jsonl"):
        raise InputError(f"{path}: the errors' file must end in .csv, .xlsx or .jsonl.")
    with staged(path) as draft:
        if ending == ".jsonl":
            lines = (json.dumps(error, ensure_ascii=False) + "\n" for error in errors)
            draft.write_text("".join(lines), encoding="utf-8")
        else:
            (write_csv if ending == ".csv" else write_xlsx)(reports(errors), draft, _AS_THEY_ARE)
