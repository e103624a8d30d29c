import pytest

from tests.helpers import ROOT
from tests.helpers.jobs import compose, composing_each_job_once, finished, run_here
from xmtc import Tagger
from xmtc.runs.launching.hydra_app import _grid

SIZES = {
    "liu2017_main": 42,
    "liu2017_ablation": 12,
    "liu2017_scalability": 35,
    "best_tagger": 1,
    "fast_tagger": 1,
    "gupta2019_times": 15,
    "gupta2019_missing": 12,
    "gupta2019_joint": 9,
}


@pytest.fixture(autouse=True)
def _compose_each_job_once():
    with composing_each_job_once():
        yield


# These are the values that the papers state. A pair is for their small and their large datasets.
UNCUT = {"max_tokens": None, "unknown_words": "remove"}
LIU_CNN = {"widths": [2, 4, 8], "filters": (128, 32), "dropout": 0.5, "activation": "relu"}
LIU_CNN |= UNCUT | {"opening": None, "sharpness": None, "pooled_dropout": 0, "word_dropout": 0}
LOCAL = {"learners": 15, "dim": 50, "neighbours": 10}
STATED = {
    "liu2017": {
        "xmlcnn": LIU_CNN | {"hidden": 512, "loss": "bce"},
        "cnnkim": LIU_CNN | {"hidden": None, "loss": "softmax", "chunks": 1},
        "bowcnn": UNCUT | {"loss": "softmax", "word_dropout": 0},
        "fasttext": UNCUT | {"loss": "softmax"},
        "sleec": {"learners": 15, "dim": (100, 50)},
        "fastxml": {"trees": 50, "cost": 1},
        "pdsparse": {"cost": 1},
    },
    "gupta2019": {
        "sleec": {"metric": "euclidean"},
        "exmlds1": {"metric": "euclidean"},
        "exmlds2": {"metric": "euclidean", "negatives": (15, 2), "epochs": (35, 5)},
        "exmlds3": {"metric": "euclidean"},
        "exmlds4": LOCAL
        | {"gamma": 1, "negative_weight": 20, "epochs": 100, "partition_epochs": 100},
        "annexml": LOCAL,
        "leml": {},
        "leml_imc": {},
    },
}
LARGE = ("amazon670k", "wiki500k", "delicious200k")


def assert_has_the_papers_values(config, paper):
    model, dataset, _ = config.names
    settings = config.values["model"]  # An ablation's changes are not in these.
    for name, stated in STATED[paper][model].items():
        assert settings[name] == (stated[dataset in LARGE] if type(stated) is tuple else stated)
        assert not (config.settings.tune.trials and settings["search"].get(name))
    if paper == "liu2017":
        assert (config.settings.val_fraction, config.settings.tune.trials) == (0.25, 8)
        assert any(settings["search"].values())
        vectors = config.embeddings and (config.embeddings.name, config.embeddings.dim)
        assert vectors == (("glove", 300) if model in ("xmlcnn", "cnnkim", "fasttext") else None)
    else:
        assert (config.settings.val_fraction, config.settings.tune.trials) == (0, 0)


@pytest.mark.parametrize("name", sorted(path.stem for path in ROOT.glob("conf/experiment/*.yaml")))
def test_an_experiment_is_a_grid_of_valid_jobs_with_its_papers_values(name):
    configs = [config for config, _ in _grid([f"experiment={name}"])]
    for config in configs:
        config.check()
        if (paper := name.partition("_")[0]) in STATED:
            assert_has_the_papers_values(config, paper)
        assert config.settings.timed == name.endswith(("main", "scalability", "times", "joint"))
    assert len(configs) == SIZES[name]


def test_it_runs_on_other_data_with_the_papers_threads():
    configs = [config for config, _ in _grid(["experiment=liu2017_main", "dataset=cooking"])]
    assert {config.names.dataset for config in configs} == {"cooking"}
    threads = {config.names.model: config.settings.threads for config in configs}
    assert (len(configs), threads["sleec"], threads["xmlcnn"]) == (7, 1, None)
    for config in configs:
        assert_has_the_papers_values(config, "liu2017")


def test_the_command_line_overrides_the_paper():
    changes = ["model.filters=7", "tune.trials=0", "embeddings=corpus"]
    config = compose("experiment=liu2017_main", "model=xmlcnn", "dataset=wiki500k", *changes)
    assert (config.model.settings["filters"], config.settings.tune.trials) == (7, 0)
    assert config.embeddings.source == "corpus"


def test_exmlds_has_sleecs_settings_for_the_dataset():
    sleec, exmlds2 = (
        compose("paper=gupta2019", f"model={model}", "dataset=bibtex").model.settings
        for model in ("sleec", "exmlds2")
    )
    assert exmlds2["label_neighbours"] == 250
    assert all(exmlds2[name] == sleec[name] for name in sleec.keys() & exmlds2.keys())


@pytest.mark.parametrize("job", ["model=popularity", "model=knn val_fraction=0"])
def test_a_job_that_cannot_be_tuned_still_runs(toy_job, job):
    result = finished(*toy_job, "paper=liu2017", *job.split()).read_result()
    assert "tuning" not in result


def test_fasttext_starts_from_the_papers_word_vectors(toy_job, write):
    path = write("vectors.txt", "topic0word0 0.5 -1 2\ntopic1word0 1 1 1\n")
    vectors = ["embeddings=file", f"embeddings.path={path}", "model.embedding_lr=0"]
    short = ["tune.trials=0", "trainer.max_epochs=1", "model.ngrams=2", "model.buckets=5"]
    folder = finished(*toy_job, "paper=liu2017", "model=fasttext", *vectors, *short)
    tagger = Tagger.load(folder.path)
    row = tagger.method.network.words.weight[tagger.featuriser.ids["topic0word0"]]
    assert row.tolist() == [0.5, -1, 2]


def test_word_vectors_of_another_dimension_are_refused(toy_job):
    job = ["paper=liu2017", "model=fasttext", "embeddings=random", "model.dim=9"]
    reason = run_here(*toy_job, *job).read_result()["reason"]
    assert "have 9 dimensions, but embeddings has 128" in reason
