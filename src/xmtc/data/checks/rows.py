"""This module looks for documents that stand in several rows."""

from collections.abc import Iterator

from xmtc.data.formats.values import excerpt
from xmtc.data.repeats import Repeats


def check_repeats(repeats: Repeats, example: str) -> Iterator[str]:
    """Yield a warning if many documents, such as `example`, stand in rows with different labels."""
    n_differing = len(repeats.differing)
    is_common = n_differing > 1 and repeats.share >= (0.01 if repeats.are_pairs else 0.1)
    if is_common or (n_differing and repeats.by_id):
        yield (
            f"documents that stand in several rows with different labels, each read as a document "
            f"of its own: {n_differing:,}, such as {excerpt(example)}; set dataset.merge_rows=true "
            "to join their labels, or false to keep them apart"
        )
