"""The photos of a table that was uploaded alone, which follow it one by one."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property

from casewise.casebook.records.ledger import Entry, Ledger
from casewise.casebook.records.photos import attach
from casewise.casebook.records.pictures import Picture
from casewise.reading.photos import WantedPhotos


class AwaitedPhotos:
    def __init__(self) -> None:
        # By name: the version of each entry that the table made, and whether this is its first photo.
        self._places: dict[str, list[tuple[int, bool]]] = defaultdict(list)
        self._arrived: set[str] = set()

    def __len__(self) -> int:
        return len(self._places) - len(self._arrived)

    def note(self, entry: Entry, names: Sequence[str]) -> None:
        for position, name in enumerate(names):
            self._places[name].append((entry.version, position == 0))

    @cached_property
    def _wanted(self) -> WantedPhotos:
        return WantedPhotos(self._places)

    def among(self, files: Iterable[str]) -> list[str]:
        """Those that are still awaited. Of two that would be the same photo, neither is."""
        names = {file: self._wanted.name_of(file) for file in files}
        uses = Counter(names.values())
        return [
            file for file, name in names.items() if name and uses[name] == 1 and name not in self._arrived
        ]

    def take(self, ledger: Ledger, file: str, picture: Picture) -> None:
        """They come in any order, so only a row's first is let teach. An erased record gets none."""
        if (name := self._wanted.name_of(file)) and name not in self._arrived:
            for version, is_first in self._places[name]:
                for entry in ledger.with_versions([version]):
                    attach(ledger, entry, [picture], of_its_table=is_first)
            self._arrived.add(name)
