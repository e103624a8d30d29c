"""A `Prediction` is what a tagger says of one document."""

from typing import Any, NotRequired, TypedDict

from xmtc.tagging.explaining import Explanation


class Labels(TypedDict):
    """`Labels` hold some of a document's labels, best first, as lists of the same length.

    Attributes:
        labels: The labels.
        scores: Each label's score.
        names: Each label's readable name, if the dataset had a table of them.
        notations: Each label's notation, or "" for one without, if the label set has any.
        explanations: Why each label was given, if that was asked.
    """

    labels: list[str]
    scores: list[float]
    names: NotRequired[list[str]]
    notations: NotRequired[list[str]]
    explanations: NotRequired[list[Explanation]]


class Prediction(Labels):
    """A `Prediction` holds one document's labels. `xmtc predict` prints one on each line.

    It has the keys of `Labels`, and these.

    Attributes:
        id: The record's id, or else its number, counted from 1.
        reason: Why there are no labels, if there are none.
        review: If a precision was asked for, the next best labels, for a person to decide on.
    """

    id: Any
    reason: NotRequired[str]
    review: NotRequired[Labels]
