"""This script trains Facebook's fastText for fast_text.py. It runs in the peers' environment.

    python facebook.py FOLDER THREADS EPOCHS RATE

It trains on FOLDER/train.txt, and prints JSON with the seconds that this took and the top five
labels of each document in FOLDER/test.txt.
"""

import json
import sys
from pathlib import Path
from time import perf_counter

import fasttext

folder, threads, epochs, rate = Path(sys.argv[1]), *map(json.loads, sys.argv[2:])
start = perf_counter()
model = fasttext.train_supervised(
    str(folder / "train.txt"), dim=100, epoch=epochs, lr=rate, thread=threads, verbose=0
)
seconds = perf_counter() - start
answers, _ = model.predict((folder / "test.txt").read_text().splitlines(), k=5)
top = [[int(label.removeprefix("__label__")) for label in labels] for labels in answers]
print(json.dumps({"seconds": {"train": seconds}, "top": top}))
