"""This module builds the tables of test scores."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from xmtc.analysis.entries import Entry, counted, grouped
from xmtc.analysis.problems import Problem
from xmtc.analysis.published import Published, published_for
from xmtc.analysis.runs import scale_of
from xmtc.analysis.significance import Standing
from xmtc.analysis.tables.custom_metrics import custom_notes
from xmtc.analysis.tables.render import Cell, Table

Standings = Mapping[str, Mapping[Entry, Standing]]  # The outer keys are the metrics' names.
_UNPAIRED = "\u2020"  # The dagger marks a method that shares no test set with the best.


def score_table(
    problem: Problem, metrics: Mapping[str, str], standings: Standings, alpha: float, holm: bool
) -> Table:
    """Build one problem's table of scores. `metrics` maps each metric to its column's title."""
    rows, sources = [], set()

    def add_published(published: Sequence[Published]) -> None:
        for source, figures in published:
            if figures.keys() & metrics.keys():
                sources.add(source)
                texts = (f"{figures[m]:.2f}" if m in figures else "" for m in metrics)
                rows.append(
                    [Cell(t, italic=True) for t in (published_title(problem, source), *texts)]
                )

    for entry in problem.entries:
        cells = (score_cell(entry, metric, standings[metric], alpha) for metric in metrics)
        rows.append([Cell(entry.full_title), *cells])
        add_published(published_beside(problem, entry))
    add_published([p for p in published_for(problem.first, None) if p.source not in sources])

    notes = list(legend(rows, alpha, holm))
    if share := training_share(problem):
        notes.append(f"Unless marked, our methods trained on {share} of the training set.")
    if sources:
        variant = problem.first.data["variant"]
        caveat = f" Ours are on a near variant: {variant}." if variant else ""
        if problem.first.config["missing_labels"]:
            caveat += " The published ExMLDS3 and LEML-IMC had outside knowledge."
        notes.append(f"Rows in italics are published figures, not measured here.{caveat}")
    in_percent = [problem.scale(metric).in_percent for metric in metrics]
    unit = " in percent" if all(in_percent) else " in percent, unless noted" * any(in_percent)
    title = f"{problem.title}: test scores{unit}"
    notes += [*custom_notes(problem.scored, metrics), *_remarks(problem), *_warnings(problem)]
    return Table(title, ["Method", *metrics.values()], rows, notes)


def legend(rows: Sequence[Sequence[Cell]], alpha: float, holm: bool) -> Iterator[str]:
    """Yield the notes that explain bold type and the marks of significance."""
    correction = ", with Holm's correction" if holm else ""
    yield (
        "Bold: the best. *: a paired t-test over test documents cannot tell it from the best "
        f"(p of {alpha:g} or more{correction})."
    )
    if any(_UNPAIRED in cell.mark for row in rows for cell in row):
        yield f"{_UNPAIRED} Not tested: it shares no test set with the best."


def score_cell(
    entry: Entry, metric: str, standings: Mapping[Entry, Standing], alpha: float
) -> Cell:
    """Return the cell with an entry's mean score, its spread, and its standing in the t-test."""
    if entry not in standings:
        return Cell("-")
    scores, (is_best, p_value) = np.array(entry.scores(metric)), standings[entry]
    show = scale_of(metric, entry.runs).show
    spread = f" \u00b1 {show(scores.std(ddof=1))}" if len(scores) > 1 else ""
    best = next(other for other, standing in standings.items() if standing.is_best)
    mark = "*" if p_value is not None and p_value >= alpha else ""
    mark = mark if is_best or best.splits_with(metric) & entry.splits_with(metric) else _UNPAIRED
    return Cell(show(scores.mean()) + spread, bold=is_best, mark=mark)


def training_share(problem: Problem) -> str | None:
    """Return how much of the training set the ordinary rows trained on, such as "75%" or "all".

    Those are the rows of our models whose titles state neither a `val_fraction` nor a refit.
    """
    for entry in problem.scored:
        run = entry.first
        if not (entry.shows_val_fraction or run.is_external or run.config["refit"]):
            share = run.data["train"] / (run.data["train"] + run.data["val"])
            return "all" if share == 1 else f"{share:.0%}"
    return None


def published_beside(problem: Problem, entry: Entry) -> list[Published]:
    """Return the published figures that go directly below an entry's row, if any do.

    They follow the model's last row that has no ablation and no encoder features.
    """
    plain = [
        other
        for other in problem.entries
        if other.first.model == entry.first.model
        and not other.first.is_external
        and (other.first.result["ablation"], other.first.config["features"]) == ("none", "tfidf")
    ]
    return published_for(problem.first, entry.first.model) if plain[-1:] == [entry] else []


def published_title(problem: Problem, source: str) -> str:
    """Return the title of a row of published figures, which says if our data is a variant."""
    if problem.first.data["variant"]:
        return f"published, near variant: {source}"
    return f"published: {source}"


def _remarks(problem: Problem) -> Iterator[str]:
    """Yield each note on the entries once, after their titles unless it holds for all of them."""
    by_remark: dict[str, list[str]] = {}
    for entry in problem.entries:
        result = entry.first.result
        remarks = [entry.remark, *(f"{text}." for text in (entry.changes, entry.failure) if text)]
        if len(entry.runs) > 1:
            splits = counted(len(entry.splits), "split")
            remarks.append(f"Mean \u00b1 standard deviation of {len(entry.runs)} runs on {splits}.")
        if result["outside_knowledge"]:
            remarks.append(f"It was told {result['outside_knowledge']}.")
        if result.get("external"):
            remarks.append(f"Another tool's predictions, from {result['external']}.")
        for remark in filter(None, remarks):
            by_remark.setdefault(remark, []).append(entry.title)
    for remark, titles in by_remark.items():
        is_of_all = len(titles) == len(problem.entries) > 1
        start = remark[0].upper() if is_of_all else f"{', '.join(titles)}: {remark[0].lower()}"
        yield start + remark[1:]


def _warnings(problem: Problem) -> Iterator[str]:
    """Yield a warning where runs come from different code, and then the runs' own warnings."""
    by_code: dict[str, dict[str, None]] = {}
    for entry in problem.scored:
        # The hash of outside code covers the custom metrics too.
        alike = grouped(entry.runs, lambda run: str(run.result.get("custom_metrics"))).values()
        checks = [(entry.runs, "model_code"), *((runs, "outside_code") for runs in alike)]
        if any(len({r.result.get(key) for r in runs} - {None}) > 1 for runs, key in checks):
            yield f"Warning: the runs of {entry.title} come from different code of its own."
        for run in entry.runs:
            if code := run.result.get("code"):
                by_code.setdefault(code[:6], {})[entry.title] = None
    if len(by_code) > 1:
        versions = "; ".join(f"{code} for {', '.join(rows)}" for code, rows in by_code.items())
        yield f"Warning: these runs come from different code: {versions}."
    warnings = dict.fromkeys(text for run in problem.runs for text in run.result["warnings"])
    yield from (f"Warning: {warning}." for warning in warnings)
