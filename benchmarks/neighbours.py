"""`knn` and `precedent` against faiss and scikit-learn: 1,000 queries on 100,000 cases."""

import numpy as np
from sklearn.neighbors import KNeighborsClassifier

from benchmarks.common import Comparison, as_codes, one_hot, registry_cases, seconds
from casewise import OverlapKNNClassifier, PrecedentClassifier


def run(quick: bool) -> list[Comparison]:
    import faiss

    faiss.omp_set_num_threads(1)
    past, outcomes = registry_cases(3_000 if quick else 100_000)
    new = registry_cases(100 if quick else 1_000, seed=1)[0]

    # Ours start from the DataFrame. The peers are given their input ready encoded.
    knn = OverlapKNNClassifier().fit(past, outcomes)
    precedent = PrecedentClassifier(pos_label="melanoma").fit(past, outcomes)
    knn_time = seconds(lambda: knn.predict(new), repeats=5)

    past_hot, new_hot, new_codes = one_hot(past), one_hot(new), as_codes(new)
    past_bits, new_bits = (_whole_words(hot) for hot in (past_hot, new_hot))
    index = faiss.IndexBinaryFlat(past_bits.shape[1] * 8)
    index.add(past_bits)
    hamming = KNeighborsClassifier(3, metric="hamming", algorithm="brute").fit(as_codes(past), outcomes)
    brute = KNeighborsClassifier(3, algorithm="brute").fit(past_hot, outcomes)
    return [
        Comparison(
            "knn, queries",
            knn_time,
            "faiss IndexBinaryFlat",
            seconds(lambda: index.search(new_bits, 3), 5),
            target=1,
        ),
        Comparison(
            "knn, queries",
            knn_time,
            "scikit-learn Hamming k-NN",
            seconds(lambda: hamming.predict(new_codes), 2),
            target=50,
        ),
        Comparison(
            "precedent, queries",
            seconds(lambda: precedent.predict(new)),
            "scikit-learn brute-force k-NN",
            seconds(lambda: brute.predict(new_hot)),
            target=1,
        ),
    ]


def _whole_words(hot: np.ndarray) -> np.ndarray:
    """Padded to 64 bits, which faiss has its fastest kernels for."""
    return np.packbits(np.pad(hot.astype(bool), ((0, 0), (0, -hot.shape[1] % 64))), axis=1)
