"""This module makes the word vectors that a network starts from."""

import logging
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy.sparse import csr_array

from xmtc.data.dataset import identify
from xmtc.data.download import Addresses, Download, Downloader
from xmtc.data.features.vocabulary import Vocabulary
from xmtc.data.formats.archives import file_on_disk
from xmtc.data.formats.source import Source
from xmtc.data.formats.word_vectors import read_dim, read_vectors
from xmtc.errors import InputError, require, require_choice, require_count
from xmtc.files import fingerprint
from xmtc.support.settings import Role, setting

logger = logging.getLogger(__name__)

# The standard deviation of the vectors that are made here, which is about that of GloVe's.
_SPREAD = 0.4
_MAX_DOCUMENTS = 200_000


@dataclass(frozen=True)
class Embeddings:
    """These settings say where a network's initial word vectors come from.

    Args:
        source: "file" reads them, "corpus" learns them from the training text, and "random"
            draws them.
        dim: The dimension of vectors that do not come from a file.
        path: The file, which may be compressed or lead into an archive.
        folder: The folder that `path` starts from, and that a download goes to.
        url: The address of the first part of `path`, which is downloaded if it is missing. It may
            be a list, as for a `Download`.
        sha256: The checksum of that download, for each address that has none of its own.
        name: The name of the config that holds these settings.
    """

    source: str = "corpus"
    dim: int | None = 128
    path: str | None = None
    folder: str = setting(".", Role.PLACE)
    url: Addresses | None = setting(None, Role.PLACE)
    sha256: str | None = None
    name: str = "corpus"

    def __post_init__(self) -> None:
        require_choice("embeddings.source", self.source, ("file", "corpus", "random"))
        if self.source == "file":
            require(self.path, "embeddings=file needs a file: add embeddings.path=FILE")
        else:
            require_count("embeddings.dim", self.dim)

    @property
    def file(self) -> Path:
        return Path(self.folder).expanduser() / Path(str(self.path)).expanduser()

    @property
    def width(self) -> int:
        """Return the dimension of the vectors."""
        return read_dim(Source(self.file)) if self.source == "file" else int(self.dim or 0)

    @property
    def download(self) -> Download | None:
        """Return what must be downloaded before the vectors can be read, if anything."""
        if self.source != "file" or file_on_disk(self.file):
            return None
        if not self.url or Path(str(self.path)).is_absolute():
            raise InputError(f"{self.file.absolute()}: no such file; check embeddings.path")
        return Download(Path(str(self.path)).parts[0], self.url, self.sha256)

    def fetch(self, downloader: Downloader) -> None:
        if download := self.download:
            try:
                downloader.fetch(download, Path(self.folder).expanduser())
            except InputError as error:
                remedy = "embeddings=corpus learns word vectors from the training texts instead"
                raise InputError(f"{error}. With no download, {remedy}") from error

    def content_fingerprint(self, cache_dir: Path) -> str:
        if self.source != "file":
            return fingerprint(self.source, self.dim)
        return fingerprint(*identify(self.file, cache_dir))

    def vectors(self, vocabulary: Vocabulary, tfidf: csr_array, seed: int) -> np.ndarray:
        """Return a matrix of shape (words + 1, dim), whose last row is for unknown words."""
        rng = np.random.default_rng(seed)
        if self.source == "file":
            known, found = self._read(vocabulary)
        elif self.source == "corpus":
            known = _latent_semantics(tfidf, self.width, rng)
            found = np.ones(len(known), bool)
        else:
            known, found = np.empty((0, self.width), np.float32), np.empty(0, bool)
        spread = known[found].std() if found.any() else _SPREAD
        shape = (vocabulary.n_features + 1, known.shape[1])
        vectors = rng.standard_normal(shape, np.float32) * np.float32(spread / 4)
        vectors[np.flatnonzero(found)] = known[found]
        return vectors

    def _read(self, vocabulary: Vocabulary) -> tuple[np.ndarray, np.ndarray]:
        source = Source(self.file)
        vectors, found = read_vectors(source, vocabulary.ids)
        if not found.any():
            raise source.error("has none of the training words; use another, or embeddings=corpus")
        logger.info(f"{self.file.name} has {found.sum():,} of the {len(found):,} words")
        return vectors, found


def _latent_semantics(tfidf: csr_array, dim: int, rng: np.random.Generator) -> np.ndarray:
    """Learn word vectors by latent semantic analysis, so that words used together lie close."""
    from sklearn.preprocessing import normalize
    from sklearn.utils.extmath import randomized_svd

    if tfidf.shape[0] > _MAX_DOCUMENTS:
        tfidf = tfidf[np.sort(rng.choice(tfidf.shape[0], _MAX_DOCUMENTS, replace=False))]
    rank = min(dim, *tfidf.shape)
    _, _, directions = randomized_svd(tfidf, rank, n_iter=2, random_state=rng.integers(2**32))
    vectors = np.zeros((tfidf.shape[1], dim), np.float32)
    vectors[:, :rank] = normalize(directions.T) * _SPREAD * np.sqrt(rank)
    return vectors
