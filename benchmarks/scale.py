"""This script compares XML-CNN's loss over all labels with its loss over a sample of them.

labels: Measure speed and memory on generated text with 670,091 labels, with the settings that
        Liu et al. (2017) use for large datasets.
tib:    Measure precision on `tib`, after training until early stopping.
"""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from baselines_generated import N_FEATURES, N_LABELS
from common import argument_parser, hardware, papers_xmlcnn, run_job, summary

SAMPLED = "model.sampled_labels=4096"
_LABELS_EACH, _WORDS_EACH, _N_TEST = 5, 250, 2048


def write(path: Path, labels: np.ndarray, random: np.random.Generator) -> None:
    """Write a document of random words for each row of `labels`, in fastText's format."""
    with path.open("w") as file:
        for ids in labels:
            words = (N_FEATURES ** random.random(_WORDS_EACH)).astype(int)  # Zipf's law
            text = " ".join(map(str, words.tolist()))
            print(*(f"__label__{label}" for label in ids), text, file=file)


def many_labels(_: argparse.Namespace) -> None:
    random = np.random.default_rng(0)
    labels = np.resize(random.permutation(N_LABELS), (N_LABELS // _LABELS_EACH + 1, _LABELS_EACH))
    with TemporaryDirectory() as folder:
        write(Path(folder, "train"), labels, random)
        write(Path(folder, "test"), labels[:_N_TEST], random)
        job = ["dataset=custom", f"dataset.train={folder}/train", f"dataset.test={folder}/test"]
        job += [f"cache_dir={folder}", "val_fraction=0"]
        run_job(*job, "model=popularity")  # This prepares the data, so that the next jobs need not.
        job += ["embeddings=random", "embeddings.dim=300"]
        job += [*papers_xmlcnn(), "model.filters=32", "model.averaging=0"]
        rates = []
        for name, steps, loss in [("full", 30, []), ("sampled", 300, [SAMPLED])]:
            result = run_job(*job, f"trainer.max_steps={steps}", *loss)
            seconds, memory = result["seconds"], result["peak_memory_bytes"] / 2**30
            rates.append(steps * result["config"]["model"]["batch_size"] / seconds["train"])
            print(
                f"{name}, {result['data']['train_labels']:,} labels: trains {rates[-1]:.0f} and "
                f"ranks {_N_TEST / seconds['test']:.0f} documents a second, in {memory:.2f} GiB"
            )
    print(f"sampled against full: {rates[1] / rates[0]:.1f} times")


def tib(options: argparse.Namespace) -> None:
    for name, loss in {"full": [], "sampled": [SAMPLED]}.items():
        result = run_job("dataset=tib", f"data_dir={options.data_dir}", *loss)
        print(f"{name}: {summary(result)}, {result['training']['epochs']} epochs", flush=True)


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("benchmark", choices=["labels", "tib"], help="the benchmark to run")
    options = parser.parse_args()
    print(hardware())
    {"labels": many_labels, "tib": tib}[options.benchmark](options)


if __name__ == "__main__":
    main()
