"""`PLAN` lists every run that the docs cite. Its record is named GROUP/DATASET-ROW-SEED."""

from collections.abc import Iterator
from typing import NamedTuple

from xmtc.analysis.titles import MODEL_TITLES

WORD_CNNS = ("bowcnn", "cnnkim", "xmlcnn")
_ELSEWHERE = ("attention", "transformer", "dual_encoder")
_ELSEWHERE += ("ensemble", "single_tree", "reranker", "encoder_reranker")
MAIN_MODELS = [name for name in MODEL_TITLES if name not in _ELSEWHERE]
LIU_MODELS = ("fastxml", "sleec", "pdsparse", "fasttext", *WORD_CNNS)
TEXT_DATASETS = ("reuters", "cooking", "tib")
DATASETS = (*TEXT_DATASETS, "bibtex", "delicious", "rcv1v2_subset")
TUNED_DATASETS = ("reuters", "cooking")
SEEDS = {"reuters": 3, "cooking": 3, "bibtex": 3}  # The other datasets have one seed.
TRIALS = 8
LABEL_SHARES = (0.01, 0.05, 0.1, 0.25, 1)

_MINILM = "sentence-transformers/all-MiniLM-L6-v2"
GLOVE = "$XMTC_DATA/glove/glove.6B.50d.top100k.txt.gz"
_GLOVE = f"embeddings=file embeddings.path={GLOVE}"
ABLATIONS = ("none", "v1", "v2", "v3")
GUPTA_MODELS = {
    "times": ("exmlds1", "exmlds2", "sleec"),
    "joint": ("exmlds4", "annexml", "sleec"),
}
MISSING_DATASETS = ("bibtex", "rcv1v2_subset")
# Each row has a title and overrides. The first four are the paper's, and the others are controls.
MISSING = {
    "exmlds3": ("ExMLDS3 (outside knowledge)", "model=exmlds3"),
    "sleec": ("SLEEC", "model=sleec"),
    "leml": ("LEML", "model=leml"),
    "leml_imc": ("LEML-IMC (outside knowledge)", "model=leml_imc"),
    "exmlds3_train": ("Control: ExMLDS3", "model=exmlds3 cooccurrence=train"),
    "exmlds3_cosine": (
        "Control: ExMLDS3 by cosine (outside knowledge)",
        "model=exmlds3 model.metric=cosine",
    ),
    "exmlds3_cosine_train": (
        "Control: ExMLDS3 by cosine",
        "model=exmlds3 model.metric=cosine cooccurrence=train",
    ),
    "sleec_cosine": ("Control: SLEEC by cosine", "model=sleec model.metric=cosine"),
    "ridge": ("Control: ridge regression", "model=ridge"),
}
CHOICE_DATA = {
    **{name: f"dataset={name}" for name in DATASETS if name != "tib"},
    "bibtex_missing": "dataset=bibtex missing_labels=0.8",
}
# Each row has a model, and the settings in which it differs from that model's first row.
CHOICES: dict[str, tuple[str, dict[str, float | str]]] = {
    "exmlds1": ("exmlds1", {}),
    "exmlds1_euclidean": ("exmlds1", {"metric": "euclidean"}),
    "exmlds1_shift_half": ("exmlds1", {"shift": 0.5}),
    "exmlds1_shift_2": ("exmlds1", {"shift": 2.0}),
    "exmlds1_shift_15": ("exmlds1", {"shift": 15.0}),
    "exmlds2": ("exmlds2", {}),
    "exmlds2_euclidean": ("exmlds2", {"metric": "euclidean"}),
    "exmlds3": ("exmlds3", {}),
    "exmlds3_euclidean": ("exmlds3", {"metric": "euclidean"}),
    "exmlds3_between_1": ("exmlds3", {"mu_between": 1.0}),
    "exmlds3_between_30": ("exmlds3", {"mu_between": 30.0}),
    "exmlds3_between_3000": ("exmlds3", {"mu_between": 3000.0}),
}
# The first rows have the defaults. They are spelled out, because `conf/tuned/` changes some.
_FIRST_CHOICES: dict[str, dict[str, float | str]] = {
    "exmlds1": {"metric": "cosine", "shift": 1.0},
    "exmlds2": {"metric": "cosine"},
    "exmlds3": {"metric": "cosine", "mu_between": 300.0},
}
WEIGHTS = ((1, 1), (10, 1), (1, 300), (10, 300), (100, 300))  # mu_labels and mu_between

RECENT_DATASETS = ("reuters", "cooking", "biology", "tib")
_ROWS = "model.label_rows=true"
# Each row has a title, overrides, and the datasets that it runs on.
RECENT = {
    "cnnkim": ("CNN-Kim", "model=cnnkim", ("biology",)),
    "attention": ("Label-wise attention", "model=attention", RECENT_DATASETS),
    "one_tree": ("Label tree, one tree", "model=label_tree model.trees=1", RECENT_DATASETS),
    "one_tree_rows": (
        "One tree with label rows",
        f"model=label_tree model.trees=1 {_ROWS}",
        RECENT_DATASETS,
    ),
    "dismec": ("DiSMEC", "model=dismec", RECENT_DATASETS[:-1]),
    "dismec_rows": ("DiSMEC with label rows", f"model=dismec {_ROWS}", RECENT_DATASETS),
    "dual_encoder": ("Dual encoder", f"model=dual_encoder encoder.name={_MINILM}", ("cooking",)),
}

PRESETS = ("fast_tagger", "best_tagger")
TAGGER_DATA = {
    "tib_all": "dataset=tib_all",
    "tib": "dataset=tib dataset.label_set=subjects.csv.gz",
    "cooking": "dataset=cooking",
    "archaeology": "dataset=archaeology dataset.test_fraction=0.2",
    "biology": "dataset=biology dataset.test_fraction=0.2",
}
PART_DATASETS = ("archaeology", "cooking")
_TREE = "model=single_tree"
_NGRAMS = f"{_TREE} features=ngrams"
# Each row has a title and overrides, and adds one part to the row before it.
PARTS = {
    "words": ("One label tree on words", _TREE),
    "titles": ("+ titles", f"{_NGRAMS} ngrams.characters=false ngrams.pairs=false"),
    "characters": ("+ character n-grams", f"{_NGRAMS} ngrams.pairs=false"),
    "pairs": ("+ word pairs", _NGRAMS),
    "label_rows": ("+ the labels' names as rows", f"{_NGRAMS} model.label_rows=true"),
    "ranker": ("+ the ranker, with nearest documents and relations", "model.label_names=false"),
    "names": ("+ names found in the text (fast_tagger)", ""),
    "encoder": ("+ the encoder (best_tagger)", ""),
}


class Planned(NamedTuple):
    """A `Planned` run has the name of its record, and the overrides of its job.

    With `peer`, that tool is trained on the job's data in place of the job's model.
    """

    name: str
    overrides: list[str]
    peer: str | None = None

    @property
    def command(self) -> str:
        if self.peer:
            return f"python -m benchmarks.evidence run {self.name}"
        return f"python run.py {' '.join(self.overrides)}"


def _run(name: str, overrides: str, peer: str | None = None) -> Planned:
    return Planned(name, [*overrides.split(), "threads=1"], peer)


def _main() -> Iterator[Planned]:
    """Yield the runs of the main table."""
    for dataset in DATASETS:
        for model in MAIN_MODELS:
            if model in WORD_CNNS and dataset not in TEXT_DATASETS:
                continue
            is_tuned = dataset in TUNED_DATASETS and model != "popularity"
            tuning = f"tune.trials={TRIALS} tune.seed=0" if is_tuned else ""
            for seed in range(SEEDS.get(dataset, 1)):
                overrides = f"model={model} dataset={dataset} {tuning} seed={seed}"
                yield _run(f"main/{dataset}-{model}-{seed}", overrides)


def _defaults() -> Iterator[Planned]:
    """Yield the untuned runs that XML-CNN's defaults are compared with."""
    for dataset in TUNED_DATASETS:
        for model in ("xmlcnn", "cnnkim", "label_tree"):
            yield _run(f"defaults/{dataset}-{model}-0", f"model={model} dataset={dataset}")
        for model in ("xmlcnn", "cnnkim"):
            job = f"paper=liu2017 model={model} dataset={dataset} embeddings=corpus tune.trials=0"
            yield _run(f"defaults/{dataset}-{model}_liu-0", job)


def _liu() -> Iterator[Planned]:
    for model in LIU_MODELS:
        overrides = f"experiment=liu2017_main model={model} dataset=cooking {_GLOVE}"
        yield _run(f"liu2017/cooking-{model}-0", overrides)
    for step in ABLATIONS:
        for seed in range(3):
            job = f"model=cnnkim ablation={step} dataset=cooking {_GLOVE} tune.trials=0 seed={seed}"
            yield _run(f"ablation/cooking-{step}-{seed}", f"experiment=liu2017_ablation {job}")


def _scalability() -> Iterator[Planned]:
    """Yield the runs that are timed against the number of labels. A network gets one epoch."""
    job = "experiment=liu2017_scalability dataset=tib tune.trials=0 trainer.max_epochs=1"
    job += " embeddings=random embeddings.dim=300"
    for model in LIU_MODELS:
        for share in LABEL_SHARES:
            overrides = f"{job} model={model} label_fraction={share}"
            yield _run(f"scalability/tib-{model}_{share}-0", overrides)


def _gupta() -> Iterator[Planned]:
    for experiment, models in GUPTA_MODELS.items():
        for model in models:
            overrides = f"experiment=gupta2019_{experiment} model={model} dataset=bibtex"
            yield _run(f"{experiment}/bibtex-{model}-0", overrides)
    for dataset in MISSING_DATASETS:
        for row, (_, model) in MISSING.items():
            for seed in range(3):
                overrides = f"experiment=gupta2019_missing {model} dataset={dataset} seed={seed}"
                yield _run(f"missing/{dataset}-{row}-{seed}", overrides)


def _choices() -> Iterator[Planned]:
    """Yield the runs whose validation scores chose ExMLDS's defaults."""
    for name, data in CHOICE_DATA.items():
        for row, (model, changes) in CHOICES.items():
            settings = _FIRST_CHOICES[model] | changes
            overrides = " ".join(f"model.{key}={value}" for key, value in settings.items())
            yield _run(f"choices/{name}-{row}-0", f"model={model} {overrides} {data}")
    for dataset in MISSING_DATASETS:
        for labels, between in WEIGHTS:
            job = f"experiment=gupta2019_missing model=exmlds3 dataset={dataset} val_fraction=0.25"
            job += f" model.mu_labels={labels} model.mu_between={between}"
            for seed in range(3):
                yield _run(f"weights/{dataset}-{labels}_{between}-{seed}", f"{job} seed={seed}")


# These runs were recorded with this encoder, in this precision.
_ENCODER = f"encoder.name={_MINILM} encoder.precision=float32"


def _whole() -> Iterator[Planned]:
    """Yield the runs that train on the whole training set."""
    for dataset in TEXT_DATASETS:
        whole = f"dataset={dataset} val_fraction=0"
        ensemble = f"model=ensemble dataset={dataset} refit=true {_ENCODER}"
        yield _run(f"whole/{dataset}-ensemble-0", ensemble)
        yield _run(f"whole/{dataset}-label_tree-0", f"model=label_tree {whole}")
        yield _run(f"whole/{dataset}-one_tree-0", f"model=label_tree model.trees=1 {whole}")
        for peer in ("omikuji", "pecos"):
            yield _run(f"whole/{dataset}-{peer}-0", f"model=popularity {whole}", peer)


def _transformer() -> Iterator[Planned]:
    budgets = {"reuters": "trainer.max_epochs=1", "cooking": ""}
    for dataset, budget in budgets.items():
        overrides = f"model=transformer dataset={dataset} {budget} {_ENCODER}"
        yield _run(f"encoder/{dataset}-transformer-0", overrides)


def _recent() -> Iterator[Planned]:
    """Yield the untuned runs of the recent methods, and of those they are compared with."""
    for row, (_, model, datasets) in RECENT.items():
        for dataset in datasets:
            yield _run(f"recent/{dataset}-{row}-0", f"{model} dataset={dataset}")


def _taggers() -> Iterator[Planned]:
    """Yield the runs of the presets, and those that add their parts one by one."""
    for dataset, data in TAGGER_DATA.items():
        for preset in PRESETS:
            job = f"experiment={preset} {data}"
            yield Planned(f"taggers/{dataset}-{preset}-0", job.split())
    for dataset in PART_DATASETS:
        for row, (_, model) in list(PARTS.items())[: -len(PRESETS)]:
            job = f"experiment=fast_tagger {TAGGER_DATA[dataset]} {model} refit=false baseline=null"
            yield _run(f"parts/{dataset}-{row}-0", job)


PLAN = [
    *_main(),
    *_defaults(),
    *_liu(),
    *_scalability(),
    *_gupta(),
    *_choices(),
    *_whole(),
    *_transformer(),
    *_recent(),
    *_taggers(),
]
