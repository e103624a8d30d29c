"""This module has sentence-transformers read a model, and refuses one that came out incomplete."""

import logging
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory

import torch
import transformers
from sentence_transformers import SentenceTransformer
from sentence_transformers.sentence_transformer.modules import Pooling, Transformer

from xmtc.encoders import layout
from xmtc.errors import InputError

_OWN_FILES_ONLY = {"local_files_only": True, "trust_remote_code": False}
# transformers would otherwise fetch kernels from the hub, by itself or as a config names them.
_NO_CODE = {"use_safetensors": True, "use_kernels": False, "attn_implementation": None}


def read_model(folder: Path) -> SentenceTransformer:
    """Read the model in `folder` into main memory, in float32. It never needs the folder again."""
    layout.require_readable(folder)
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    logging.getLogger("sentence_transformers").setLevel(logging.ERROR)

    options = _NO_CODE | {"dtype": torch.float32}
    model = SentenceTransformer(str(folder), device="cpu", model_kwargs=options, **_OWN_FILES_ONLY)
    first, *others = layout.modules(folder)
    if isinstance(model[0], Transformer):
        _require_text_model(model[0], first.folder)
        _require_all_weights(model[0], first.folder)
        _keep_tokeniser(model[0])
    if others and not (folder / "modules.json").is_file():
        pooling = Pooling.load_config(str(folder), subfolder=layout.LONE_POOLING)
        model[1] = Pooling(**{"embedding_dimension": model.get_embedding_dimension()} | pooling)
    for tensor in chain(model.parameters(), model.buffers()):
        tensor.data = tensor.data.clone()  # Until now, it may be mapped from its file.
    return model.float().eval()


def _require_text_model(module: Transformer, folder: Path) -> None:
    """Refuse a model without a vocabulary, and one that would open texts that look like paths."""
    readers = module.modality_config
    is_plain = all(reader["method"] == "forward" for reader in readers.values())
    if not (is_plain and {"text", "message"}.issuperset(readers) and module.tokenizer is not None):
        raise InputError(f"{folder}: holds a model that is not for text alone; choose another")
    # Where a tokeniser's files are absent, transformers makes one that knows no word.
    if len(module.tokenizer) <= len(module.tokenizer.all_special_tokens) + 1:
        raise InputError(f"{folder}: holds no tokeniser; give the whole of a model's folder")


def _require_all_weights(module: Transformer, folder: Path) -> None:
    """Drop an unused pooler, and refuse the model if the files lack any weights of the rest."""
    network = module.model
    is_pooler_unused = module.module_output_name == "token_embeddings"
    if is_pooler_unused and getattr(network, "pooler", None) is not None:
        network.pooler = None  # DDP would wait for its gradient.
    # transformers gives missing weights random values, and sentence-transformers does not ask it
    # which they were. Reading them again in their own type only maps the files.
    _, report = type(network).from_pretrained(
        folder, config=network.config, output_loading_info=True, **_NO_CODE, **_OWN_FILES_ONLY
    )
    if missing := sorted(set(report["missing_keys"]).intersection(network.state_dict())):
        raise InputError(
            f"{folder}: lacks {len(missing)} of the weights of a {type(network).__name__}, such as "
            f"{missing[0]}; the files are incomplete, or are those of another architecture"
        )


def _keep_tokeniser(module: Transformer) -> None:
    """Make sure that saving the module writes its tokeniser as it is now, and from no old file."""
    if module.do_lower_case:  # sentence-transformers reads this setting, but does not write it.
        module.config_keys = [*module.config_keys, "do_lower_case"]
    if not module.tokenizer.is_fast:  # Such a tokeniser is saved by copying its files.
        home = TemporaryDirectory()
        module.tokenizer.save_pretrained(home.name)
        module.processor = type(module.tokenizer).from_pretrained(home.name)
        module.processor.home = home  # The files last as long as the tokeniser.
