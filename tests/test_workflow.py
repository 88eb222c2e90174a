"""project.yml and the scripts behind it."""

import shutil
import zipfile

import corpora
import pytest
import srsly
from helpers import ROOT, python

from spacy_events import InputError

FILES = {"CEC/a/1.xml": b"<one/>\n", "CEC/b/2.xml": b"<two/>\n"}


@pytest.fixture
def source(tmp_path):
    with zipfile.ZipFile(tmp_path / "remote.zip", "w") as archive:
        for name, content in {**FILES, "README.md": b"unused"}.items():
            archive.writestr(f"repository-1234/{name}", content)
        archive.extractall(tmp_path)
    patterns = ("CEC/*/*.xml",)
    digest = corpora.digest(tmp_path / "repository-1234", patterns)
    return corpora.Source("cec", {"": (tmp_path / "remote.zip").as_uri()}, patterns, digest)


def test_a_source_is_fetched_verified_and_then_used_as_a_local_copy(source, tmp_path):
    folder = corpora.fetch(source, tmp_path / "copies")
    assert {name: (folder / name).read_bytes() for name in FILES} == FILES
    (tmp_path / "remote.zip").unlink()
    assert corpora.fetch(source, tmp_path / "copies") == folder
    (folder / "CEC/a/1.xml").write_text("<changed/>")
    with pytest.raises(InputError, match="not the pinned version"):
        corpora.fetch(source, tmp_path / "copies")


def test_a_wrong_or_missing_download_fails_and_leaves_nothing(source, tmp_path):
    with pytest.raises(InputError, match="not the pinned version"):
        corpora.fetch(source._replace(digest="0"), tmp_path / "copies")
    (tmp_path / "remote.zip").unlink()
    with pytest.raises(InputError, match="--vars.copies"):
        corpora.fetch(source, tmp_path / "copies")
    assert not list((tmp_path / "copies").iterdir())


def test_the_workflow_runs_from_the_sample_to_its_scores(pretrained, tmp_path, monkeypatch):
    for name in "scripts", "configs", "corpus/sample":
        shutil.copytree(ROOT / name, tmp_path / name)
    project = srsly.read_yaml(ROOT / "project.yml")
    project["workflows"]["all"].remove("package")  # building a wheel needs a package index
    srsly.write_yaml(tmp_path / "project.yml", project)
    overrides = f"--paths.pretrained {pretrained} --training.max_steps 40"
    monkeypatch.setenv("SPACY_CONFIG_OVERRIDES", overrides)
    done = python("-m", "spacy", "project", "run", "all", cwd=tmp_path)
    assert done.returncode == 0, done.stdout + done.stderr
    assert srsly.read_json(tmp_path / "metrics" / "sample-fast.json")["types_f"] > 0.25
    assert "links_f" in srsly.read_json(tmp_path / "metrics" / "sample-fast.gold-events.json")
