"""The columns of a dataset that comes as features: what `Vocabulary` is to text."""

from dataclasses import dataclass

from scipy.sparse import csr_array

from xmtc.data.documents import Documents


@dataclass(frozen=True)
class Columns:
    """
    Attributes:
        index_base: The index of the first feature in files of the sparse format: 0 or 1.
    """

    n_features: int
    index_base: int

    def encode(self, matrix: csr_array, first: int) -> Documents:
        """Take columns from `first` on. Those past the known ones can carry no weight."""
        features = matrix[:, first : first + self.n_features]
        features.resize((matrix.shape[0], self.n_features))
        return Documents(features, None, csr_array((matrix.shape[0], 0)))
