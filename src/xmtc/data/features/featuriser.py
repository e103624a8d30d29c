"""A featuriser turns a file's documents into a method's input.

It is a `Vocabulary` for text, and a `FeatureSpace` for a dataset that comes as features.
"""

from dataclasses import dataclass, fields
from typing import Any

from scipy.sparse import csr_array

from xmtc.data.documents import Documents
from xmtc.data.features.vocabulary import Vocabulary


@dataclass(frozen=True)
class FeatureSpace:
    """A `FeatureSpace` is the featuriser of a dataset that comes as a matrix and has no text.

    Attributes:
        index_base: The index of the first feature in LIBSVM-style files, which is 0 or 1.
    """

    n_features: int
    index_base: int

    def encode(self, matrix: csr_array, first: int) -> Documents:
        """Take the columns from `first` on, and drop those that the model has no weights for."""
        features = matrix[:, first : first + self.n_features]
        features.resize((matrix.shape[0], self.n_features))
        return Documents(features, None, csr_array((matrix.shape[0], 0)))


Featuriser = Vocabulary | FeatureSpace


def featuriser_to_json(featuriser: Featuriser) -> dict[str, Any]:
    return {field.name: getattr(featuriser, field.name) for field in fields(featuriser)}


def featuriser_from_json(values: dict[str, Any]) -> Featuriser:
    return Vocabulary(**values) if "words" in values else FeatureSpace(**values)
