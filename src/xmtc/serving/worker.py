"""One thread does all the ranking, and takes the requests that are waiting as one batch.

The numerical libraries limit their threads for the whole process, and models fill their caches
without a lock, so two models must not rank at the same time. A model may still use all the cores.
"""

from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from threading import Lock

from xmtc.data.features.vocabulary import Vocabulary
from xmtc.data.formats import markup
from xmtc.data.texts import Texts
from xmtc.tagger import Tagger
from xmtc.tagging.prediction import Prediction

_BATCH = 64  # A batch takes no further request once it has so many documents.

Fields = Sequence[str]  # a document's text in each of the model's fields, or else as one string


@dataclass(eq=False)
class _Request:
    """A `_Request` asks a tagger for the best `limit` labels of some documents."""

    tagger: Tagger
    documents: Sequence[Fields]
    limit: int
    explain: bool
    answer: Future[list[Prediction]] = field(default_factory=Future)

    def is_like(self, other: "_Request") -> bool:
        """Tell whether both can be in one batch. Another limit may change a model's order."""
        asks_the_same = (self.limit, self.explain) == (other.limit, other.explain)
        return self.tagger is other.tagger and asks_the_same


class Worker:
    """A `Worker` answers requests in their order. None waits for others to join its batch."""

    def __init__(self) -> None:
        self._thread = ThreadPoolExecutor(1, thread_name_prefix="ranking")
        self._waiting: list[_Request] = []
        self._lock = Lock()

    def submit(
        self, tagger: Tagger, documents: Sequence[Fields], limit: int, explain: bool = False
    ) -> Future[list[Prediction]]:
        """Return the future predictions of the documents."""
        with self._lock:
            self._waiting.append(request := _Request(tagger, documents, limit, explain))
        self._thread.submit(self._answer_a_batch)
        return request.answer

    def close(self) -> None:
        self._thread.shutdown(cancel_futures=True)

    def _answer_a_batch(self) -> None:
        batch = [each for each in self._next_batch() if each.answer.set_running_or_notify_cancel()]
        if not batch:
            return
        first, documents = batch[0], [fields for each in batch for fields in each.documents]
        try:
            predictions = _predict(first.tagger, documents, first.limit, first.explain)
        except Exception as error:
            for request in batch:
                request.answer.set_exception(error)
            return
        for request in batch:
            request.answer.set_result(predictions[: len(request.documents)])
            del predictions[: len(request.documents)]

    def _next_batch(self) -> list[_Request]:
        """Take the oldest request and others like it. An explanation is slow, and goes alone."""
        batch: list[_Request] = []
        with self._lock:
            room = _BATCH
            for request in self._waiting:
                if room > 0 and request.is_like(self._waiting[0]):
                    batch.append(request)
                    room -= _BATCH if request.explain else len(request.documents)
            self._waiting = [request for request in self._waiting if request not in batch]
        return batch


def _predict(
    tagger: Tagger, documents: Sequence[Fields], limit: int, explain: bool
) -> list[Prediction]:
    assert isinstance(tagger.featuriser, Vocabulary)
    names, html = tagger.layout.text_fields, tagger.layout.html_fields

    def plain(fields: Fields) -> list[str]:
        are_html = [name in html for name in names] if len(fields) > 1 else [bool(html)]
        return [
            markup.to_text(x) if is_html else x for x, is_html in zip(fields, are_html, strict=True)
        ]

    encoded = tagger.featuriser.encode(Texts.of_fields(map(plain, documents)))
    return list(tagger.tag([(encoded, [None] * len(documents))], limit, explain=explain))
