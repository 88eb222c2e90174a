"""Output that appears whole or not at all."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def staged(path: Path) -> Iterator[Path]:
    """Yield a place to write a file or folder, and rename it to `path` if all goes well."""
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=".unfinished-") as folder:
        draft = Path(folder) / path.name
        yield draft
        publish(draft, path)


def publish(draft: Path, path: Path) -> None:
    """Rename `draft` to `path`. A folder that stood there is set aside until the new one is in."""
    if not (draft.is_dir() and path.is_dir()):
        draft.replace(path)
        return
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=".replaced-") as folder:
        earlier = path.rename(Path(folder) / path.name)
        try:
            draft.rename(path)
        except BaseException:
            earlier.rename(path)
            raise
