"""This script trains a network of LibMultiLabel for ../xmlcnn.py, in the peers' environment.

    python networks.py FOLDER SETTINGS

FOLDER holds the token ids and the word vectors in arrays.npz, and the labels in labels.npz.
SETTINGS is JSON. The script prints JSON with the seconds and each test document's top five labels.
As in LibMultiLabel's own loader, training batches are shuffled, and each batch is padded to its
longest document.
"""

import json
import sys
from itertools import islice
from time import perf_counter

import numpy as np
import torch
from libmultilabel.nn.networks import CAML, XMLCNN
from scipy.sparse import load_npz
from torch.nn import functional as F
from torch.nn.utils.rnn import pad_sequence

RANKING_BATCH_SIZE = 256  # This is LibMultiLabel's default.


def xmlcnn(vectors: torch.Tensor, n_labels: int, settings: dict) -> torch.nn.Module:
    return XMLCNN(
        vectors,
        n_labels,
        embed_dropout=settings["embedding_dropout"],
        post_encoder_dropout=settings["dropout"],
        filter_sizes=settings["widths"],
        hidden_dim=settings["hidden"],
        num_filter_per_size=settings["filters"],
        num_pool=settings["chunks"],
    )


def caml(vectors: torch.Tensor, n_labels: int, settings: dict) -> torch.nn.Module:
    return CAML(
        vectors,
        n_labels,
        filter_sizes=[settings["window"]],
        num_filter_per_size=settings["filters"],
        embed_dropout=settings["embedding_dropout"],
    )


NETWORKS = {"xmtc.deep.XMLCNN": xmlcnn, "xmtc.deep.Attention": caml}  # by our class


def main(folder: str, settings: dict) -> None:
    torch.manual_seed(0)
    arrays = np.load(f"{folder}/arrays.npz")
    labels = load_npz(f"{folder}/labels.npz")
    train, test = (  # The ids are shifted by 1, because LibMultiLabel pads with 0.
        torch.from_numpy(arrays[part] + 1).long().split(arrays[f"{part}_lengths"].tolist())
        for part in ("train", "test")
    )
    vectors = F.pad(torch.from_numpy(arrays["vectors"]), (0, 0, 1, 0))
    network = NETWORKS[settings["network"]](vectors, labels.shape[1], settings)
    optimiser = torch.optim.Adam(network.parameters(), settings["lr"])

    def logits(documents: list[torch.Tensor]) -> torch.Tensor:
        return network({"text": pad_sequence(documents, batch_first=True)})["logits"]

    def batches():
        while True:
            yield from torch.randperm(len(train)).split(settings["batch_size"])

    def fit(n_steps: int) -> tuple[int, float]:
        start, n_documents = perf_counter(), 0
        for rows in islice(stream, n_steps):
            target = torch.from_numpy(labels[rows.numpy()].toarray())
            optimiser.zero_grad()
            F.binary_cross_entropy_with_logits(logits([train[r] for r in rows]), target).backward()
            optimiser.step()
            n_documents += len(rows)
        return n_documents, perf_counter() - start

    stream = batches()
    fit(settings["warm_up_steps"])
    n_trained, train_seconds = fit(settings["steps"])

    network.eval()
    with torch.inference_mode():
        logits(list(test[:RANKING_BATCH_SIZE]))  # This warms up.
        start = perf_counter()
        parts = (
            test[at : at + RANKING_BATCH_SIZE] for at in range(0, len(test), RANKING_BATCH_SIZE)
        )
        top = torch.cat([logits(list(part)).topk(5).indices for part in parts])
    seconds = {"train": train_seconds, "test": perf_counter() - start}
    print(json.dumps({"seconds": seconds, "n_trained": n_trained, "top": top.tolist()}))


if __name__ == "__main__":
    main(sys.argv[1], json.loads(sys.argv[2]))
