"""Any method can learn this small corpus, since each label has words of its own."""

import json

import numpy as np

TOPICS = ["cast iron", "bread", "crème", "rice", "tea", "soup", "fish", "wine"]
WORDS = [f"topic{t}word{w}" for t in range(len(TOPICS)) for w in range(4)]
WORDS += [f"filler{n}" for n in range(30)]

SHORT_TRAINING = [
    "model.batch_size=16",
    "trainer.max_epochs=8",
    "trainer.enable_progress_bar=false",
]
SMALL_NETWORK = [*SHORT_TRAINING, "model.filters=16", "model.lr=0.02", "embeddings.dim=16"]
# The tiny encoder is not pretrained, so it must learn from nothing which words go with a label.
UNTRAINED_ENCODER = ["model.encoder_lr=0.02", "model.warmup=1", "model.temperature=0.2"]


def job(files, out, encoder=None):
    """Return the overrides of a job on the train.jsonl and test.jsonl in the folder `files`."""
    parts = [f"dataset.{part}={files / part}.jsonl" for part in ("train", "test")]
    # Without an encoder this names a missing folder, so that no test downloads one by mistake.
    encoder = encoder or files / "ask-for-the-tiny_encoder-fixture"
    return ["dataset=custom", *parts, "threads=1", f"encoder.name={encoder}", f"out={out}"]


def records(n, seed):
    rng = np.random.default_rng(seed)
    for number in range(n):
        topics = rng.choice(len(TOPICS), rng.integers(1, 3), replace=False)
        words = [f"topic{t}word{w}" for t in topics for w in rng.integers(4, size=3)]
        words += [f"filler{w}" for w in rng.integers(30, size=rng.integers(8))]
        text = " ".join(rng.permutation(words))
        yield {"id": f"doc-{seed}-{number}", "text": text, "labels": [TOPICS[t] for t in topics]}


def write_jsonl(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def numbered(record):
    return [TOPICS.index(label) for label in record["labels"]]


def as_libmultilabel(rows):
    return "".join(
        f"{r['id']}\t{' '.join(f'L{n}' for n in numbered(r))}\t{r['text']}\n" for r in rows
    )


def as_sparse(rows, header=True, base=0):
    lines = [
        ",".join(map(str, numbered(row)))
        + "".join(f" {WORDS.index(word) + base}:1" for word in sorted(set(row["text"].split())))
        for row in rows
    ]
    if header:
        lines.insert(0, f"{len(lines)} {len(WORDS)} {len(TOPICS)}")
    return "\n".join(lines) + "\n"
