"""A `Project` is a model's folder in service. It takes up each new model that is exported there."""

import logging
import os
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path

from xmtc.data.display import language_code, languages_meant
from xmtc.data.features.vocabulary import Vocabulary
from xmtc.data.formats.tables.column_names import match
from xmtc.errors import InputError
from xmtc.files import read_json
from xmtc.serving.worker import Fields, Worker
from xmtc.tagger import Tagger
from xmtc.tagging import saved

logger = logging.getLogger(__name__)

Load = Callable[[Path], Tagger]

_EDGE = 1e-6
_WARMING_CALLS = 10  # After so many, a label tree has arranged its weights for single documents.
_UNDETERMINED = "und"  # the code of BCP 47 for a language that is not known


@dataclass(frozen=True)
class Version:
    """A `Version` is one model of a project. A request keeps the one that it began with.

    Attributes:
        language: The language of the documents.
        modified: When the model was saved.
        gives_shares: True if the model's scores lay between 0 and 1 when it was warmed up.
    """

    tagger: Tagger
    language: str
    modified: datetime
    gives_shares: bool
    _translated: dict[str, Tagger] = field(default_factory=dict)

    def in_language(self, language: str | None) -> Tagger:
        """Return the tagger with its names in a language. That of the project is never refused."""
        display = self.tagger.display
        meant = languages_meant(language, display.translations) if language and display else []
        if not meant:
            is_default = not language or language_code(language) == language_code(self.language)
            return self.tagger.in_language(None if is_default else language)
        if meant[0] not in self._translated:
            self._translated[meant[0]] = self.tagger.in_language(meant[0])
        return self._translated[meant[0]]

    @property
    def metadata_fields(self) -> list[str]:
        """Return the names under which a document may give parts of its text apart."""
        names = self.tagger.layout.text_fields
        return list(names) if len(names) > 1 else []

    def fields_of(self, text: str, metadata: Mapping[str, str]) -> Fields:
        """Put the metadata into the fields of its names, and the text into the last free field."""
        names = self.metadata_fields
        parts = [
            next((metadata[key] for key in match([name], list(metadata))), "") for name in names
        ]
        if not any(parts):
            return [text]
        last = max((at for at, part in enumerate(parts) if not part), default=len(parts) - 1)
        parts[last] = "\n".join(filter(None, [parts[last], text]))
        return parts

    def bounded(self, score: float) -> float:
        """Return a score as one from 0 to 1, in the same order. A calibrated one stays as it is."""
        if self.tagger.decision and self.tagger.decision.raw:
            return score
        if not self.gives_shares:
            return (1 + score / (1 + abs(score))) / 2
        if score < _EDGE:  # Another text may yet get a score past an end.
            return _EDGE**2 / (2 * _EDGE - score)
        return score if score <= 1 - _EDGE else 1 - self.bounded(1 - score)


class Project:
    """A `Project` holds the newest model of its folder that could be loaded.

    Attributes:
        id: The name of the folder.
        version: The model that answers new requests.
        is_stale: True if the folder holds something newer, which cannot be loaded.
    """

    def __init__(self, folder: Path, load: Load, worker: Worker, language: str | None) -> None:
        self.id, self.is_stale = id_of(folder), False
        self._folder, self._load, self._worker, self._language = folder, load, worker, language
        self._state = self._look()
        self.version = self._loaded()

    def refresh(self) -> bool:
        """Take up the folder's model if any file has changed, and tell whether one had."""
        if (state := self._look()) == self._state:
            return False
        self._state = state
        try:
            self.version, self.is_stale = self._loaded(), False
            logger.info(
                f"{self.id} has a new model, from {self.version.modified:%Y-%m-%d %H:%M:%S} UTC"
            )
        except Exception as error:  # Whatever is wrong with it, the old model still works.
            self.is_stale = True
            logger.warning(
                f"{self.id} keeps its old model, since the new one cannot be used: {error}"
            )
        return True

    def _look(self) -> dict[str, tuple[int, int, int]]:
        """Describe the model's files. A copy may bring them in any order, so all of them count."""
        folder, names = saved.model_folder(self._folder), ["model.json"]
        with suppress(OSError, ValueError, KeyError, TypeError):  # Loading will report it.
            names += read_json(folder / "model.json")["sha256"]
        state = {}
        for name in names:
            with suppress(OSError, TypeError, ValueError):
                stat = (folder / name).stat()
                state[name] = stat.st_ino, stat.st_size, stat.st_ctime_ns
        return state

    def _loaded(self) -> Version:
        tagger = self._load(self._folder)
        if not isinstance(vocabulary := tagger.featuriser, Vocabulary):
            raise InputError(f"{self._folder}: takes features, but a server is given text")
        # These compile the kernels and fill the caches that short, long and explained texts need.
        short, long = [" ".join(vocabulary.words[-5:])], [" ".join(vocabulary.words[:2000])]
        tried = self._worker.submit(tagger, [short, long], limit=200).result()
        self._worker.submit(tagger, [short], limit=10, explain=True).result()
        for _ in range(_WARMING_CALLS):
            self._worker.submit(tagger, [short], limit=10).result()
        gives_shares = all(0 <= score <= 1 + _EDGE for each in tried for score in each["scores"])
        seconds = (saved.model_folder(self._folder) / "model.json").stat().st_mtime
        language = self._language or _language_of(tagger)
        return Version(tagger, language, datetime.fromtimestamp(seconds, UTC), gives_shares)


def id_of(folder: Path) -> str:
    """Return a folder's name. A link keeps its own, since it may lead elsewhere later."""
    return Path(os.path.normpath(folder.absolute())).name


def _language_of(tagger: Tagger) -> str:
    """Return the language in which the tagger names its labels by default, if they state one."""
    translations = tagger.display.translations if tagger.display else {}
    return min(
        translations, key=lambda code: sum(map(bool, translations[code])), default=_UNDETERMINED
    )
