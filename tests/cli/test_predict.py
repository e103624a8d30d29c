import gzip
import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.helpers import toy
from tests.helpers.jobs import finished, predict

TEXTS = ["topic1word0 topic1word1", "", "topic2word0 topic2word3 unheard"]


@pytest.fixture(scope="module")
def text_model(toy_files, tmp_path_factory):
    out = tmp_path_factory.mktemp("out")
    return finished(*toy.job(toy_files, out), "dataset.test=null", *toy.SMALL_NETWORK).model


@pytest.fixture
def feature_model(toy_job, write):
    path = write("train.txt", toy.as_sparse(toy.records(50, seed=0), header=False, base=1))
    return finished(
        *toy_job, "model=popularity", f"dataset.train={path}", "dataset.test=null"
    ).model


@pytest.mark.parametrize(
    "content",
    [
        "\n".join(TEXTS),
        gzip.compress(
            "".join(json.dumps({"text": t, "labels": "x, y"}) + "\n" for t in TEXTS).encode()
        ),
        "".join(f"__label__x {text}\n" for text in TEXTS),
        "".join(f"x\t{text}\n" for text in TEXTS),
    ],
    ids=["text", "jsonl", "fasttext", "libmultilabel"],
)
def test_one_line_for_each_document_in_any_format(text_model, write, content):
    lines = predict(text_model, write("new", content), "--top-k", 2)
    assert [(line["id"], len(line["labels"])) for line in lines] == [(1, 2), (2, 0), (3, 2)]
    assert [lines[0]["labels"][0], lines[2]["labels"][0]] == ["bread", "crème"]


def test_the_installed_command_reads_standard_input_and_writes_utf8(text_model):
    command = [Path(sys.executable).with_name("xmtc"), "predict", text_model.parent, "-"]
    options = {"env": {"PYTHONIOENCODING": "ascii"}, "capture_output": True, "check": True}
    done = subprocess.run(command, input=TEXTS[2].encode(), **options)
    assert (json.loads(done.stdout)["labels"][0], done.stderr) == ("crème", b"")


def test_empty_input_and_a_huge_k(text_model, write):
    assert predict(text_model, write("empty", "")) == []
    [line] = predict(text_model, write("one", TEXTS[0]), "--top-k", 10**12)
    assert sorted(line["labels"]) == sorted(toy.TOPICS)


def test_features_count_as_in_training_and_unknown_ones_are_harmless(feature_model, write):
    assert len(predict(feature_model, write("a", " 1:1 9999:1\n"))) == 1
    with pytest.raises(SystemExit, match=r"has a feature 0.*--index-base 0"):
        predict(feature_model, write("b", " 0:1\n"))
    assert len(predict(feature_model, write("b", " 0:1\n"), "--index-base", 0)) == 1


def test_the_wrong_kind_of_input_is_refused(text_model, feature_model, write):
    with pytest.raises(SystemExit, match=r"reads as features .* takes text"):
        predict(text_model, write("a", "0 1:1\n"))
    with pytest.raises(SystemExit, match=r"reads as text .* takes features"):
        predict(feature_model, write("b", "some words\n"))
    with pytest.raises(SystemExit, match=r"absent\.txt: no such file"):
        predict(text_model, "absent.txt")


@pytest.mark.parametrize(
    ("file", "damage", "message"),
    [
        (
            "weights.safetensors",
            lambda data: data[:-1],
            "weights.safetensors: is missing or damaged",
        ),
        ("model.json", lambda data: data[:20], "model.json: is damaged"),
        ("model.json", lambda data: b'{"format_version": 99}', "version 99.*upgrade xmtc"),
        (
            "model.json",
            lambda data: data.replace(b"xmtc.deep.XMLCNN", b"os.getcwd"),
            "a subclass of",
        ),
    ],
)
def test_a_damaged_or_newer_model_is_refused(text_model, tmp_path, write, file, damage, message):
    model = shutil.copytree(text_model, tmp_path / "model")
    (model / file).write_bytes(damage((model / file).read_bytes()))
    with pytest.raises(SystemExit, match=message):
        predict(model, write("new", "text"))
