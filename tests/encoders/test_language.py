"""These tests cover how `encoder.name=auto` chooses an encoder."""

import json
import sys

import pytest

import xmtc
from tests.helpers.encoder import write_encoder
from tests.helpers.jobs import compose, finished
from xmtc.data.texts import Texts
from xmtc.encoders import hub, language
from xmtc.encoders.files import ENGLISH, MULTILINGUAL, Pretrained
from xmtc.runs.identity import run_name
from xmtc.runs.launching.dry_run import job_state

PLAIN = ["How long can I keep cooked rice?", "A history of the railways of Saxony"]
GERMAN = "Die Geschichte der Eisenbahn in Sachsen"
CORPORA = {
    "titles": (["Freezing jalapeños", "Pizza dough", "Risotto vs. paella", "Tofu"], True),
    "jargon": (["os.path.join(path, *paths)", "ACME CORP 4TH QTR NET Shr 12 cts vs 9 cts"], True),
    "stems": (["commiss regul ec establish standard import valu determin entri price fruit"], True),
    "no words": (["", "12 345", "?"], True),
    "a few German": ([*20 * PLAIN, GERMAN], True),
    "a tenth German": ([*900 * PLAIN, *200 * [GERMAN]], False),
    "Finnish": (["Rautakauden asuinpaikat ja kalmistot", "Kivikauden keramiikka Suomessa"], False),
    "Chinese": (["机器学习导论", "如何煮米饭"], False),
}


@pytest.fixture(scope="module")
def identifier():
    return language._identifier()


@pytest.fixture
def read_once(identifier, monkeypatch):
    monkeypatch.setattr(language, "_identifier", lambda: identifier)


@pytest.fixture
def downloads(read_once, tiny_encoder, tmp_path, monkeypatch):
    """Put tiny encoders in place of the hub's, and return the names that have been downloaded."""
    folders = {ENGLISH: tiny_encoder, MULTILINGUAL: write_encoder(tmp_path / "other", seed=1)}
    names = []
    monkeypatch.setattr(hub, "cached_folder", lambda name: folders[name] if name in names else None)
    monkeypatch.setattr(hub, "download", lambda name: names.append(name) or folders[name])
    return names


def records(*texts):
    return [{"text": f"{text} {n}", "labels": [f"l{n % 2}"]} for n, text in enumerate(10 * texts)]


@pytest.mark.usefixtures("read_once")
@pytest.mark.parametrize("corpus", CORPORA)
def test_the_choice_follows_the_language(corpus):
    texts, is_english = CORPORA[corpus]
    chosen, sentence = Pretrained(passages=2).for_texts(Texts.of(texts))
    assert chosen == Pretrained(ENGLISH if is_english else MULTILINGUAL, passages=2)
    assert chosen.name in sentence


def test_a_named_encoder_needs_no_identifier(monkeypatch):
    monkeypatch.setitem(sys.modules, "py3langid", None)
    assert Pretrained(ENGLISH).for_texts(Texts.of([GERMAN])) == (Pretrained(ENGLISH), None)
    with pytest.raises(xmtc.XmtcError, match=r"pip install -e '\.\[encoder\]'"):
        Pretrained().for_texts(Texts.of([GERMAN]))


def test_fit_goes_by_the_training_texts_alone_and_says_so(downloads, capsys):
    corpus = xmtc.load_corpus(records(*PLAIN), test=5 * records(GERMAN))
    tagger = xmtc.fit(corpus, "knn", features="encoder")
    assert downloads == [tagger.recipe["config"]["encoder"]["name"]] == [ENGLISH]
    assert capsys.readouterr().err.count(f"English encoder {ENGLISH}, since about 0% of") == 1


def test_a_job_downloads_and_records_only_its_choice(downloads, toy_job, write):
    path = write("german.jsonl", "\n".join(map(json.dumps, records(GERMAN, *PLAIN))))
    job = [*toy_job, f"dataset.train={path}", "model=knn", "features=encoder", "encoder.name=auto"]
    assert job_state(compose(*job)).remark == f"downloads {MULTILINGUAL}"
    assert downloads == []

    run = finished(*job)
    recipe = xmtc.Tagger.load(run.path).recipe
    assert downloads == [run.result["encoder"]["name"]] == [MULTILINGUAL]
    assert recipe["config"]["encoder"]["name"] == MULTILINGUAL
    assert run.name == run_name(compose(*job, f"encoder.name={MULTILINGUAL}"), has_input=True)


def test_a_dry_run_downloads_no_data_to_make_the_choice(tmp_path):
    config = compose("dataset=cooking", "model=ensemble", f"data_dir={tmp_path}")
    assert job_state(config).remark.endswith(", perhaps an encoder")
    assert not any(tmp_path.iterdir())
