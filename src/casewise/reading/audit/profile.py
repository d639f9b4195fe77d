"""What a column holds, before its kind is settled."""

import re
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from casewise.cases.text import spelling_key
from casewise.cells.cells import COLLECTIONS, UNKNOWN_NUMBERS, cell_text, unknown_keys
from casewise.cells.numerals import looks_like_date, readings
from casewise.reading.sheet import Cells

MOST_VALUES_SEEN = 5_000  # enough to tell any kind


@dataclass(frozen=True)
class Profile:
    name: str
    counts: Counter[
        str
    ]  # of the known values, by spelling key; of the commonest only, if there are very many
    spellings: dict[str, str]  # how each of those keys was written
    blank: int
    unknown: int  # blanks included
    rows: int

    @classmethod
    def of(cls, name: str, cells: Cells, unknown: Collection[str]) -> "Profile":
        uses = np.bincount(cells.codes, minlength=len(cells.distinct))
        commonest = np.argsort(-uses, kind="stable")[: min(MOST_VALUES_SEEN, np.count_nonzero(uses))]
        counts: Counter[str] = Counter()
        spellings: dict[str, str] = {}
        for cell, count in zip(cells.distinct[commonest].tolist(), uses[commonest].tolist(), strict=True):
            text = ";".join(sorted(cell)) if isinstance(cell, COLLECTIONS) else cell_text(cell)
            counts[spelling_key(text)] += count
            spellings.setdefault(spelling_key(text), text)
        blank = counts[""]
        not_known = sum(counts.pop(key, 0) for key in unknown_keys(unknown))
        return cls(name, counts, spellings, blank, not_known, len(cells.codes))

    @property
    def known(self) -> int:
        return self.rows - self.unknown

    @property
    def variety(self) -> float:
        """1 if every known cell differs; near 0 if a few values fill the column."""
        return len(self.counts) / max(self.counts.total(), 1)

    @cached_property
    def name_words(self) -> list[str]:
        """`CaseID` and `case_id` are both `case`, `id`."""
        return re.findall(r"[^\W\d_]+|#", spelling_key(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", self.name)))

    @cached_property
    def numbers(self) -> dict[str, float]:
        """The values that are numbers. One such as `1,234` is taken for a decimal here."""
        return {key: min(found.values(), key=abs) for key in self.counts if (found := readings(key))}

    @cached_property
    def texts(self) -> list[str]:
        return [key for key in self.counts if key not in self.numbers and key not in UNKNOWN_NUMBERS]

    @property
    def is_dates(self) -> bool:
        """Also as a spreadsheet's count of days, from the year 2000 on."""
        days = [key for key, number in self.numbers.items() if 36_526 <= number < 51_000]
        return self.share([*filter(looks_like_date, self.texts), *days]) > (0.99 if days else 0.9)

    def share(self, keys: Collection[str]) -> float:
        """Of the known cells."""
        return sum(self.counts[key] for key in keys) / max(self.counts.total(), 1)
