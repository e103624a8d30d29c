"""This module finds a pretrained encoder's files, in a folder or on the Hugging Face hub."""

from dataclasses import dataclass
from functools import cached_property
from importlib.util import find_spec
from pathlib import Path

from xmtc.errors import InputError, require, require_count
from xmtc.files import fingerprint, read_json, sha256

_POOLING_FILE = "1_Pooling/config.json"  # sentence-transformers records the pooling here.
_PATTERNS = ("*.json", "*.safetensors", "*.model", "vocab.txt", "merges.txt")


def require_transformers() -> None:
    """Raise an error that gives the install command if `transformers` is not installed."""
    require(
        find_spec("transformers"),
        "pretrained encoders need an extra: run pip install -e '.[encoder]' in xmtc's folder, "
        "or pip install 'xmtc[encoder]' where it is installed",
    )


@dataclass(frozen=True)
class Pretrained:
    """These settings name a pretrained encoder, and say how it reads a text.

    Args:
        name: A model's name on the Hugging Face hub, or a folder that holds one.
        max_tokens: The number of subword tokens that are read of each text.
        prefix: A string that is put before each text.
    """

    name: str = "sentence-transformers/all-MiniLM-L6-v2"
    max_tokens: int = 128
    prefix: str = ""

    def __post_init__(self) -> None:
        require_count("encoder.max_tokens", self.max_tokens, at_least=3)

    @property
    def local_folder(self) -> Path | None:
        """Return the folder that holds the files, or None if they must be downloaded first."""
        require_transformers()
        from huggingface_hub import try_to_load_from_cache
        from huggingface_hub.errors import HFValidationError

        if (path := Path(str(self.name)).expanduser()).is_dir():
            if not (path / "config.json").is_file():
                raise InputError(
                    f"{path}: holds no config.json; give a Hugging Face model's folder"
                )
            return path
        try:
            config = try_to_load_from_cache(str(self.name), "config.json")
        except HFValidationError:
            raise InputError(f"{path}: no such folder; check encoder.name") from None
        if not isinstance(config, str):
            return None
        folder = Path(config).parent
        is_whole = any(folder.glob("*.safetensors")) and any(folder.glob("tokenizer*"))
        return folder if is_whole else None

    @cached_property
    def folder(self) -> Path:
        """Return the model's folder, after downloading it if need be. No pickle is downloaded."""
        if folder := self.local_folder:
            return folder
        from huggingface_hub import snapshot_download

        try:
            folder = Path(snapshot_download(str(self.name), allow_patterns=list(_PATTERNS)))
        except Exception as error:  # The hub and its HTTP client raise errors of many kinds.
            cause = str(error).partition("\n")[0]
            raise InputError(
                f"cannot get the encoder {self.name} ({cause}); check the name, run `xmtc fetch` "
                "where there is a network, or give a folder as encoder.name"
            ) from error
        if not any(folder.glob("*.safetensors")):
            raise InputError(f"the encoder {self.name} has no safetensors weights; choose another")
        return folder

    @property
    def pooling(self) -> str:
        """Return "first" if the model pools by its first token (CLS), and otherwise "mean"."""
        path = self.folder / _POOLING_FILE
        values = read_json(path) if path.exists() else {}
        is_first = values.get("pooling_mode_cls_token") or values.get("pooling_mode") == "cls"
        return "first" if is_first else "mean"

    def content_fingerprint(self, cache_dir: Path) -> str:
        files = sorted(path for pattern in _PATTERNS for path in self.folder.glob(pattern))
        digests = {path.name: sha256(path, cache_dir) for path in files}
        return fingerprint(digests, self.pooling, self.max_tokens, self.prefix)
