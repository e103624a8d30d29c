"""These tests load the label-text benchmarks, from small files in their published layouts."""

from dataclasses import replace

import pytest

from tests.helpers import label_text
from tests.helpers.jobs import compose, finished, xmtc
from tests.helpers.mirror import mirroring
from tests.helpers.packing import as_zip
from xmtc.analysis import Run, Study
from xmtc.errors import InputError

# Each dataset has its archive's name, whether it reads the content, and its propensity constants.
DATASETS = {
    "lf_amazontitles131k": ("LF-Amazon-131K", False, (0.6, 2.6)),
    "lf_amazon131k": ("LF-Amazon-131K", True, (0.6, 2.6)),
    "lf_wikiseealsotitles320k": ("LF-WikiSeeAlso-320K", False, (0.55, 1.5)),
    "lf_wikipedia500k": (None, True, (0.5, 0.4)),
    "lf_amazontitles1m3": ("LF-Amazon-1.3M", False, (0.6, 2.6)),
}
FORMS = [
    (name, form)
    for name, (archive, *_) in DATASETS.items()
    for form in ("raw", "converted", "archive")
    if archive or form != "archive"
]
OUR_COUNTS = [f"dataset.published.{count}" for count in ("train=6", "test=4", "labels=7")]


@pytest.fixture
def job(write, tmp_path):
    """Return a function that puts a dataset's files in place, and returns a job's overrides."""
    with mirroring(served := {}, tmp_path / "data") as server:

        def job(name, files, is_downloaded=False):
            for file, content in files.items():
                if is_downloaded:
                    served[f"/{name}/{file}"] = content
                else:
                    write(f"data/{name}/{file}", content)
            small = ["val_fraction=0", "vocabulary.min_df=1", "threads=1", *OUR_COUNTS]
            return [f"dataset={name}", *server.overrides, *small, f"out={tmp_path / 'out'}"]

        yield job


def words(texts):
    """Return the texts with single spaces. Windows-1252 has an ellipsis where Latin-1 has 0x85."""
    return [" ".join(text.replace("…", " ").split()) for text in texts]


@pytest.mark.parametrize(("name", "form"), FORMS)
def test_each_layout_gives_the_same_corpus(job, name, form):
    archive, with_content, propensity = DATASETS[name]
    files = {
        "raw": label_text.raw(),
        "converted": label_text.converted(with_content),
        "archive": label_text.archive(archive),
    }
    config = compose(*job(name, files[form], is_downloaded=form == "archive"))
    corpus = config.load_corpus()

    def expected(items):
        texts = (f"{title} {content * with_content}" for title, content, _ in items)
        return words(text.replace("&amp;", "&").replace("&quot;", '"') for text in texts)

    assert config.dataset.form == form
    assert (config.dataset.propensity.a, config.dataset.propensity.b) == propensity
    for part, items in [(corpus.train, label_text.TRAIN), (corpus.test, label_text.TEST)]:
        assert words(part.texts) == expected(items)
        assert part.labels.tolil().rows.tolist() == [sorted(labels) for *_, labels in items]
    assert words(map("".join, corpus.label_set.texts)) == expected(label_text.LABELS)
    assert corpus.label_names == list("0123456")
    assert corpus.suggestible.tolist() == list(range(7))
    assert corpus.filter.tolil().rows.tolist() == [[], [], [0], [1, 6]]
    assert [warning for warning in corpus.warnings if "Windows-1252" not in warning] == []


def without_filters(files):
    return {name: content for name, content in files.items() if "filter" not in name}


@pytest.mark.parametrize(
    ("extra", "setting"),
    [
        ({}, "seed=0"),
        ({}, "label_fraction=0.9"),
        ({"filter_labels_test.txt": ""}, "seed=0"),
        ({"filter_labels_test.txt": "2 0"}, "dataset.filter=null"),
    ],
)
def test_a_benchmark_without_its_filter_says_so(job, extra, setting):
    files = without_filters(label_text.raw()) | extra
    corpus = compose(*job("lf_amazon131k", files), setting).load_corpus()
    assert "no predictions are filtered" in corpus.warnings[-1]


def test_a_benchmark_that_has_no_filter_needs_none(job):
    corpus = compose(*job("lf_wikipedia500k", without_filters(label_text.raw()))).load_corpus()
    assert (corpus.filter, corpus.warnings) == (None, [])


def test_a_filter_is_found_beside_an_archive_that_lacks_it(job):
    files = {"LF-Amazon-131K.raw.zip": as_zip(without_filters(label_text.raw()))}
    config = compose(*job("lf_amazon131k", files | {"tst_filter_labels.txt": "1 1"}))
    assert config.load_corpus().filter.nnz == 1


def test_a_filter_that_the_user_names_must_exist(job):
    with pytest.raises(InputError, match=r"typo\.txt"):
        compose(*job("lf_amazon131k", label_text.raw()), "dataset.filter=typo.txt").fetch()


def test_the_statistics_tell_of_the_label_texts_and_the_filter(job):
    _, *overrides = job("lf_amazon131k", label_text.raw())
    printed = xmtc("data", "stats", "lf_amazon131k", *overrides)
    assert "7 labels in use (3 without a training document, 6 named)" in printed
    assert "The filter has 3 pairs, of 2 test documents." in printed


def test_the_report_shows_published_figures_only_beside_filtered_runs(job):
    overrides = [*job("lf_amazontitles131k", label_text.raw()), "model=popularity"]
    folders = [finished(*overrides, *more) for more in ([], ["dataset.filter=null"])]
    runs = [Run(folder.path, folder.result) for folder in folders]
    runs.append(replace(runs[0], result=runs[0].result | {"model": "dismec"}))
    tables = Study(runs).tables("scores").values()
    [filtered] = (table for table in tables if "filtered" in table.title)
    [plain] = (table for table in tables if table is not filtered)
    assert [row[0].text for row in plain.rows] == ["Popularity"]

    rows = {row[0].text: row for row in filtered.rows}
    assert len(rows) == len(filtered.rows) == 10
    assert list(rows)[2:4] == ["published: DiSMEC", "published: Parabel"]
    assert [cell.text for cell in rows["published: DEXML"][1:4]] == ["42.52", "", "20.64"]
    assert all(cell.italic and not cell.bold for row in filtered.rows[2:] for cell in row)
