from pathlib import Path

import pytest

from spacy_events.corpus.reading import ReadOptions, read_records, read_texts


@pytest.fixture(scope="session")
def samples():
    return Path(__file__).parent / "samples"


@pytest.fixture
def save(tmp_path):
    """Write text or bytes, exactly as given, and return the path."""

    def save(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return save


@pytest.fixture(scope="session")
def read():
    return lambda *paths, **options: list(read_records(paths, ReadOptions(**options)))


@pytest.fixture(scope="session")
def texts():
    return lambda *paths, **options: list(read_texts(paths, ReadOptions(**options)))
