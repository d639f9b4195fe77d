"""Photos as an encoder sees them: a vector each, and at most one for a case."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

NO_PHOTO = -1


def looks(vectors: np.ndarray) -> np.ndarray:
    """What the encoder made of each photo, at a length of 1, so that products are cosines."""
    return vectors[:, :-1].astype(np.float32)


def sharpness(vectors: np.ndarray) -> np.ndarray:
    """A vector's last entry. It is measured apart, since encoders are trained to overlook blur."""
    return vectors[:, -1].astype(float)


@dataclass(frozen=True, eq=False)
class Photos:
    """Only a case's first photo is here, so how many it has can teach nothing."""

    encoder: str  # its identity; the vectors of two encoders cannot be compared
    vectors: np.ndarray  # float16, a row a photo; copies of a case share a row
    rows: np.ndarray  # each case's row of `vectors`, or NO_PHOTO

    @classmethod
    def of(cls, encoder: str, by_case: Sequence[np.ndarray | None]) -> "Photos":
        known = np.array([vector is not None for vector in by_case], dtype=bool)
        vectors = [vector for vector in by_case if vector is not None]
        stacked = np.array(vectors, dtype=np.float16) if vectors else np.empty((0, 0), dtype=np.float16)
        return cls(encoder, stacked, np.where(known, np.cumsum(known) - 1, NO_PHOTO))

    @property
    def known(self) -> np.ndarray:
        return self.rows != NO_PHOTO

    @property
    def present(self) -> np.ndarray:
        """The vectors of the cases that have a photo, in the order of the cases."""
        return self.vectors[self.rows[self.known]]

    def take(self, rows: np.ndarray) -> "Photos":
        return replace(self, rows=self.rows[rows])

    def compacted(self) -> "Photos":
        """Without the vectors that no case has, such as those of held-out cases."""
        used = np.unique(self.rows[self.known])
        if len(used) == len(self.vectors):
            return self
        rows = np.where(self.known, np.searchsorted(used, self.rows), NO_PHOTO)
        return replace(self, vectors=self.vectors[used], rows=rows)

    def spread(self, per_vector: np.ndarray, unknown: object) -> np.ndarray:
        """Give each case what was worked out for its vector."""
        return np.append(per_vector, np.array([unknown]))[self.rows]
