import numpy as np
import pytest

from xmtc.deep.datamodule import SimilarLengths, ranking_batches

LENGTHS = np.random.default_rng(0).integers(500, size=1001)


def epoch(number, seed=0):
    sampler = SimilarLengths(LENGTHS, batch_size=16, seed=seed)
    sampler.set_epoch(number)
    batches = [batch.tolist() for batch in sampler]
    assert len(batches) == len(sampler)
    return batches


def test_an_epoch_has_every_document_once_in_batches_of_similar_length():
    batches = epoch(0)
    assert sorted(np.concatenate(batches)) == list(range(len(LENGTHS)))
    assert np.mean([LENGTHS[batch].std() for batch in batches]) < LENGTHS.std() / 2


def test_batches_depend_on_seed_and_epoch_alone():
    assert epoch(1) == epoch(1)
    assert epoch(0) != epoch(1) != epoch(1, seed=1)


@pytest.mark.parametrize("n_rows", [1, 49, 1001])
def test_in_training_processes_get_equally_many_batches_and_none_is_empty(n_rows):
    shares = [list(SimilarLengths(LENGTHS[:n_rows], 16, 0, (rank, 3))) for rank in range(3)]
    assert len({len(batches) for batches in shares}) == 1
    batches = [tuple(batch) for batches in shares for batch in batches]
    assert all(batches)
    assert set(np.concatenate(batches)) == set(range(n_rows))
    assert sum(map(len, batches)) < n_rows + 3


@pytest.mark.parametrize("n_rows", [1, 1001, 2002])
def test_in_ranking_processes_share_the_batches_of_one_process(n_rows):
    lengths = np.resize(LENGTHS, n_rows)
    shares = [ranking_batches(lengths, (rank, 3)) for rank in range(3)]
    assert len({len(batches) for batches in shares}) == 1
    batches = [tuple(batch) for batches in shares for batch in batches]
    assert sorted(filter(None, batches)) == sorted(map(tuple, ranking_batches(lengths)))


def test_documents_are_ranked_by_length_and_long_ones_in_smaller_batches():
    lengths = np.array([10**6] + [10] * 600 + [30_000] * 20)
    batches = ranking_batches(lengths)
    assert sorted(np.concatenate(batches)) == list(range(len(lengths)))
    assert lengths[np.concatenate(batches)].tolist() == sorted(lengths)
    assert len(batches[0]) == 512
    assert all(len(rows) == 1 or len(rows) * lengths[rows].max() <= 256_000 for rows in batches)
