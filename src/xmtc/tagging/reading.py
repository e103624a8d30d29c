"""This module reads documents that are to be tagged, a block at a time."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from scipy.sparse import csr_array

from xmtc.data.checks.columns import unread_text
from xmtc.data.documents import Documents
from xmtc.data.features.featuriser import FeatureSpace, Featuriser
from xmtc.data.formats.blocks import Contents
from xmtc.data.formats.options import Layout, ReadOptions
from xmtc.data.formats.readers import choose_format, read
from xmtc.data.formats.source import Source
from xmtc.data.texts import Texts

_Block = tuple[Documents, Sequence[Any]]
# These are names of formats, and suffixes of files.
_NEVER_EMPTY = {"csv", "tsv", "xlsx", "xlsm", "xls", "ods", "parquet", "json", "arff", "npz"}
_PACKED = {"gz", "bz2", "xz", "zst", "zip", "tar", "tgz"}


def options_of_model(
    trained: Layout, id_field: str | None = None, text_fields: Sequence[str] = ()
) -> ReadOptions:
    """Return how to read documents for a model: by its own fields, unless the user names others."""
    layout = Layout(
        id_field or trained.id_field, text_fields or trained.text_fields, trained.label_fields
    )
    required = [*filter(None, [id_field]), *text_fields]
    return ReadOptions(layout, ignore_labels=True, required=required, known=trained)


def read_documents(
    source: Source,
    featuriser: Featuriser,
    options: ReadOptions,
    format: str,
    index_base: int | None,
) -> Iterator[_Block]:
    """Yield blocks of documents with `featuriser`'s features, each with its ids or with Nones.

    Feature indices start where those of the training files did, unless `index_base` is given.
    """
    name = choose_format(source, format, options)
    has_lines = name not in ("npz", "xlsx", "parquet", "json")
    if name != "documents" and (not source.start or (has_lines and not source.head)):
        _require_lines(source, format)
        blocks: Iterable[_Block] = ()
    else:
        blocks = _blocks(source, featuriser, options, name, index_base)
    n_records = 0
    for documents, ids in blocks:
        n_records += len(ids)
        yield documents, ids
    if not n_records:
        source.remark("has no records, so nothing was tagged")


def _require_lines(source: Source, format: str) -> None:
    """Refuse an empty file unless its format has a line for each record, and nothing else.

    Any other format has a header or a frame even without records, so its export has failed.
    """
    suffixes = {suffix.lower()[1:] for suffix in source.path.suffixes[-2:]}
    kinds = (suffixes if format == "auto" else {format}) & _NEVER_EMPTY
    if source.path.is_file() and not source.path.stat().st_size:
        kinds |= suffixes & _PACKED
    if kinds:
        raise source.error(
            f"is empty, but a {min(kinds)} file never is, even without records; export it again, "
            "or set --format if it is another kind of file"
        )


def _blocks(
    source: Source, featuriser: Featuriser, options: ReadOptions, name: str, index_base: int | None
) -> Iterator[_Block]:
    contents = read(source, name, options)
    if problem := misfit(contents.is_text, name, featuriser):
        raise source.error(f"{problem}; if it was misread, set --format")
    return encode_contents(source, contents, featuriser, options, index_base)


def misfit(is_text: bool, format: str, featuriser: Featuriser, called: str = "the model") -> str:
    """Say that a file holds text where a model takes features, or the reverse, or return ""."""
    if is_text != isinstance(featuriser, FeatureSpace):
        return ""
    has, takes = ("text", "features") if is_text else ("features", "text")
    return f"reads as {has} (format {format}), but {called} takes {takes}"


def encode_contents(
    source: Source,
    contents: Contents,
    featuriser: Featuriser,
    options: ReadOptions,
    index_base: int | None = None,
) -> Iterator[_Block]:
    """Yield what was read as blocks of documents, with their texts in the model's fields."""
    field_names = options.known.text_fields if options.known else ()
    for content, labels, ids in contents.blocks:
        if isinstance(featuriser, FeatureSpace):
            documents = _encode_features(source, contents, content, featuriser, index_base)
        else:
            documents = featuriser.encode(Texts.of(content, field_names))
        yield documents, ids or [None] * len(labels.rows)
    is_as_asked = options.required or contents.layout.text_fields == options.layout.text_fields
    if not is_as_asked and (doubt := unread_text(contents.columns(), contents.layout, options)):
        source.remark(doubt)


def _encode_features(
    source: Source,
    contents: Contents,
    matrix: csr_array,
    space: FeatureSpace,
    index_base: int | None,
) -> Documents:
    """Return a block of features as documents, with the feature indices that the model has."""
    if not contents.may_count_from_one:
        if matrix.shape[1] > space.n_features:
            counts = f"{matrix.shape[1]:,} features, but the model has {space.n_features:,}"
            raise source.error(f"has {counts}; make them as for training")
        return space.encode(matrix, 0)
    first = space.index_base if index_base is None else index_base
    if first == 1 and (matrix.indices == 0).any():
        problem = "has a feature 0, but is taken to count from 1"
        raise source.error(f"{problem}; if it counts from 0, add --index-base 0")
    return space.encode(matrix, first)
