from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from tests.helpers import toy
from tests.helpers.jobs import compose
from tests.helpers.reading import label_names, rows
from xmtc.data import corpus as corpus_module
from xmtc.data.cache import store
from xmtc.data.corpus import load_corpus
from xmtc.data.dataset import Dataset
from xmtc.data.settings import CorpusSettings
from xmtc.errors import InputError, SettingError

NUMBERED = "".join(f"{n}\ttext {n}\n" for n in range(40))


def numbers(corpus, part):
    return [int(names[0]) for names in label_names(corpus, part)]


def test_the_split_alone_decides_what_is_held_out(corpus_of):
    first, second = (
        corpus_of(train=NUMBERED, val_fraction=0.25, splitting={"split": n}) for n in (1, 2)
    )
    parts = [numbers(first, part) for part in (first.train, first.val, first.test)]
    assert [len(part) for part in parts] == [24, 8, 8]
    assert sorted(np.concatenate(parts)) == list(range(40))
    assert parts[1] != numbers(second, second.val)
    assert first.fingerprint != second.fingerprint
    whole = corpus_of(train=NUMBERED, val_fraction=0)
    assert (len(whole.val), numbers(whole, whole.test)) == (0, parts[2])


def test_a_drawn_test_set_shares_no_text_with_training(corpus_of):
    corpus = corpus_of(train=NUMBERED * 3)
    assert (len(corpus.test), corpus.n_test_in_train) == (24, 0)
    corpus = corpus_of(train=NUMBERED * 3, val_fraction=0.25)
    assert (len(corpus.val), set(corpus.val.texts) & set(corpus.train.texts)) == (24, set())


def test_listed_rows_choose_a_split(corpus_of):
    files = {"train": NUMBERED, "train_rows": "3 1\r\n2 4\r\n", "test_rows": "1 2\n"}
    corpus = corpus_of(**files, splitting={"split": 2})
    assert (numbers(corpus, corpus.train), numbers(corpus, corpus.test)) == ([0, 3], [1])
    with pytest.raises(InputError, match=r"has 2 splits; dataset\.split=3 is not one"):
        corpus_of(**files, splitting={"split": 3})
    with pytest.raises(InputError, match="line 1: has '0'; rows are numbered 1 to 40"):
        corpus_of(**files | {"test_rows": "0 0\n"})


def test_test_labels_come_last_and_repeats_count_once(corpus_of):
    corpus = corpus_of(train="m 10 m\tone\n9\ttwo\n", test="a m\tone\n\tOne \n\tthree\n")
    assert (corpus.label_names, corpus.n_known_labels) == (["9", "10", "m", "a"], 3)
    assert rows(corpus.train.labels) == [{1: 1, 2: 1}, {0: 1}]
    assert rows(corpus.test.labels) == [{2: 1, 3: 1}, {}, {}]
    assert corpus.n_test_in_train == 2


def test_declared_labels_keep_their_numbers(corpus_of):
    corpus = corpus_of(train="1 2 12\n11,2 0:1\n", test="1 2 12\n5 1:1\n")
    assert (rows(corpus.train.labels), rows(corpus.test.labels)) == ([{2: 1, 11: 1}], [{5: 1}])


@pytest.mark.parametrize(
    ("train", "test", "index_base", "expected", "width"),
    [
        ("0 1:5\n", "0 3:7\n", None, [{0: 5}, {2: 7}], 3),
        ("0 0:5\n", "0 3:7\n", None, [{0: 5}, {3: 7}], 4),
        ("0 3:5\n", "0 0:7\n", None, [{3: 5}, {0: 7}], 4),
        ("0 1:5\n", "0 3:7\n", 0, [{1: 5}, {3: 7}], 4),
        ("1 4 1\n0 1:5\n", "1 9 1\n0 3:7\n", None, [{1: 5}, {3: 7}], 9),
        ("1 3 1\n0 1:5\n", "1 3 1\n0 3:7\n", None, [{0: 5}, {2: 7}], 3),
    ],
)
def test_the_index_base_and_width_are_decided_once(
    corpus_of, train, test, index_base, expected, width
):
    corpus = corpus_of(train=train, test=test, index_base=index_base)
    assert rows(corpus.train.features) + rows(corpus.test.features) == expected
    assert corpus.train.features.shape[1] == corpus.test.features.shape[1] == width


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"train": ""}, "holds no documents"),
        (
            {"train": '{"text": "a", "marks": ["x"]}\n'},
            r"no row has a label.*dataset\.label_fields",
        ),
        ({"train": " 1:1\n 2:1\n"}, "no row has a label"),
        ({"train": "just text\n"}, r"no row has a label.*dataset\.train_labels"),
        ({"train": "a\ttext\n", "test": "0 1:1\n"}, "train holds text but test holds features"),
        ({"train": "1 2 1\n0 0:1 2:1\n"}, "declares 2 features but the indices run from 0 to 2"),
        ({"train": "0 0:1\n", "index_base": 1}, "has a feature 0"),
    ],
)
def test_unusable_files_are_refused_and_leave_no_cache(corpus_of, tmp_path, files, message):
    with pytest.raises(InputError, match=message):
        corpus_of(**files)
    assert not [path for path in tmp_path.glob("cache/*/*") if path.is_dir()]


@pytest.mark.parametrize("fraction", [1, -0.1, "half"])
def test_a_bad_val_fraction_is_refused(corpus_of, fraction):
    with pytest.raises(SettingError, match="val_fraction"):
        corpus_of(train=NUMBERED, val_fraction=fraction)


def test_the_cache_goes_by_content_and_is_written_once(write, tmp_path, monkeypatch):
    parsed, parse_files = [], corpus_module.parse_files
    monkeypatch.setattr(corpus_module, "parse_files", lambda *a: parsed.append(parse_files(*a)))

    def load(path, **options):
        dataset = Dataset("x", path.parent, {"train": path.name})
        return load_corpus(dataset, tmp_path / "c", CorpusSettings(**options))

    with ThreadPoolExecutor(4) as jobs:
        corpora = list(jobs.map(load, [write(f"{n}/train{n}", NUMBERED) for n in range(4)]))
    load(tmp_path / "0/train0", val_fraction=0.5)
    assert len(parsed) == len({corpus.fingerprint for corpus in corpora}) == 1
    assert "edit" in load(write("0/train0", NUMBERED.replace("text", "edit"))).featuriser.words


def test_prepared_data_is_memory_mapped(corpus_of):
    train = corpus_of(train=NUMBERED).train
    for array in (train.tokens.values, train.features.data, train.features.indices):
        while not isinstance(array, np.memmap):
            array = array.base
            assert array is not None


def test_the_size_of_blocks_changes_nothing(corpus_of, monkeypatch):
    text = toy.as_libmultilabel(toy.records(50, seed=0))
    whole = corpus_of(train=text)
    monkeypatch.setattr(store, "_BLOCK_VALUES", 7)
    in_blocks = corpus_of(train=text + "\n")
    assert in_blocks.featuriser == whole.featuriser
    assert rows(in_blocks.train.features) == rows(whole.train.features)


def test_shares_of_the_labels_nest_and_keep_their_documents(toy_job):
    quarter, half, whole = (
        compose(*toy_job, f"label_fraction={f}").load_corpus() for f in (0.25, 0.5, 1)
    )
    assert set(quarter.label_names) < set(half.label_names)
    assert (len(quarter.label_names), len(half.label_names)) == (2, 4)
    for part in ("train", "val", "test"):
        kept = [
            [n for n in row if n in half.label_names]
            for row in label_names(whole, getattr(whole, part))
        ]
        assert label_names(half, getattr(half, part)) == list(filter(None, kept))
    assert np.isin(half.test_rows, whole.test_rows).all()
