"""`knn` against faiss and scikit-learn: 1,000 queries on 100,000 cases."""

from functools import partial

import numpy as np
from sklearn.neighbors import KNeighborsClassifier

from benchmarks.common import Comparison, as_codes, in_turns, one_hot, registry_cases
from casewise import OverlapKNNClassifier


def run(quick: bool) -> list[Comparison]:
    import faiss

    faiss.omp_set_num_threads(1)
    past, outcomes = registry_cases(3_000 if quick else 100_000)
    new = registry_cases(100 if quick else 1_000, seed=1)[0]

    # Ours starts from the DataFrame. The peers are given their input ready encoded.
    knn = OverlapKNNClassifier().fit(past, outcomes)

    past_hot, new_hot, new_codes = one_hot(past), one_hot(new), as_codes(new)
    past_bits, new_bits = (_whole_words(hot) for hot in (past_hot, new_hot))
    index = faiss.IndexBinaryFlat(past_bits.shape[1] * 8)
    index.add(past_bits)
    hamming = KNeighborsClassifier(3, metric="hamming", algorithm="brute").fit(as_codes(past), outcomes)
    races = [
        ("faiss IndexBinaryFlat", partial(index.search, new_bits, 3), 1),
        ("scikit-learn Hamming k-NN", partial(hamming.predict, new_codes), 50),
    ]
    comparisons = []
    for peer, search, target in races:
        ours, theirs = in_turns(partial(knn.predict, new), search)
        comparisons.append(Comparison("knn, queries", ours, peer, theirs, target=target))
    return comparisons


def _whole_words(hot: np.ndarray) -> np.ndarray:
    """Padded to 64 bits, which faiss has its fastest kernels for."""
    return np.packbits(np.pad(hot.astype(bool), ((0, 0), (0, -hot.shape[1] % 64))), axis=1)
