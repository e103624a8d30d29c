import numpy as np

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
