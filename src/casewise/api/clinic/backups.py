"""The backups that the pages make and restore, in a folder beside the casebook."""

import shutil
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import IO

from casewise.casebook.backups import Restoration, backup_folder, dated_name, restore
from casewise.casebook.casebook import SUFFIX, Casebook
from casewise.casebook.records.record import NoRecord
from casewise.errors import InputError
from casewise.notices import Notice, together
from casewise.output.files import staged
from casewise.validation.run import Progress


@dataclass(frozen=True)
class Backup:
    name: str
    written: str  # ISO 8601
    megabytes: float


@dataclass(frozen=True)
class Backups:
    casebook: Path

    @property
    def folder(self) -> Path:
        return backup_folder(self.casebook)

    def all(self) -> list[Backup]:
        """Newest first."""
        files = [(path.name, path.stat()) for path in self.folder.glob(f"*{SUFFIX}") if not path.is_symlink()]
        return [
            Backup(name, datetime.fromtimestamp(file.st_mtime, UTC).isoformat(), file.st_size / 2**20)
            for name, file in sorted(files, key=lambda pair: pair[1].st_mtime, reverse=True)
        ]

    def path(self, name: str) -> Path:
        """Only a listed name leads to a file."""
        if name not in (backup.name for backup in self.all()):
            raise NoRecord("There is no such backup. It may have been deleted meanwhile.")
        return self.folder / name

    def make(self, casebook: Casebook) -> str:
        out = dated_name(self.folder, self.casebook.stem)
        casebook.backup(out)
        return out.name

    def receive(self, content: IO[bytes]) -> str:
        """Keep an uploaded backup, if it is whole."""
        out = dated_name(self.folder, f"{self.casebook.stem}-uploaded")
        with staged(self.folder) as scratch:
            with (scratch / out.name).open("wb") as file:
                shutil.copyfileobj(content, file)
            try:
                Casebook.restore(scratch / out.name, self.casebook, dry_run=True)
            except InputError as fault:
                raise InputError("That file is not a whole casebook, so nothing was restored.") from fault
        return out.name

    def preview(self, name: str) -> Restoration:
        return Casebook.restore(self.path(name), self.casebook, dry_run=True)

    def restore(
        self, name: str, user: str, jobs: int | None = None, progress: Progress | None = None
    ) -> Notice:
        """Returns what to tell the user."""
        done = restore(self.path(name), self.casebook, user, self.folder, jobs, progress)
        return together(
            Notice("Restored {casebook} from {backup}.", self.casebook.name, name),
            Notice("Erased again: {count} {record|records}.", done.erased) if done.erased else None,
            Notice("The replaced file is kept among the backups."),
        )
