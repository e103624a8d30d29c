"""Jobs and `xmtc.fit` train by the same function, and a model keeps the recipe that it took."""

import numpy as np
import pytest

import xmtc
from tests.helpers import toy
from tests.helpers.jobs import compose, finished
from xmtc.data.corpus import load_corpus
from xmtc.data.settings import CorpusSettings
from xmtc.methods.base import Runtime
from xmtc.methods.spec import ModelSpec
from xmtc.support.settings import read
from xmtc.training.fitting import Fitted, Fitting
from xmtc.training.settings import TrainSettings
from xmtc.training.train import Workspace, train

TEXTS = [record["text"] for record in toy.records(10, seed=3)]
JOBS = {
    "tuned": "model=knn model.sharpness=0 tune.trials=3 seed=4 calibrate=true vocabulary.min_df=9",
    "network": f"{' '.join(toy.SMALL_NETWORK)} trainer.max_epochs=2 seed=4 val_fraction=0.1",
    "ensemble": "model=ensemble model.members.neighbours=null model.members.tree={model:pdsparse}"
    " model.members.tree.features=tfidf",
}


@pytest.mark.parametrize("overrides", JOBS.values(), ids=JOBS)
def test_a_saved_recipe_trains_the_same_model_again(toy_job, tmp_path, overrides):
    folder = finished(*toy_job, *overrides.split(), "refit=true")
    saved = xmtc.Tagger.load(folder.path)
    config = saved.recipe["config"]
    assert str(tmp_path) not in str(saved.recipe)
    assert saved.recipe["data"]["fingerprint"] == folder.result["data"]["fingerprint"]

    spec = ModelSpec.from_config(config["model"])
    corpus = load_corpus(compose(*toy_job).dataset, tmp_path, read(CorpusSettings, config))
    settings = read(TrainSettings, config, spec.needs)
    again = train(corpus, spec, settings, Workspace(tmp_path / "a", tmp_path / "b", tmp_path))
    assert again.tagger.predict(TEXTS) == saved.predict(TEXTS)
    for key in ("tuned", "training"):
        assert again.tagger.recipe[key] == saved.recipe[key]

    # A loaded model can also be fitted again directly, with what validation chose for it.
    fitting = Fitting(corpus.merged(), settings, Runtime(tmp_path / "c", settings.threads or 2))
    earlier = Fitted(saved, {}, again.facts)
    refitted = fitting.refit(spec.changed(saved.recipe["tuned"]), earlier)
    rankings = [tagger.rank(corpus.merged().test, 3) for tagger in (refitted, again.tagger)]
    np.testing.assert_array_equal(*rankings)
