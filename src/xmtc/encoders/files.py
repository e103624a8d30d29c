"""The files of a pretrained text encoder: a folder, or a model on the Hugging Face hub."""

from dataclasses import dataclass
from functools import cached_property
from importlib.util import find_spec
from pathlib import Path

from xmtc.errors import InputError, require, require_count
from xmtc.files import fingerprint, read_json, sha256

_POOLING_FILE = "1_Pooling/config.json"  # as sentence-transformers saves it
_PATTERNS = ("*.json", "*.safetensors", "*.model", "vocab.txt", "merges.txt")


@dataclass(frozen=True)
class Pretrained:
    """The keys are explained in conf/config.yaml."""

    name: str = "sentence-transformers/all-MiniLM-L6-v2"
    max_tokens: int = 128
    prefix: str = ""

    def __post_init__(self) -> None:
        require(
            find_spec("transformers"),
            "pretrained encoders need an extra: run pip install -e '.[encoder]' in xmtc's folder, "
            "or pip install 'xmtc[encoder]' where it is installed",
        )
        require_count("encoder.max_tokens", self.max_tokens, at_least=3)

    @property
    def local_folder(self) -> Path | None:
        """Where the files are, if no download is needed."""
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
        """Asking for it may download the model, but never a pickle."""
        from huggingface_hub import snapshot_download

        if folder := self.local_folder:
            return folder
        try:
            folder = Path(snapshot_download(str(self.name), allow_patterns=list(_PATTERNS)))
        except Exception as error:  # the hub's own, and those of its HTTP client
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
        path = self.folder / _POOLING_FILE
        values = read_json(path) if path.exists() else {}
        is_first = values.get("pooling_mode_cls_token") or values.get("pooling_mode") == "cls"
        return "first" if is_first else "mean"

    def content_fingerprint(self, cache_dir: Path) -> str:
        files = sorted(path for pattern in _PATTERNS for path in self.folder.glob(pattern))
        digests = {path.name: sha256(path, cache_dir) for path in files}
        return fingerprint(digests, self.pooling, self.max_tokens, self.prefix)
