"""An encoder that cannot be read as its authors meant, or not without its code, is refused."""

import json
import re

import pytest
import torch
from safetensors.torch import load_file, save_file
from sentence_transformers import SentenceTransformer

import xmtc
from tests.helpers import toy
from tests.helpers.encoder import add_modules, update, write_encoder
from xmtc.encoders.files import Pretrained
from xmtc.encoders.sentence import SentenceEncoder
from xmtc.errors import InputError


@pytest.fixture
def folder(tmp_path):
    return add_modules(write_encoder(tmp_path / "encoder"), dense=12)


def fit(folder, model="knn"):
    corpus = xmtc.load_corpus(list(toy.records(20, seed=0)))
    options = {"features": "encoder"} if model == "knn" else {}
    return xmtc.fit(corpus, model, encoder=folder, **options)


def without_weights(part, name="model.safetensors"):
    def damage(folder):
        weights = load_file(folder / name)
        kept = {key: value.clone() for key, value in weights.items() if part not in key}
        save_file(kept, folder / name)

    return damage


def pickled(name):
    def damage(folder):
        torch.save(load_file(folder / name), (folder / name).with_name("pytorch_model.bin"))
        (folder / name).unlink()

    return damage


def with_shard(name):
    def damage(folder):
        (folder / "model.safetensors").rename(folder / "first.safetensors")
        shards = {"a": "first.safetensors", "b": name}
        update(folder / "model.safetensors.index.json", weight_map=shards)

    return damage


def with_module(**values):
    def damage(folder):
        listed = json.loads((folder / "modules.json").read_text())
        (folder / "modules.json").write_text(json.dumps([*listed[:-1], listed[-1] | values]))

    return damage


def with_values(name, **values):
    return lambda folder: update(folder / name, **values)


def without_file(name):
    return lambda folder: (folder / name).unlink()


def without_vocabulary(folder):
    for path in folder.glob("tokenizer*"):
        path.unlink()


FAULTS = {
    "lacks 2 of the weights of a BertModel": without_weights("intermediate"),
    "linear.bias": without_weights("bias", "2_Dense/model.safetensors"),
    "encoder: holds no model.safetensors; xmtc reads no pickled": pickled("model.safetensors"),
    "2_Dense: holds no model.safetensors; xmtc reads no": pickled("2_Dense/model.safetensors"),
    "holds no second.safetensors": with_shard("second.safetensors"),
    "names second.bin, which is no safetensors": with_shard("second.bin"),
    "1_Pooling: holds no config.json": without_file("1_Pooling/config.json"),
    "holds 2_Dense, but no modules.json": without_file("modules.json"),
    "holds no tokeniser": without_vocabulary,
    "modules.json: is damaged": lambda folder: (folder / "modules.json").write_text("[{"),
    "Invalid pooling mode": with_values("1_Pooling/config.json", pooling_mode="median"),
    "names the module own.Normalize": with_module(type="own.Normalize"),
    "models.Router, but": with_module(type="sentence_transformers.models.Router"),
    "outside the encoder's": with_module(path="../other"),
    "/config.json: has an auto_map": with_values("config.json", auto_map={"AutoModel": "own.M"}),
    "tokenizer_config.json: has an auto_map": with_values(
        "tokenizer_config.json", auto_map={"AutoTokenizer": ["own.T", None]}
    ),
    "names the function own.Act": with_values("2_Dense/config.json", activation_function="own.Act"),
    "holds an adapter": with_values("adapter_config.json", peft_type="LORA"),
    "sets transformers_weights": with_values("config.json", transformers_weights="other.bin"),
    "sets weights_only": with_values("sentence_bert_config.json", model_args={"weights_only": 0}),
    "holds a CrossEncoder": with_values(
        "config_sentence_transformers.json", model_type="CrossEncoder"
    ),
    "cannot reproduce": with_values(
        "sentence_bert_config.json",
        processing_kwargs={"text": {"padding": "max_length", "return_attention_mask": False}},
    ),
}


@pytest.mark.parametrize("words", FAULTS)
def test_a_fault_is_named_and_no_code_is_run(folder, words, monkeypatch):
    (folder / "own.py").write_text(
        "import pathlib; pathlib.Path(__file__).with_name('ran').touch()"
    )
    monkeypatch.syspath_prepend(folder)
    FAULTS[words](folder)
    with pytest.raises(InputError, match=re.escape(words)):
        fit(folder)
    with pytest.raises(InputError, match=re.escape(words)):
        SentenceEncoder.load(folder)
    assert not (folder / "ran").exists()


def test_missing_weights_are_not_fine_tuned_from_random_values(folder):
    without_weights("intermediate")(folder)
    with pytest.raises(InputError, match="lacks 2 of the weights"):
        fit(folder, "transformer")


def test_pickled_weights_can_be_converted_as_the_error_says(folder, tmp_path):
    for name in ("model.safetensors", "2_Dense/model.safetensors"):
        pickled(name)(folder)
    SentenceTransformer(str(folder), local_files_only=True).save(str(tmp_path / "converted"))
    assert SentenceEncoder.of(Pretrained(str(tmp_path / "converted")), tmp_path).dim == 12


def test_a_pooler_may_be_missing_unless_it_gives_the_vectors(tmp_path):
    folder = add_modules(write_encoder(tmp_path))
    without_weights("pooler")(folder)
    assert SentenceEncoder.of(Pretrained(str(folder)), tmp_path).dim == 64

    reader = {"text": {"method": "forward", "method_output_name": "pooler_output"}}
    output = {"modality_config": reader, "module_output_name": "sentence_embedding"}
    update(folder / "sentence_bert_config.json", **output)
    with pytest.raises(InputError, match=r"such as pooler\.dense"):
        SentenceEncoder.of(Pretrained(str(folder)), tmp_path)
