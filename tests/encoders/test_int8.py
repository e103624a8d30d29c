"""These tests cover the frozen encoder's 8-bit products."""

import json
import logging
import os
import pickle
import subprocess
import sys

import numpy as np
import pytest
import torch
from safetensors.torch import load_file, save_file

from tests.helpers import toy
from tests.helpers.encoder import add_modules, write_encoder
from tests.helpers.jobs import finished, predict
from xmtc.data.texts import Texts
from xmtc.encoders import int8
from xmtc.encoders.files import Pretrained
from xmtc.encoders.sentence import SentenceEncoder
from xmtc.layers import onednn
from xmtc.support.threads import limited_to

pytestmark = pytest.mark.skipif(not onednn.has_int8(), reason="needs a CPU with AVX2")

# With weights this large, attention is far from even, and every layer changes the vectors.
SIZES = {"num_hidden_layers": 2, "intermediate_size": 128, "initializer_range": 0.1}
TEXTS = [
    " ".join(np.random.default_rng(n).choice(toy.WORDS, n)) for n in (0, 1, 5, 5, 62, 63, 90, 300)
]


def write(folder, architecture="BertModel", template="[CLS] $A [SEP]", **sizes):
    write_encoder(folder, 0, architecture, template, sizes=SIZES | sizes)
    weights = load_file(folder / "model.safetensors")
    for name, weight in weights.items():  # A new model's biases are 0, and its norms' weights 1.
        if name.endswith(("bias", "LayerNorm.weight")):
            weight += 0.2 * torch.randn_like(weight)
    save_file(weights, folder / "model.safetensors")
    return folder


def read(folder, **settings):
    return SentenceEncoder.of(Pretrained(str(folder), **settings), folder / "cache", "cpu")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return write(tmp_path_factory.mktemp("int8"))


ENCODERS = {
    "mean": write,
    "first token": lambda folder: add_modules(write(folder), {"pooling_mode": "cls"}, dense=12),
    "after a prompt": lambda folder: add_modules(write(folder), {"include_prompt": False}),
    "roberta": lambda folder: write(folder, "XLMRobertaModel", pad_token_id=0),
}


@pytest.mark.parametrize("kind", ENCODERS)
def test_vectors_are_nearly_those_of_float32(kind, tmp_path):
    folder = ENCODERS[kind](tmp_path)
    fast, plain = (read(folder, prefix="filler1 ", precision=each) for each in ("auto", "float32"))
    assert (fast.precision, plain.precision) == ("int8", "float32")
    errors = np.linalg.norm(fast.vectors(Texts.of(TEXTS)) - plain.vectors(Texts.of(TEXTS)), axis=1)
    assert 0 < errors.max() < 0.04


def test_a_text_without_any_token_gets_a_zero_vector(tmp_path):
    encoder = read(write(tmp_path, template="$A"))
    lengths = np.linalg.norm(encoder.vectors(Texts.of(["", "filler1", ""])), axis=1)
    assert (encoder.precision, lengths) == ("int8", pytest.approx([0, 1, 0]))


def test_a_vector_depends_on_neither_the_other_texts_nor_the_threads(folder):
    encoder = read(folder)
    alone = np.concatenate([encoder.vectors(Texts.of([text])) for text in TEXTS])
    with limited_to(2):
        together = encoder.vectors(Texts.of(5 * TEXTS))
        assert torch.get_num_threads() == 2
    np.testing.assert_allclose(together, np.tile(alone, (5, 1)), atol=1e-6)


def test_a_cpu_without_vnni_multiplies_exactly_too():
    program = """
import torch
from xmtc.layers.onednn import Int8Matrix, has_int8
matrix = Int8Matrix(torch.rand(48, 256, generator=torch.manual_seed(0)))
found = matrix.product(torch.full((9, 256), 255, dtype=torch.uint8))
print(has_int8(), torch.allclose(found, 255 * matrix.sums))
"""
    avx2 = os.environ | {"ONEDNN_MAX_CPU_ISA": "AVX2"}
    output = subprocess.check_output([sys.executable, "-c", program], env=avx2, text=True)
    assert output.split() == ["True", "True"]


@pytest.mark.parametrize(
    ("sizes", "has_int8", "reason"),
    [
        ({"hidden_act": "relu"}, True, "not implemented for its architecture"),
        ({"intermediate_size": 100}, True, "not implemented for its architecture"),
        ({}, False, "no fast 8-bit products for this CPU"),
        ({}, True, "change its vectors too much"),
    ],
)
def test_float32_stays_where_it_must(tmp_path, monkeypatch, caplog, sizes, has_int8, reason):
    monkeypatch.setattr(onednn, "has_int8", lambda: has_int8)
    monkeypatch.setattr(int8, "_LOWEST_COSINE", 1 - 1e-6)
    fast, plain = read(write(tmp_path, **sizes)), read(tmp_path, precision="float32")
    with caplog.at_level(logging.INFO, "xmtc"):
        np.testing.assert_array_equal(fast.vectors(Texts.of(TEXTS)), plain.vectors(Texts.of(TEXTS)))
    assert fast.precision == "float32"
    assert caplog.text.count(reason) == 1


@pytest.mark.parametrize("precision", ["auto", "float32"])
def test_a_saved_or_copied_encoder_computes_as_it_did(folder, tmp_path, precision):
    encoder = read(folder, precision=precision, passages=2)
    expected = encoder.vectors(Texts.of(TEXTS))
    encoder.save(tmp_path)
    for again in (SentenceEncoder.load(tmp_path, "cpu"), pickle.loads(pickle.dumps(encoder))):
        np.testing.assert_array_equal(again.vectors(Texts.of(TEXTS)), expected)


def test_an_older_saved_encoder_reads_one_passage_in_float32(folder, tmp_path):
    read(folder, passages=2).save(tmp_path)
    (tmp_path / "xmtc.json").unlink()
    found = SentenceEncoder.load(tmp_path, "cpu").vectors(Texts.of(TEXTS))
    np.testing.assert_array_equal(found, read(folder, precision="float32").vectors(Texts.of(TEXTS)))


@pytest.mark.usefixtures("tiny_encoder")
def test_a_run_records_how_it_encoded(toy_job, folder, toy_files):
    job = [*toy_job, f"encoder.name={folder}", "encoder.max_tokens=8", "encoder.passages=3"]
    run = finished(*job, "trainer.accelerator=cpu", "model=knn", "features=encoder")
    assert run.result["encoder"] == {"name": str(folder), "precision": "int8"}
    assert run.result["truncation"].items() >= {"max_word_pieces": 8, "passages": 3}.items()
    saved = json.loads((run.model / "encoder/xmtc.json").read_text())
    assert saved == {"passages": 3, "precision": "int8"}
    scores = [line["scores"] for line in predict(run.path, toy_files / "test.jsonl")]
    np.testing.assert_allclose(scores, np.load(run.predictions)["scores"][:, :5], atol=1e-4)


@pytest.mark.usefixtures("tiny_encoder")
def test_fine_tuning_ignores_the_precision_and_the_passages(toy_job, folder, tmp_path):
    job = [*toy_job, f"encoder.name={folder}", "encoder.max_tokens=8", "model=transformer"]
    run = finished(*job, "encoder.passages=3", "trainer.max_epochs=1", f"cache_dir={tmp_path}")
    [vectors] = tmp_path.glob("vectors/*/*.npy")  # The labels' weights start from these.
    assert vectors.name.endswith("-1-float32.npy")
    assert (run.result["truncation"]["passages"], run.result["encoder"]["precision"]) == (1, None)
