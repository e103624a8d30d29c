"""This module reads matrices from `scipy.sparse.save_npz`, as PECOS and AttentionXML use them."""

import zipfile
from tokenize import TokenError

import numpy as np
from scipy.sparse import csr_array, load_npz

from xmtc.data.formats.archives import ZIP_START, check_zip_size, open_unpacked
from xmtc.data.formats.blocks import Block, Contents, Labels, check_declared
from xmtc.data.formats.options import ReadOptions
from xmtc.data.formats.source import Source
from xmtc.data.ragged import Ragged
from xmtc.errors import InputError

_BLOCK_ROWS = 1 << 14
# NumPy parses an array's header as Python, and SciPy takes for granted what the arrays hold.
_DAMAGE = (
    *(ValueError, TypeError, LookupError, AttributeError, ArithmeticError, MemoryError),
    *(SyntaxError, TokenError, RuntimeError),
)


def is_npz(source: Source) -> bool:
    """Return whether the file is a zip file, which it also is if it is a workbook."""
    return source.start.startswith(ZIP_START)


def read(source: Source, options: ReadOptions) -> Contents:
    """Read a matrix of features. Its rows have no labels, which come from a second file."""
    matrix = read_matrix(source, "features")
    parts = (matrix[at : at + _BLOCK_ROWS] for at in range(0, matrix.shape[0], _BLOCK_ROWS))
    blocks = (Block(part, Labels(Ragged.empty(part.shape[0]), [])) for part in parts)
    return Contents(blocks, is_text=False, n_features=matrix.shape[1])


def read_matrix(source: Source, columns: str) -> csr_array:
    """Return the file's matrix as float32 CSR, without duplicate entries or stored zeros.

    `columns` is "features" or "labels", and chooses the limit on the matrix's width.
    """
    with open_unpacked(source.path) as stream:
        try:
            with zipfile.ZipFile(stream) as archive:
                check_zip_size(source.path, archive)
                n_rows, width = np.load(archive.open("shape.npy"), allow_pickle=False).tolist()
            check_declared(source, None, rows=n_rows, **{columns: width})
            stream.seek(0)
            matrix = load_npz(stream)
            if hasattr(matrix, "check_format"):
                matrix.check_format(full_check=True)
            with np.errstate(over="ignore"):
                matrix = csr_array(matrix, dtype=np.float32)
        except InputError:
            raise
        except _DAMAGE as error:
            problem = f"holds no valid sparse matrix ({error})"
            raise source.error(f"{problem}; write it with scipy.sparse.save_npz") from None
    matrix.sum_duplicates()
    if (bad := np.flatnonzero(~np.isfinite(matrix.data))).size:
        row = np.searchsorted(matrix.indptr, bad[0], side="right")
        raise source.error(f"row {row} holds NaN or an infinite value; replace it")
    matrix.eliminate_zeros()
    return matrix
