"""What an encoder made of each photo, and which photo of a case teaches."""

import json
import sqlite3
from collections.abc import Collection, Iterable, Mapping

import numpy as np

from casewise.casebook.records.ledger import AMONG, Entry


def teaching_photos(database: sqlite3.Connection, cases: Iterable[Entry]) -> dict[int, int]:
    """By record, the first photo of the visit that became the case, if it was there before the outcome."""
    query = "SELECT record, visit, min(number) FROM photos WHERE NOT late GROUP BY record, visit"
    first = {(record, visit): number for record, visit, number in database.execute(query)}
    return {case.record: first[key] for case in cases if (key := (case.record, case.visit)) in first}


def vectors_of(database: sqlite3.Connection, encoder: str, photos: Collection[int]) -> dict[int, np.ndarray]:
    """By photo, of those that this encoder has read."""
    query = f"SELECT photo, vector FROM vectors WHERE encoder = ? AND photo {AMONG}"
    rows = database.execute(query, [encoder, json.dumps([*photos])])
    return {photo: np.frombuffer(vector, "<f2") for photo, vector in rows}


def keep_vectors(database: sqlite3.Connection, encoder: str, vectors: Mapping[int, np.ndarray]) -> None:
    """`vectors` are by photo. That of a photo which was removed meanwhile is not kept."""
    page = database.execute("PRAGMA page_size").fetchone()[0]
    database.executemany(
        "INSERT OR IGNORE INTO vectors SELECT number, ?, zeroblob(?), ? FROM photos WHERE number = ?",
        ((encoder, page, vector.astype("<f2").tobytes(), photo) for photo, vector in vectors.items()),
    )
