import numpy as np
import pytest

from xmtc.deep.datamodule import SimilarLengths

LENGTHS = np.random.default_rng(0).integers(500, size=1001)


def epoch(number, seed=0):
    sampler = SimilarLengths(LENGTHS, batch_size=16, seed=seed)
    sampler.set_epoch(number)
    batches = [batch.tolist() for batch in sampler]
    assert len(batches) == len(sampler)
    return batches


def test_an_epoch_has_every_document_once_in_batches_of_similar_length():
    for batches in (epoch(0), epoch(0, seed=None)):
        assert sorted(np.concatenate(batches)) == list(range(len(LENGTHS)))
        assert np.mean([LENGTHS[batch].std() for batch in batches]) < LENGTHS.std() / 2


def test_batches_depend_on_seed_and_epoch_alone():
    assert epoch(1) == epoch(1)
    assert epoch(0) != epoch(1) != epoch(1, seed=1)


@pytest.mark.parametrize("n_rows", [1, 49, 1001])
@pytest.mark.parametrize("seed", [0, None], ids=["training", "ranking"])
def test_processes_get_equally_many_batches_and_every_document(n_rows, seed):
    shares = [list(SimilarLengths(LENGTHS[:n_rows], 16, seed, (rank, 3))) for rank in range(3)]
    assert len({len(batches) for batches in shares}) == 1
    batches = [tuple(batch) for batches in shares for batch in batches]
    if seed is None:
        alone = map(tuple, SimilarLengths(LENGTHS[:n_rows], 16))
        assert sorted(filter(None, batches)) == sorted(alone)
    else:
        assert all(batches)
        assert set(np.concatenate(batches)) == set(range(n_rows))
        assert sum(map(len, batches)) < n_rows + 3


def test_long_documents_are_ranked_in_smaller_batches():
    lengths = np.array([10] * 600 + [30_000] * 20 + [10**6])
    sampler = SimilarLengths(lengths, batch_size=512)
    batches = list(sampler)
    assert sorted(np.concatenate(batches)) == list(range(len(lengths)))
    assert (len(batches[0]), len(batches)) == (512, len(sampler))
    assert all(len(rows) == 1 or len(rows) * lengths[rows].max() <= 256_000 for rows in batches)
