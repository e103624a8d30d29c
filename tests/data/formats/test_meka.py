"""ARFF files that count their labels in the relation's name."""

import pytest

from tests.helpers.packing import as_zip
from tests.helpers.reading import label_names, read
from xmtc.data.corpus import load_corpus
from xmtc.data.dataset import Dataset
from xmtc.data.download import Downloader
from xmtc.data.formats.source import Source
from xmtc.data.settings import CorpusSettings
from xmtc.errors import InputError

FIRST = [({0: 1.0}, ["a"]), ({1: 1.0}, ["b"])]


def arff(relation, data="1,0,1,0\n0,1,0,1\n", kind="{0,1}"):
    attributes = "".join(f"@attribute {name} {kind}\n" for name in "abcd")
    return f"@relation {relation}\n{attributes}@data\n{data}"


@pytest.mark.parametrize(
    "relation", ["'Tea: -C 2'", '"Tea: -R -C 2 -split-number 9"', "'x:-C 2-weka.filters.Sort'"]
)
def test_the_first_attributes_are_the_labels(write, relation):
    assert read(write("a", arff(relation))) == FIRST


def test_a_negative_count_means_the_last_attributes(write):
    expected = [({0: 1.0, 2: 1.0}, []), ({1: 1.0}, ["d"])]
    assert read(write("a", arff("'Tea: -C -1'"))) == expected


def test_a_list_of_labels_wins_if_it_fits(write):
    source = Source(write("a", arff("'Tea: -C 2'")))
    assert [labels for _, labels in read(source, label_attributes=["c"])] == [["c"], []]
    assert not source.warnings
    assert read(source, label_attributes=["c", "z"]) == FIRST
    assert "has no attribute 'z'" in source.warnings[0]


@pytest.mark.parametrize(
    ("prefix", "xml"),
    [("", "<project/>"), ("", "<cut"), ("", '<l><label name="z"/></l>'), ("all.zip/", None)],
)
def test_an_unrelated_xml_file_or_none_does_no_harm(write, tmp_path, prefix, xml):
    files = {"tea.arff": arff("'Tea: -C 2'")} | ({"pom.xml": xml} if xml else {})
    for name, content in ({"all.zip": as_zip(files)} if prefix else files).items():
        write(name, content)
    paths = dict.fromkeys(["train", "test"], prefix + "tea.arff")
    dataset = Dataset("tea", tmp_path, paths).fetch(Downloader())
    corpus = load_corpus(dataset, tmp_path / "cache", CorpusSettings(val_fraction=0))
    assert label_names(corpus, corpus.train) == [["a"], ["b"]]
    assert not corpus.warnings


def test_prediction_skips_all_labels_even_if_unknown_or_missing(write):
    path = write("a", arff("'Tea: -C 2'", "?,?,0,1\n"))
    assert read(path, ignore_labels=True, label_attributes=["b"]) == [({1: 1.0}, [])]


def test_prediction_keeps_the_features_of_a_file_whose_labels_were_removed(write):
    path = write("a", arff("'Tea: -C 2'", "1,0,0,1\n"))
    assert read(path, ignore_labels=True, label_attributes=["y"]) == [({0: 1.0, 3: 1.0}, [])]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (arff("'Tea: -C 4'"), "-C 4 in its @relation, but only 4 attributes"),
        (arff("'Tea: -C 2'", kind="{0,1,2}"), "'a' has more than two values"),
        (arff("'Tea-weka.filters.Discretize -C 2'"), "does not say which attributes are labels"),
    ],
)
def test_a_count_that_cannot_be_right(write, content, message):
    with pytest.raises(InputError, match=f"bad.arff.*{message}"):
        read(write("bad.arff", content))
