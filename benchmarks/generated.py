"""This module generates random documents of Amazon-670K's shape, for measuring time and memory.

A share of that shape has that share of the documents and of the labels. Its vocabulary shrinks with
the square root of the share, as Heaps' law has it. Scores on this data mean little.
"""

from pathlib import Path

import numpy as np

N_TRAIN, N_TEST, N_WORDS, N_LABELS = 490_449, 153_025, 135_909, 670_091
# Labels come in topics, as products do, and a document takes its labels from one topic.
_TOPIC_SIZE = 20
_LABEL_DRAWS = 5
# A document draws so many words from each of its labels, from its topic, and from all words.
_LABEL_WORDS, _TOPIC_WORDS, _COMMON_WORDS = 2, 25, 55


def write_dataset(folder: Path, share: float) -> None:
    """Write train.txt and test.txt in fastText's format, into the new `folder`.

    A document has about 75 distinct words and 5.4 labels. A label's name has three words, of which
    one is the commonest word of all, as "of" is in English names.
    """
    folder.mkdir()
    random = np.random.default_rng(0)
    n_train, n_test, n_labels = (round(share * n) for n in (N_TRAIN, N_TEST, N_LABELS))
    n, n_words = n_train + n_test, round(share**0.5 * N_WORDS)

    def zipf(*shape: int) -> np.ndarray:
        return (n_words ** random.random(shape, np.float32) - 1).astype(np.int32)

    def pick(pools: np.ndarray, owners: np.ndarray, count: int) -> np.ndarray:
        return pools[owners[:, None], random.integers(pools.shape[1], size=(len(owners), count))]

    # Each document starts from a label of its own, which spreads them evenly over the topics.
    anchors = random.permutation(n_labels)[:n, None]
    topics = anchors // _TOPIC_SIZE
    drawn = topics * _TOPIC_SIZE + random.integers(_TOPIC_SIZE, size=(n, _LABEL_DRAWS))
    labels = np.hstack([anchors, np.minimum(drawn, n_labels - 1)])

    label_words = random.integers(n_words, size=(n_labels, 4), dtype=np.int32)
    topic_words = zipf(n_labels // _TOPIC_SIZE + 1, 100)
    parts = [pick(label_words, column, _LABEL_WORDS) for column in labels.T]
    parts += [pick(topic_words, topics[:, 0], _TOPIC_WORDS), zipf(n, _COMMON_WORDS)]
    texts = random.permuted(np.hstack(parts), axis=1)

    words = np.array([f"w{word}" for word in range(n_words)], object)
    names = np.array(
        [f"__label__w{a}_w0_w{b}-{label}" for label, (a, b, *_) in enumerate(label_words.tolist())],
        object,
    )
    for name, rows in {"train": range(n_train), "test": range(n_train, n)}.items():
        with (folder / f"{name}.txt").open("w") as file:
            for row in rows:
                file.write(" ".join([*names[np.unique(labels[row])], *words[texts[row]]]) + "\n")
