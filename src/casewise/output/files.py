"""Files that appear whole or not at all."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from casewise.errors import InputError


@contextmanager
def staged(folder: Path) -> Iterator[Path]:
    """Yield a scratch folder whose files move into `folder` once all are written."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".writing-", dir=folder) as name:
            yield Path(name)
            moves = {
                path: folder / path.relative_to(name) for path in Path(name).rglob("*") if path.is_file()
            }
            for target in moves.values():
                target.parent.mkdir(parents=True, exist_ok=True)
                if target.is_dir():
                    raise InputError(f"Cannot write {target}: a folder has that name. Move it away.")
            for path, target in moves.items():
                path.replace(target)
    except OSError as fault:
        raise InputError(f"Cannot write to {folder}: {fault.strerror}. Choose another place.") from fault


def require_writable(folder: Path) -> None:
    """Refuse before long work, not after it. Creates nothing."""
    existing = next(path for path in (folder, *folder.absolute().parents) if path.exists())
    if not existing.is_dir() or not os.access(existing, os.W_OK):
        raise InputError(
            f"Cannot write to {folder}: {existing} is not a writable folder. Choose another place."
        )
