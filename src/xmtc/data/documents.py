"""Documents in the forms that methods take."""

from dataclasses import dataclass

from scipy.sparse import csr_array

from xmtc.data.ragged import Ragged


@dataclass(frozen=True)
class Documents:
    """
    Attributes:
        features: (documents, features). For text, TF-IDF with unit rows.
        tokens: Each text's word ids in order, or None where the data has features only.
        labels: (documents, labels) of ones. It has no columns for documents yet to be tagged.
    """

    features: csr_array
    tokens: Ragged | None
    labels: csr_array

    def __len__(self) -> int:
        return self.features.shape[0]
