"""The examples in the docs run as written."""

import re
import shlex
import shutil

import pytest
from helpers import ROOT, python

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.S | re.M)


@pytest.mark.parametrize(
    "page", [p for p in PAGES if blocks(p, "python") and p.stem != "tutorial"], ids=lambda p: p.name
)
def test_a_pages_python_runs_and_shows_something(page, tmp_path, monkeypatch, capsys):
    shutil.copy(ROOT / "docs" / "incidents.csv", tmp_path)
    monkeypatch.chdir(tmp_path)
    exec("\n".join(blocks(page, "python")), {})
    assert capsys.readouterr().out.strip()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_pages_links_lead_to_files(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_tutorial_leads_to_an_installed_pipeline(cli, pretrained, tmp_path, monkeypatch):
    page = ROOT / "docs" / "tutorial.md"
    shutil.copy(ROOT / "docs" / "incidents.csv", tmp_path)
    monkeypatch.chdir(tmp_path)
    # Only so that it needs no network, and leaves this environment as it was.
    offline = {
        "train": ["--pretrained", pretrained, "--training.max_steps", "80"],
        "pip": ["--no-index", "--no-deps", "--no-build-isolation", "--target", "site"],
    }
    for line in "".join(blocks(page, "sh")).splitlines():
        program, *arguments = shlex.split(line)
        arguments += [word for key in offline if key in arguments[:2] for word in offline[key]]
        if program == "spacy-events":
            code, _, err = cli(*arguments)
            assert code == 0, err
        elif program == "mkdir":
            (tmp_path / arguments[0]).mkdir()
        else:
            done = python(*arguments)
            assert done.returncode == 0, done.stdout + done.stderr
    assert (tmp_path / "links.xlsx").exists() and (tmp_path / "errors.csv").exists()
    [metadata] = (tmp_path / "site").glob("*.dist-info/METADATA")
    assert re.search(r"Requires-Dist: spacy.events", metadata.read_text("utf-8"))
    done = python("-c", "".join(blocks(page, "python")), cwd=tmp_path / "site")
    assert "cause=storm, effect=flood" in done.stdout, done.stderr
