"""Tiny encoders with random weights, whose subword tokens are the toy corpus's words and labels."""

import json

import torch
import transformers
from safetensors.torch import save_file
from tokenizers import Tokenizer, models, pre_tokenizers, processors

from tests.helpers import toy

_TOKENS = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", *toy.WORDS, *" ".join(toy.TOPICS).split()]
IDS = {word: n for n, word in enumerate(_TOKENS)}
DIM = 64
_SIZES = {"hidden_size": DIM, "intermediate_size": 32, "num_attention_heads": 2}
ARCHITECTURES = {
    "BertModel": _SIZES,
    "LlamaForCausalLM": _SIZES,
    "T5EncoderModel": {"d_model": DIM, "d_ff": 32, "d_kv": 8, "num_heads": 2},
    "XLMRobertaModel": _SIZES,
    "XLNetModel": {"d_model": DIM, "d_inner": 32, "n_head": 2, "initializer_range": 0.3},
}


def tokenizer(template="[CLS] $A [SEP]"):
    words = Tokenizer(models.WordLevel(IDS, "[UNK]"))
    words.pre_tokenizer = pre_tokenizers.Whitespace()
    marks = [("[CLS]", 2), ("[SEP]", 3)]
    words.post_processor = processors.TemplateProcessing(template, special_tokens=marks)
    return words


def write_encoder(
    folder, seed=0, architecture="BertModel", template="[CLS] $A [SEP]", sizes=None, **options
):
    """Write a plain transformer, with any other `sizes`. The `options` are its tokeniser's."""
    options = {"tokenizer_object": tokenizer(template), "pad_token": "[PAD]", **options}
    transformers.PreTrainedTokenizerFast(**options).save_pretrained(folder)

    torch.manual_seed(seed)
    kind = getattr(transformers, architecture)
    sizes = {"num_hidden_layers": 1, **ARCHITECTURES[architecture], **(sizes or {})}
    model = kind(kind.config_class(vocab_size=len(IDS), **sizes))
    torch.nn.init.normal_(model.get_input_embeddings().weight)
    model.save_pretrained(folder)
    return folder


def add_modules(folder, pooling=None, dense=None, transformer=None, **config):
    """Make a transformer's folder a sentence-transformers model, in the layout of those on the hub.

    `pooling` and `transformer` are those modules' configs, and `dense` is a dense layer's width.
    """
    paths = {"Transformer": "", "Pooling": "1_Pooling"}
    update(folder / "sentence_bert_config.json", **{"max_seq_length": 100, **(transformer or {})})
    update(folder / "1_Pooling/config.json", word_embedding_dimension=DIM, **pooling or {})
    update(folder / "config_sentence_transformers.json", **config)
    if dense:
        paths |= {"Dense": "2_Dense", "Normalize": "3_Normalize"}
        sizes = {"in_features": DIM, "out_features": dense}
        update(folder / "2_Dense/config.json", activation_function="torch.nn.Tanh", **sizes)
        weights = torch.nn.Linear(**sizes).state_dict(prefix="linear.")
        save_file(weights, folder / "2_Dense/model.safetensors")
    return list_modules(folder, paths)


def write_static_encoder(folder):
    """Write fixed token vectors, in model2vec's layout."""
    update(folder / "config.json", model_type="model2vec")
    tokenizer().save(str(folder / "tokenizer.json"))
    torch.manual_seed(0)
    save_file({"embeddings": torch.randn(len(IDS), DIM).half()}, folder / "model.safetensors")
    return list_modules(folder, {"StaticEmbedding": ".", "Normalize": "1_Normalize"})


def list_modules(folder, paths):
    listed = [
        {"idx": n, "name": str(n), "path": path, "type": f"sentence_transformers.models.{kind}"}
        for n, (kind, path) in enumerate(paths.items())
    ]
    (folder / "modules.json").write_text(json.dumps(listed))
    return folder


def update(path, **values):
    """Set some keys of a JSON file, which need not exist."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps((json.loads(path.read_text()) if path.exists() else {}) | values))
