"""This module finds a pretrained encoder's files, in a folder or on the Hugging Face hub."""

from dataclasses import dataclass, replace
from functools import cached_property
from importlib.util import find_spec
from pathlib import Path
from typing import Self

from xmtc.data.texts import Texts
from xmtc.encoders import language, layout
from xmtc.errors import how_to_install, require, require_choice, require_count
from xmtc.files import fingerprint, sha256

AUTO = "auto"
ENGLISH = "sentence-transformers/all-MiniLM-L6-v2"
MULTILINGUAL = "ibm-granite/granite-embedding-107m-multilingual"
# If a tenth of the texts are in other languages, a sample shows about this share of them or more.
_FOREIGN_SHARE = 0.08


def require_transformers() -> None:
    """Raise an error that gives the install command if the encoders' libraries are absent."""
    require(
        find_spec("transformers") and find_spec("sentence_transformers"),
        f"pretrained encoders need an extra: {how_to_install('encoder')}",
    )


@dataclass(frozen=True)
class Pretrained:
    """These settings name a pretrained encoder, and say how it reads a text.

    Args:
        name: A folder that holds a model, or a model's name on the Hugging Face hub. That name may
            end in `@` and a revision, which is a branch, a tag or a commit. With "auto",
            `for_texts` must choose an encoder before it can be used.
        max_tokens: The number of subword tokens that are read at once, as one passage.
        prefix: A string that is put before each text, in place of the model's default prompt.
        passages: The most passages that are read of each text.
        precision: "float32", or "auto" for 8-bit products wherever they are faster and agree.
    """

    name: str = AUTO
    max_tokens: int = 128
    prefix: str = ""
    passages: int = 1
    precision: str = AUTO

    def __post_init__(self) -> None:
        require_count("encoder.max_tokens", self.max_tokens, at_least=3)
        require(isinstance(self.prefix, str), f"encoder.prefix must be text, got {self.prefix!r}")
        require_count("encoder.passages", self.passages)
        require_choice("encoder.precision", self.precision, [AUTO, "float32"])

    def for_texts(self, texts: Texts | None) -> tuple[Self, str | None]:
        """Return the settings with an encoder in place of "auto", and a sentence on that choice.

        `texts` are the training texts, if the data has any.
        """
        if self.name != AUTO:
            return self, None
        require_transformers()
        share = language.foreign_share(texts) if texts else 0
        is_english = share < _FOREIGN_SHARE
        name, kind = (ENGLISH, "English") if is_english else (MULTILINGUAL, "multilingual")
        reason = f"about {share:.0%} of the training texts are in languages other than English"
        return replace(self, name=name), f"Using the {kind} encoder {name}, since {reason}"

    @property
    def local_folder(self) -> Path | None:
        """Return the folder that holds the files, or None if they must be downloaded first."""
        require_transformers()
        assert self.name != AUTO
        if (path := Path(str(self.name)).expanduser()).is_dir():
            return path
        from xmtc.encoders import hub

        return hub.cached_folder(str(self.name))

    @cached_property
    def folder(self) -> Path:
        """Return the model's folder, after downloading it if need be. No pickle is downloaded."""
        folder = self.local_folder
        if not folder:
            from xmtc.encoders import hub

            folder = hub.download(str(self.name))
        layout.require_readable(folder)
        return folder

    def content_fingerprint(self, cache_dir: Path) -> str:
        digests = {
            path.relative_to(self.folder).as_posix(): sha256(path, cache_dir)
            for path in layout.files(self.folder)
        }
        return fingerprint(digests, self.max_tokens, self.prefix, self.passages, self.precision)
