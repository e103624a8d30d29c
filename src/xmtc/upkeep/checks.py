"""These checks warn of anything in a tagged file that makes a model's scores on it misleading."""

import logging

import numpy as np

from xmtc.data.formats.labels.spellings import spellings
from xmtc.data.formats.tables.column_names import match
from xmtc.data.formats.values import excerpt
from xmtc.errors import InputError
from xmtc.tagging.base import BaseTagger
from xmtc.tagging.reading import misfit
from xmtc.upkeep.tagged import Tagged, Truth

logger = logging.getLogger(__name__)

_MANY_UNKNOWN = 0.25  # With a larger share of unknown labels, the file may have been misread.


def check_records(tagged: Tagged) -> None:
    """Pass on the reader's warnings, and warn of records without a label or without text."""
    for warning in tagged.parsed.warnings:
        if "has no effect" not in warning:  # Not every setting of training applies to this file.
            logger.warning(warning)
    if n_untagged := np.count_nonzero(~tagged.parsed.is_tagged[tagged.rows]):
        logger.warning(
            f"records without a label, which score 0: {n_untagged:,}; "
            "dataset.skip_untagged=true leaves them out"
        )
    is_text = tagged.parsed.files[0].is_text
    if is_text and (
        n_empty := np.count_nonzero(tagged.parsed.texts.utf8.lengths[tagged.rows] == 0)
    ):
        logger.warning(f"records without text, whose labels can only be guessed: {n_empty:,}")


def check_fit(tagger: BaseTagger, tagged: Tagged, called: str) -> None:
    """Refuse a file that the tagger cannot read, and warn if its text is in other columns."""
    file, used = tagged.parsed.files[0], tagged.parsed.layout.text_fields
    if problem := misfit(file.is_text, file.format, tagger.featuriser, called):
        raise InputError(f"{file.name}: {problem}; if it was misread, set dataset.format")
    if used and (lacking := [x for x in tagger.layout.text_fields if not match([x], used)]):
        logger.warning(
            f"the text is from {', '.join(map(repr, used))}, and not from "
            f"{', '.join(map(repr, lacking))}, which {called} was trained on"
        )


def check_labels(tagger: BaseTagger, truth: Truth, called: str) -> None:
    """Count the tags whose label the tagger does not know, and warn if they seem misread."""
    names, n_known = truth.names, len(tagger.label_names)
    if not len(unknown := truth.labels.indices[truth.labels.indices >= n_known]):
        return
    if len(unknown) > _MANY_UNKNOWN * truth.labels.nnz:
        logger.warning(
            f"{called} does not know the labels of {len(unknown) / truth.labels.nnz:.0%} of the "
            f"file's tags. Those look like {excerpt(names[unknown[0]])}, and its own like "
            f"{excerpt(names[0])}; if they were misread, set dataset.label_separator, "
            "dataset.label_fields or dataset.label_set"
        )
    else:
        logger.info(f"Tags whose label {called} does not know, and cannot give: {len(unknown):,}")
    if alike := [group for group in spellings(names) if group[0] < n_known <= group[-1]]:
        logger.warning(
            f"labels that {called} knows in another spelling: {len(alike):,}, such as "
            f"{excerpt(names[alike[0][-1]])} for {excerpt(names[alike[0][0]])}; "
            "dataset.tidy_labels=true takes them for the same"
        )


def count_seen(tagger: BaseTagger, tagged: Tagged, called: str) -> int | None:
    """Return how many of the records the tagger trained on, if it can tell, and warn of any."""
    if not (tagger.exposure and tagger.exposure.is_complete):
        logger.warning(
            f"{called} was saved by an older version of xmtc, so it cannot tell whether it "
            "trained on these records"
        )
        return None
    if seen := int(tagger.exposure.has_seen(tagged.parsed.digests[tagged.rows]).sum()):
        logger.warning(
            f"{called} trained on {seen:,} of the {len(tagged.rows):,} records, so it may score "
            "lower on new ones"
        )
    return seen
