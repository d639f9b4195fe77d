"""Pictures that are one and the same, though saved again, scaled, cropped a little or mirrored."""

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from sklearn.neighbors import NearestNeighbors

from casewise.cases.photos import Photos, looks

NEIGHBOURS = 10
# Of the distance to a photo's tenth nearest. As a share, it holds for any encoder and any kind of picture.
NEAR = 0.6


def picture_numbers(photos: Photos) -> np.ndarray:
    """A number for each case, which is equal for cases with the same picture."""
    rows = np.flatnonzero(photos.known)
    distinct, which = np.unique(looks(photos.present), axis=0, return_inverse=True)
    numbers = len(distinct) + np.arange(len(photos.rows))
    numbers[rows] = which
    if len(distinct) > 1:
        search = NearestNeighbors(n_neighbors=min(NEIGHBOURS, len(distinct) - 1), algorithm="brute")
        distances, nearest = search.fit(distinct).kneighbors()
        own, place = np.nonzero(distances < NEAR * distances[:, -1:])
        numbers[rows] = _linked(own, nearest[own, place], len(distinct))[which]
    return numbers


def joined_patients(patients: np.ndarray | None, photos: Photos) -> np.ndarray | None:
    """With one number for patients who share a picture. If none do, they are as they were."""
    if not photos.known.any():
        return patients
    own = np.arange(len(photos.rows)) if patients is None else patients
    pictures = own.max() + 1 + picture_numbers(photos)
    joined = _linked(own, pictures, pictures.max() + 1)[own]
    return joined if len(np.unique(joined)) < len(np.unique(own)) else patients


def _linked(one: np.ndarray, other: np.ndarray, size: int) -> np.ndarray:
    """A number for each of `size` things, which is equal for those that a chain of these pairs joins."""
    pairs = coo_array((np.ones(len(one)), (one, other)), shape=(size, size))
    return connected_components(pairs, directed=False)[1].astype(np.int64)
