"""This script compares our reader of the sparse format with scikit-learn's `load_svmlight_file`.

It writes the training sets of four datasets as uncompressed files, checks that both readers return
the same matrix, and reports the fastest of three readings by each.
"""

from pathlib import Path
from tempfile import TemporaryDirectory
from timeit import repeat

from common import argument_parser, compose, load_corpus, print_header, print_row
from scipy.sparse import csr_array, vstack
from sklearn.datasets import dump_svmlight_file, load_svmlight_file

from xmtc.data.formats import libsvm
from xmtc.data.formats.options import ReadOptions
from xmtc.data.formats.source import Source


def ours(path: Path) -> csr_array:
    blocks = [block.content for block in libsvm.read(Source(path), ReadOptions()).blocks]
    width = max(block.shape[1] for block in blocks)
    for block in blocks:
        block.resize((block.shape[0], width))
    return vstack(blocks)


def theirs(path: Path) -> csr_array:
    return load_svmlight_file(path, multilabel=True, zero_based=True, dtype="float32")[0]


def main() -> None:
    data_dir = argument_parser(__doc__).parse_args().data_dir
    print_header(["Data", "MB", "xmtc s", "scikit-learn s", "Ratio"])
    for name in ("bibtex", "delicious", "rcv1v2_subset", "tib"):
        train = load_corpus(
            compose(f"dataset={name}", f"data_dir={data_dir}", "val_fraction=0")
        ).train
        with TemporaryDirectory() as folder:
            path = Path(folder, "train.txt")
            dump_svmlight_file(train.features, train.labels, str(path), multilabel=True)
            assert abs(ours(path) - theirs(path)).max() < 1e-6
            a, b = (min(repeat(lambda: read(path), number=1, repeat=3)) for read in (ours, theirs))  # noqa: B023
            size = path.stat().st_size / 1e6
        print_row([name, f"{size:.0f}", f"{a:.3f}", f"{b:.3f}", f"{b / a:.1f}"])


if __name__ == "__main__":
    main()
