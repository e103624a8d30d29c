import pytest

from xmtc.data.corpus import load_corpus
from xmtc.data.dataset import Dataset
from xmtc.data.settings import CorpusSettings, Reading, Splitting, VocabularyLimits


@pytest.fixture
def corpus_of(write, tmp_path):
    """A corpus from the contents of its files, given by role."""

    def corpus_of(*, val_fraction=0, min_df=1, index_base=None, splitting=None, **contents):
        files = {role: write(role, content).name for role, content in contents.items()}
        reading = Reading(index_base=index_base)
        dataset = Dataset("test", tmp_path, files, reading, Splitting(**splitting or {}))
        settings = CorpusSettings(val_fraction=val_fraction, vocabulary=VocabularyLimits(min_df))
        return load_corpus(dataset, tmp_path / "cache", settings)

    return corpus_of
