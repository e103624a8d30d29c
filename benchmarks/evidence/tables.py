"""`TABLES` holds a function for each table of scores in the docs, under the name of its marker."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain

from benchmarks.evidence import plan, tagger_tables
from benchmarks.evidence.cells import column, hardware, notes, published_rows, scores, seeds
from benchmarks.evidence.records import Record
from xmtc.analysis.published import published
from xmtc.analysis.tables.cell import Cell
from xmtc.analysis.tables.render import Table
from xmtc.analysis.titles import ABLATION_TITLES, MODEL_TITLES

_PRECISION = ("P@1", "P@3", "P@5")
# Each row that trains on the whole training set has a title, and what it has besides TF-IDF.
WHOLE = {
    "ensemble": ("Ensemble", "a pretrained encoder, and the labels' names"),
    "label_tree": ("Label tree, three trees", "defaults that were tuned in this project"),
    "omikuji": ("Omikuji, three trees", "its own defaults"),
    "one_tree": ("Label tree, one tree", "defaults that were tuned in this project"),
    "pecos": ("PECOS XR-Linear, one tree", "its own defaults"),
}
_PRESETS = {
    "best_tagger": ("best_tagger", "all that fast_tagger has, and a pretrained encoder"),
    "fast_tagger": ("fast_tagger", "titles, character n-grams, the label set, and a ranker"),
}
_DEFAULTS = {
    "cnnkim_liu": "CNN-Kim with the paper's values",
    "cnnkim": "CNN-Kim",
    "xmlcnn_liu": "XML-CNN with the paper's values",
    "xmlcnn": "XML-CNN",
    "label_tree": "Label tree",
}

Rows = Mapping[str, Sequence[Record]]  # These are each row's runs, by the row's title.


def by_dataset(title: str, columns: Mapping[str, Rows], metric: str, part: str = "scores") -> Table:
    """Return a table of one metric, with a column for each dataset."""
    methods = list(next(iter(columns.values())))
    cells = [column(scores(runs, metric, part) for runs in c.values()) for c in columns.values()]
    rows = [[Cell(method), *row] for method, *row in zip(methods, *cells, strict=True)]
    runs = [run for c in columns.values() for run in chain(*c.values())]
    return Table(title, ["Method", *columns], rows, notes(runs))


def by_metric(
    title: str, rows: Rows, metrics: Sequence[str], beside: Collection[str] = ()
) -> Table:
    """Return a table with a column for each metric.

    The rows whose titles are in `beside` are followed by any published figures.
    """
    cells = [column(scores(runs, metric) for runs in rows.values()) for metric in metrics]
    lines = []
    for (method, runs), *row in zip(rows.items(), *cells, strict=True):
        lines.append([Cell(method), *row])
        if runs and method in beside:
            lines += published_rows(runs[0], metrics)
    return Table(title, ["Method", *metrics], lines, notes([*chain(*rows.values())]))


def _rows(group: str, dataset: str, titles: Mapping[str, str]) -> Rows:
    return {title: seeds(group, dataset, row) for row, title in titles.items()}


def _titled(models: Sequence[str]) -> dict[str, str]:
    return {model: MODEL_TITLES[model] for model in models}


def main(metric: str) -> Table:
    columns = {name: _rows("main", name, _titled(plan.MAIN_MODELS)) for name in plan.DATASETS}
    return by_dataset(f"{metric} in percent", columns, metric)


def defaults() -> Table:
    columns = {}
    for dataset in plan.TEXT_DATASETS:
        rows = dict(_rows("defaults", dataset, _DEFAULTS))
        if dataset not in plan.TUNED_DATASETS:  # The main table's runs have the defaults.
            rows |= _rows("main", dataset, _titled(["xmlcnn", "cnnkim", "label_tree"]))
        columns[dataset] = rows
    return by_dataset("P@1 in percent, without tuning", columns, "P@1")


def transformer() -> Table:
    titles = {"reuters": "reuters, 1 epoch", "cooking": "cooking"}
    rows = {
        f"Transformer on {title}": seeds("encoder", name, "transformer")
        for name, title in titles.items()
    }
    table = by_metric("Test scores in percent", rows, (*_PRECISION, "PSP@5"))
    return replace(table, rows=[[cell._replace(bold=False) for cell in row] for row in table.rows])


def recent(metric: str) -> Table:
    def runs(dataset: str, row: str) -> list[Record]:
        """Return the untuned run, which some other group of the plan may have made."""
        groups = ["recent", "main" if dataset not in plan.TUNED_DATASETS else "defaults"]
        return next(filter(None, (seeds(group, dataset, row) for group in groups)), [])

    columns = {
        dataset: {title: runs(dataset, row) for row, (title, *_) in plan.RECENT.items()}
        for dataset in plan.RECENT_DATASETS
    }
    return by_dataset(f"{metric} in percent", columns, metric)


def weights() -> Table:
    titles = {f"{a}_{b}": f"ExMLDS3, mu_labels={a}, mu_between={b}" for a, b in plan.WEIGHTS}
    columns = {name: _rows("weights", name, titles) for name in plan.MISSING_DATASETS}
    title = "nDCG@5 on the validation set with 80% of the labels hidden, in percent"
    return by_dataset(title, columns, "nDCG@5", "validation")


def choices() -> Table:
    titles = {
        row: ", ".join([MODEL_TITLES[model], *(f"{key}={value}" for key, value in changes.items())])
        for row, (model, changes) in plan.CHOICES.items()
    }
    columns = {
        name.replace("_missing", ", 80% hidden"): _rows("choices", name, titles)
        for name in plan.CHOICE_DATA
    }
    return by_dataset("nDCG@5 on the validation set, in percent", columns, "nDCG@5", "validation")


def liu() -> Table:
    rows = _rows("liu2017", "cooking", _titled(plan.LIU_MODELS))
    metrics = (*_PRECISION, "nDCG@3", "nDCG@5")
    return by_metric("cooking, with the settings of Liu et al.", rows, metrics)


def ablation() -> Table:
    rows = _rows("ablation", "cooking", ABLATION_TITLES)
    return by_metric("cooking, from CNN-Kim to XML-CNN", rows, _PRECISION)


def gupta(experiment: str) -> Table:
    rows = _rows(experiment, "bibtex", _titled(plan.GUPTA_MODELS[experiment]))
    return by_metric("bibtex, with the settings of Gupta et al.", rows, _PRECISION, rows)


def gupta_seconds() -> Table:
    rows, runs = [], []
    for model in plan.GUPTA_MODELS["times"]:
        runs += (found := seeds("times", "bibtex", model))
        ours = "".join(f"{run['seconds']['train']:.1f}" for run in found)
        [theirs] = (p.figures["train"] for p in published("bibtex", model) if "train" in p.figures)
        rows.append([Cell(MODEL_TITLES[model]), Cell(ours), Cell(f"{theirs:.0f}", italic=True)])
    note = f"Ours are measured on {hardware(runs)}. Gupta et al. had other hardware."
    return Table("bibtex: seconds to train", ["Method", "Ours", "Published"], rows, [note])


def scalability_runs() -> dict[str, list[Record]]:
    """Return each method's runs, from the smallest share of the labels up."""
    return {
        MODEL_TITLES[model] + (", one epoch" if "epochs" in runs[0]["training"] else ""): runs
        for model in plan.LIU_MODELS
        if (
            runs := [
                r for n in plan.LABEL_SHARES for r in seeds("scalability", "tib", f"{model}_{n}")
            ]
        )
    }


def scalability() -> Table:
    methods = scalability_runs()
    first = next(iter(methods.values()))
    rows = [
        [
            Cell(text, italic=True)
            for text in (title, *(f"{r['data'][key]:,}" for r in first), "", "")
        ]
        for title, key in {"labels": "labels", "training documents": "train"}.items()
    ]
    for title, runs in methods.items():
        seconds = [*(run["seconds"]["train"] for run in runs), runs[-1]["seconds"]["test"]]
        peak = f"{runs[-1]['peak_memory_bytes'] / 2**20:,.0f}"
        rows.append([Cell(text) for text in (title, *(f"{s:,.1f}" for s in seconds), peak)])
    header = ["Method", *(f"{share:.0%}" for share in plan.LABEL_SHARES), "Test s", "Peak MiB"]
    title = "tib: seconds to train on each share of the labels, and the other costs with all labels"
    return Table(title, header, rows, [f"Measured on {hardware(chain(*methods.values()))}."])


def missing(dataset: str) -> Table:
    rows = _rows("missing", dataset, {row: title for row, (title, _) in plan.MISSING.items()})
    of_paper = [title for title in rows if not title.startswith("Control")]
    return by_metric(f"{dataset}, 80% of the training labels hidden", rows, _PRECISION, of_paper)


def whole(metric: str) -> Table:
    titles = {row: title for row, (title, _) in WHOLE.items()}
    columns = {name: _rows("whole", name, titles) for name in plan.TEXT_DATASETS}
    return by_dataset(f"{metric} in percent, from the whole training set", columns, metric)


def parts() -> Table:
    """Return what each part adds. The last two rows are the presets' scores before their refit."""
    titles = [title for title, _ in plan.PARTS.values()]
    runs = [
        *(("parts", row) for row in list(plan.PARTS)[:-2]),
        *(("taggers", p) for p in plan.PRESETS),
    ]
    columns = {
        name: {
            title: seeds(group, name, row) for title, (group, row) in zip(titles, runs, strict=True)
        }
        for name in plan.PART_DATASETS
    }
    return by_dataset("nDCG@5 on the validation set, in percent", columns, "nDCG@5", "validation")


def readme() -> Table:
    runs = [seeds("taggers", "tib", row) for row in _PRESETS]
    runs += [seeds("whole", "tib", row) for row in WHOLE]
    metrics = ("P@1", "P@5")
    cells = [column(scores(found, metric) for found in runs) for metric in metrics]
    rows = [
        [Cell(title), Cell(extras), *row]
        for (title, extras), *row in zip((_PRESETS | WHOLE).values(), *cells, strict=True)
    ]
    header = ["Method", "What else it has", *metrics]
    return Table("tib: test scores in percent", header, rows, notes([*chain(*runs)]), n_left=2)


TABLES: dict[str, Callable[[], Table]] = {
    **{f"main {metric}": partial(main, metric) for metric in ("P@1", "P@5", "PSP@5")},
    **{f"gupta {experiment}": partial(gupta, experiment) for experiment in plan.GUPTA_MODELS},
    **{f"missing {dataset}": partial(missing, dataset) for dataset in plan.MISSING_DATASETS},
    **{f"whole {metric}": partial(whole, metric) for metric in ("P@1", "PSP@5")},
    **{f"recent {metric}": partial(recent, metric) for metric in ("P@1", "P@5", "PSP@5")},
    "defaults": defaults,
    "transformer": transformer,
    "choices": choices,
    "weights": weights,
    "liu": liu,
    "ablation": ablation,
    "scalability": scalability,
    "gupta seconds": gupta_seconds,
    "presets": tagger_tables.presets,
    "parts": parts,
    "readme": readme,
}
