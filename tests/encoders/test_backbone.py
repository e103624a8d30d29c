"""An encoder gives the vectors that its authors meant, also after it has been saved."""

import shutil

import numpy as np
import pytest
from sentence_transformers import SentenceTransformer
from transformers import AutoModel, BertTokenizer, PhobertTokenizer

from tests.helpers.encoder import IDS, add_modules, update, write_encoder, write_static_encoder
from xmtc.data.texts import Texts
from xmtc.encoders.files import Pretrained
from xmtc.encoders.sentence import SentenceEncoder

TEXTS = ["topic1word0 Filler3 filler4", "", "topic2word1 filler7 " * 20, "https://a.example/b.jpg"]
PROMPTS = {"prompts": {"query": "filler1 filler2 ", "other": "filler9 "}}
CHAT = "{% for m in messages %}[CLS] {{ m.content }} [SEP] {% endfor %}filler5"


def bert(**options):
    return lambda folder: add_modules(write_encoder(folder), **options)


def lower_case(folder):
    BertTokenizer(vocab=IDS, do_lower_case=False).save_pretrained(write_encoder(folder))
    return add_modules(folder, transformer={"do_lower_case": True})


def python_tokeniser(folder):
    (write_encoder(folder) / "tokenizer.json").unlink()
    (folder / "vocab.txt").write_text("".join(f"{letter}@@ 1\n" for letter in "topicwrdfle"))
    (folder / "bpe.codes").write_text("x y 1\n")
    update(folder / "tokenizer_config.json", tokenizer_class=PhobertTokenizer.__name__)
    update(folder / "tokenizer_config.json", pad_token="<pad>", backend="custom")
    return add_modules(folder)


def sharded(folder):
    model = AutoModel.from_pretrained(write_encoder(folder))
    (folder / "model.safetensors").unlink()
    model.save_pretrained(folder, max_shard_size="100KB")
    return folder


ENCODERS = {
    "plain": write_encoder,
    "sharded": sharded,
    **{
        mode: bert(pooling={f"pooling_mode_{mode}": True})
        for mode in ("cls_token", "max_tokens", "weightedmean_tokens", "lasttoken")
    },
    "a list of one pooling": bert(pooling={"pooling_mode": ["cls"]}),
    "two poolings": bert(pooling={"pooling_mode": ["max", "mean_sqrt_len_tokens"]}),
    "dense": bert(dense=12),
    "fewer dimensions": bert(truncate_dim=10),
    "max_seq_length": bert(transformer={"max_seq_length": 9}),
    "max_length": bert(transformer={"processing_kwargs": {"text": {"max_length": 9}}}),
    "prompt": bert(default_prompt_name="query", **PROMPTS),
    "unpooled prompt": bert(
        pooling={"include_prompt": False}, default_prompt_name="query", **PROMPTS
    ),
    "loader's options": bert(
        transformer={"model_args": {"add_pooling_layer": False, "torch_dtype": "float32"}}
    ),
    "lower case": lower_case,
    "python tokeniser": python_tokeniser,
    "t5": lambda folder: add_modules(write_encoder(folder, 0, "T5EncoderModel"), dense=12),
    "xlnet": lambda folder: write_encoder(
        folder,
        architecture="XLNetModel",
        template="$A [SEP] [CLS]:2",
        padding_side="left",
        model_input_names=["input_ids", "token_type_ids", "attention_mask"],
    ),
    "chat": lambda folder: write_encoder(folder, 0, "LlamaForCausalLM", chat_template=CHAT),
    "static": write_static_encoder,
}


def vectors(folder, texts=TEXTS, **settings):
    encoder = SentenceEncoder.of(Pretrained(str(folder), **settings), folder / "cache")
    return encoder.vectors(Texts.of(texts))


def meant(folder, texts=TEXTS, max_tokens=None, **options):
    offline = {"local_files_only": True, "model_kwargs": {"use_kernels": False}}
    model = SentenceTransformer(str(folder), device="cpu", **offline).float()
    if max_tokens:
        model.max_seq_length = max_tokens
    return pytest.approx(model.encode(texts, normalize_embeddings=True, **options), abs=1e-5)


@pytest.mark.parametrize("kind", ENCODERS)
def test_vectors_are_those_of_sentence_transformers_before_and_after_saving(kind, tmp_path):
    folder, saved = ENCODERS[kind](tmp_path / "original"), tmp_path / "saved"
    expected = meant(folder)
    encoder = SentenceEncoder.of(Pretrained(str(folder)), tmp_path)
    assert encoder.vectors(Texts.of(TEXTS)) == expected

    shutil.rmtree(folder)
    encoder.save(saved)
    assert SentenceEncoder.load(saved).vectors(Texts.of(TEXTS)) == expected
    assert meant(saved).expected == expected
    for path in filter(lambda path: path.is_file(), saved.rglob("*")):
        assert path.suffix in (".json", ".safetensors", ".jinja", ".txt", ".codes")
        assert str(tmp_path).encode() not in path.read_bytes()


def test_a_pooling_counts_without_a_list_of_modules(tmp_path):
    folder = add_modules(write_encoder(tmp_path), {"pooling_mode": "cls"})
    expected = meant(folder)
    (folder / "modules.json").unlink()
    (folder / "1_Pooling/config.json").write_text('{"pooling_mode_cls_token": true}')
    assert vectors(folder) == expected


def test_half_precision_and_a_kernel_from_the_hub_are_overruled(tmp_path):
    expected = meant(folder := write_encoder(tmp_path))
    options = {"torch_dtype": "bfloat16", "attn_implementation": "someone/kernel"}
    update(folder / "config.json", **options)
    add_modules(folder, transformer={"model_args": options})
    assert vectors(folder) == expected


def test_the_files_that_macos_adds_to_a_copy_are_ignored(tmp_path):
    expected = meant(folder := write_encoder(tmp_path))
    (folder / "._config.json").write_bytes(b"\x00\x05\x16\x07")
    assert vectors(folder) == expected


def test_a_text_without_any_token_gets_a_zero_vector(tmp_path):
    folder = write_encoder(tmp_path, template="$A", pad_token=None)
    add_modules(folder, {"pooling_mode": "max"}, dense=12)
    for prefix, lengths in {"": [0, 1], "filler2 ": [1, 1]}.items():
        found = vectors(folder, ["", "filler1"], prefix=prefix)
        assert np.linalg.norm(found, axis=1) == pytest.approx(lengths)


def test_a_prefix_replaces_the_default_prompt(tmp_path):
    pooling = {"include_prompt": False}
    folder = add_modules(write_encoder(tmp_path), pooling, default_prompt_name="query", **PROMPTS)
    assert vectors(folder, prefix="filler8 ") == meant(folder, prompt="filler8 ")


def test_prompts_without_a_default_are_named_and_not_used(tmp_path, caplog):
    folder = add_modules(write_encoder(tmp_path), **PROMPTS)
    assert vectors(folder) == meant(folder, prompt="")
    assert "encoder.prefix (query is 'filler1 filler2 ', other is 'filler9 ')" in caplog.text


@pytest.mark.parametrize(("max_tokens", "read"), [(8, 8), (128, 20), (200, 200), (9000, 300)])
def test_only_a_raised_max_tokens_lifts_the_authors_limit(tmp_path, caplog, max_tokens, read):
    folder = write_encoder(tmp_path / "original", model_max_length=300)
    add_modules(folder, transformer={"max_seq_length": 20})
    texts = [" ".join(f"filler{n // 20}" for n in range(600))]
    settings = Pretrained(str(folder), max_tokens)
    SentenceEncoder.of(settings, tmp_path).save(tmp_path / "saved")
    found = SentenceEncoder.load(tmp_path / "saved").vectors(Texts.of(texts))
    assert found == meant(folder, texts, read)
    warning = f"up to 20 tokens; with encoder.max_tokens={max_tokens} it reads {read}"
    assert (warning in caplog.text) == (max_tokens > 20)


def test_a_static_encoder_reads_max_tokens_too(tmp_path):
    folder = write_static_encoder(tmp_path)
    found = vectors(folder, ["filler1 filler2 filler3 filler4"], max_tokens=3)
    assert found == meant(folder, ["filler1 filler2 filler3"])
