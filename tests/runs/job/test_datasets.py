"""These tests load the named datasets, from small files in the published layouts and for real."""

import bz2
import gzip
import json
import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from scipy.sparse import csr_array

from tests.helpers import toy
from tests.helpers.jobs import compose, xmtc
from tests.helpers.mirror import headline_files, mirroring
from tests.helpers.packing import as_npz, as_tar, as_zip
from tests.helpers.server import refusing
from xmtc.analysis import Run
from xmtc.data.dataset import fetch_a_form
from xmtc.errors import InputError

TRAIN, TEST = list(toy.records(40, seed=0)), list(toy.records(10, seed=1))


def pair(pattern, content, parts=("train", "test")):
    return {
        pattern.format(part): content(rows) for part, rows in zip(parts, (TRAIN, TEST), strict=True)
    }


def libsvm_text(stem):
    return pair(
        stem + "_{}.txt.bz2", lambda rows: bz2.compress(toy.as_libmultilabel(rows).encode())
    )


def with_splits(name):
    orders = np.array([np.random.default_rng(split).permutation(50) + 1 for split in range(10)]).T
    lines = [" ".join(map(str, row)) + "\n" for row in orders]
    members = {
        f"{name}/{name}_data.txt": toy.as_sparse(TRAIN + TEST),
        f"{name}/{name.lower()}_trSplit.txt": "".join(lines[:40]),
        f"{name}/{name.lower()}_tstSplit.txt": "".join(lines[40:]),
    }
    return {f"{name}.zip": as_zip(members)}


def pecos(name):
    def labels(rows):
        return as_npz(csr_array([[float(t in row["labels"]) for t in toy.TOPICS] for row in rows]))

    folder, parts = f"xmc-base/{name}", ("trn", "tst")
    members = pair(
        folder + "/X.{}.txt", lambda rows: "".join(r["text"] + "\n" for r in rows), parts
    )
    members |= pair(folder + "/Y.{}.npz", labels, parts)
    return {
        f"{name}.tar.gz": as_tar(members | {f"{folder}/output-items.txt": "\n".join(toy.TOPICS)})
    }


def raw_json(name, member):
    def content(rows):
        records = ({"title": "", "content": r["text"], "target_ind": toy.numbered(r)} for r in rows)
        return gzip.compress("\n".join(map(json.dumps, records)).encode())

    return {f"{name}.raw.zip": as_zip(pair(f"{name}.raw/{member}", content, ("trn", "tst")))}


def headerless(rows):
    return bz2.compress(toy.as_sparse(rows, header=False, base=1).encode())


FORMS = {
    ("amazoncat13k", None): libsvm_text("AmazonCat-13K_raw_texts"),
    ("wiki10_31k", None): libsvm_text("wiki10_31k_raw_texts"),
    ("amazon670k", "pecos"): pecos("amazon-670k"),
    ("amazon670k", "repository"): raw_json("Amazon-670K", "{}.raw.json.gz"),
    ("wiki500k", "pecos"): pecos("wiki-500k"),
    ("wiki500k", "repository"): raw_json("Wikipedia-500K", "{}.raw.json.gz"),
    ("bibtex", "repository"): with_splits("Bibtex"),
    ("delicious", "repository"): with_splits("Delicious"),
    ("mediamill", "repository"): with_splits("Mediamill"),
    ("eurlex4k", "plain"): pair("eurlex_{}.txt", lambda rows: toy.as_sparse(rows).encode()),
    ("eurlex4k", "repository"): {"Eurlex.zip": as_zip(pair("Eurlex/eurlex_{}.txt", toy.as_sparse))},
    ("delicious200k", None): {
        "DeliciousLarge.zip": as_zip(pair("DeliciousLarge/deliciousLarge_{}.txt", toy.as_sparse))
    },
    ("rcv1v2_subset", "libsvm"): pair("rcv1subset_topics_{}_1.svm.bz2", headerless),
}
MIRROR = {
    f"/{name}/{file}": body for (name, _), files in FORMS.items() for file, body in files.items()
}
MIRROR |= headline_files()


@pytest.fixture
def mirror(tmp_path):
    with mirroring(files := dict(MIRROR), tmp_path / "data") as server:
        server.files = files
        server.overrides.append(f"out={tmp_path / 'out'}")
        yield server


@pytest.mark.parametrize(("name", "form"), [("rcv1", None), ("eurlex", None), *FORMS])
def test_each_published_form_downloads_and_loads(mirror, name, form):
    config = compose(f"dataset={name}", f"dataset.form={form or 'null'}", *mirror.overrides)
    counts = config.load_corpus().counts
    assert [counts[key] for key in ("train", "val", "test", "labels")] == [30, 10, 10, 8]
    assert config.settings.dataset.terms


def test_the_tenth_official_split_is_the_tenth_column(mirror):
    corpus = compose("dataset=mediamill", "dataset.split=10", *mirror.overrides).load_corpus()
    rows = np.random.default_rng(9).permutation(50)[40:]
    assert [
        sorted(toy.numbered((TRAIN + TEST)[row])) for row in rows
    ] == corpus.test.labels.tolil().rows.tolist()


def test_after_fetch_a_grid_needs_no_network(mirror, tmp_path):
    printed = xmtc("fetch", "model=popularity,xmlcnn", "dataset=eurlex,bibtex", *mirror.overrides)
    assert printed.count("is ready") == 4
    with refusing() as dead:
        offline = [f"download.mirror={dead}", "download.retries=0"]
        config = compose("dataset=eurlex", *mirror.overrides, *offline)
        config.fetch()
        assert len(config.load_corpus().test) == 10
        with pytest.raises(SystemExit, match=r"cannot download rcv1_topics_train.*data/rcv1"):
            xmtc("fetch", "dataset=rcv1", *mirror.overrides, *offline)
    assert not (tmp_path / "out").exists()


def test_a_cpu_model_does_not_download_glove(mirror):
    compose("dataset=eurlex", "model=popularity", *mirror.overrides).fetch()
    assert [request.split("/")[1] for request in mirror.requests] == ["eurlex"] * 2


def test_without_glove_the_error_names_each_mirror_and_the_way_out(mirror):
    del mirror.files["/glove/glove.6B.zip"]
    mirrors = f"download.mirror=[{mirror.url}/old,{mirror.url}]"
    with pytest.raises(InputError, match=r"old/glove.*404.*\d/glove.*404.*embeddings=corpus"):
        compose("dataset=eurlex", *mirror.overrides, mirrors).fetch()
    compose("dataset=eurlex", "embeddings=corpus", *mirror.overrides).fetch()


def test_glove_has_several_addresses_which_one_of_your_own_replaces():
    checksums = compose("embeddings=glove").embeddings.download.checksums
    assert [digest[:6] for digest in checksums.values()] == ["617afb", "617afb", "647138"]
    own = compose("embeddings=glove", "embeddings.url=mine", "embeddings.sha256=null")
    assert own.embeddings.download.checksums == {"mine": None}


def test_the_report_does_not_tell_runs_apart_by_the_addresses_of_their_vectors():
    configs = (compose("embeddings=glove", *more).values for more in ([], ["embeddings.url=a"]))
    first, second = (Run(Path(), {"config": config}).settings for config in configs)
    assert first == second


def test_a_form_that_cannot_be_downloaded_gives_way_to_the_next(mirror, caplog):
    archive = mirror.files.pop("/wiki500k/wiki-500k.tar.gz")
    job = ["dataset=wiki500k", *mirror.overrides]
    with pytest.raises(InputError, match=r"cannot download wiki-500k\.tar\.gz"):
        compose(*job, "dataset.form=pecos").fetch()
    assert len(compose(*job).load_corpus().test) == 10
    assert re.search(r"404 Not Found.*Trying the form repository of wiki500k", caplog.text)

    mirror.files["/wiki500k/wiki-500k.tar.gz"], n_requests = archive, len(mirror.requests)
    assert (compose(*job).dataset.form, len(mirror.requests)) == ("repository", n_requests)


def test_parallel_jobs_fall_back_to_the_same_form(mirror):
    mirror.faults.append(404)
    configs = [compose("dataset=amazon670k", *mirror.overrides) for _ in range(4)]
    with ThreadPoolExecutor(4) as jobs:
        forms = jobs.map(lambda c: fetch_a_form(c.forms(), c.settings.download).form, configs)
    assert (list(forms), len(mirror.requests)) == (["repository"] * 4, 2)


def test_if_no_form_can_be_downloaded_the_error_names_each(mirror):
    mirror.files.clear()
    with pytest.raises(InputError, match=r"eurlex_train\.txt.*404.*Eurlex\.zip.*404"):
        compose("dataset=eurlex4k", *mirror.overrides).fetch()


def test_features_never_take_the_place_of_text(mirror):
    mirror.faults.append(404)
    features = "+dataset.forms.repository.published.features=135909"
    with pytest.raises(InputError, match=r"form=repository downloads a form that has features"):
        compose("dataset=amazon670k", "model=popularity", features, *mirror.overrides).fetch()
    assert len(mirror.requests) == 1


def test_eurlex_says_that_it_is_stemmed(mirror):
    assert "stemmed" in compose("dataset=eurlex", *mirror.overrides).dataset.variant


def test_each_form_of_wiki500k_has_its_own_counts():
    counts = {form.form: form.published["train"] for form in compose("dataset=wiki500k").forms()}
    assert counts == {"pecos": 1_779_881, "repository": 1_813_391}


def test_tib_all_shares_the_folder_of_tib(tmp_path):
    configs = (compose(f"dataset={name}", f"data_dir={tmp_path}") for name in ("tib", "tib_all"))
    [english], [both] = (config.forms() for config in configs)
    assert both.folder == tmp_path / "tib"
    assert [both.paths[part][:1] for part in ("train", "test")] == [
        english.paths[part] for part in ("train", "test")
    ]
    assert "label_names" not in both.files  # That file has the test set's subjects too.


def test_files_without_an_address_are_asked_for():
    with pytest.raises(
        InputError, match=r"put train\.jsonl\.gz, test\.jsonl\.gz, .* in .*tib\. .*tib-sid"
    ):
        compose("dataset=tib").fetch()


@pytest.mark.parametrize(
    ("name", "form", "counts"),
    [
        ("tib", None, (41333, 9672, 22625)),
        ("reuters", None, (7770, 3019, 90)),
        ("cooking", None, (12404, 3000, 735)),
        ("biology", None, (10557, 2639, 670)),
        ("archaeology", "tsv", (5123, 1281, 126)),
        ("bibtex", "repository", (4880, 2515, 159)),
        ("delicious", "mulan", (12920, 3185, 983)),
        ("rcv1v2_subset", "converted", (3000, 3000, 101)),
    ],
)
def test_real_datasets_have_their_published_counts(shared, name, form, counts):
    with refusing() as dead:
        where = f"data_dir={shared / 'data'}", f"download.mirror={dead}"
        config = compose(f"dataset={name}", "val_fraction=0", *where)
        corpus = config.load_corpus()
    assert tuple(corpus.counts[key] for key in ("train", "test", "train_labels")) == counts
    assert (config.dataset.form, corpus.warnings) == (form, [])
