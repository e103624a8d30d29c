"""This module builds the tables of test scores."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from xmtc.analysis.entries import Entry, as_overrides, counted, grouped, rounded
from xmtc.analysis.problems import Problem
from xmtc.analysis.published import Published, published_for
from xmtc.analysis.runs import scale_of
from xmtc.analysis.standings import Level, Standing, Standings
from xmtc.analysis.tables.cell import Cell
from xmtc.analysis.tables.custom_metrics import custom_notes
from xmtc.analysis.tables.notes import (
    TUNED,
    UNPAIRED,
    legend,
    too_few_kept,
    training_share,
    tuning_legend,
    unit_of,
)
from xmtc.analysis.tables.render import Table
from xmtc.metrics.definition import Scale


def score_table(
    problem: Problem, metrics: Mapping[str, str], standings: Standings, level: Level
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
        cells = (score_cell(entry, metric, standings[metric], level.alpha) for metric in metrics)
        rows.append([title_cell(entry), *cells])
        add_published(published_beside(problem, entry))
    add_published([p for p in published_for(problem.first, None) if p.source not in sources])

    notes = [*legend(rows, problem.scored, metrics, level), *tuning_legend(problem.scored)]
    if share := training_share(problem):
        whole = "the training set" if problem.share("train_fraction") == 1 else "those documents"
        notes.append(f"Unless marked, our methods trained on {share} of {whole}.")
    if sources:
        variant = problem.first.data["variant"]
        caveat = f" Ours are on a near variant: {variant}." if variant else ""
        if problem.first.config["missing_labels"]:
            caveat += " The published ExMLDS3 and LEML-IMC had outside knowledge."
        notes.append(f"Rows in italics are published figures, not measured here.{caveat}")
    title = f"{problem.title}: test scores{unit_of([problem], metrics)}"
    notes += [*custom_notes(problem.scored, metrics), *too_few_kept(problem.scored, metrics)]
    notes += [*_remarks(problem), *_warnings(problem)]
    return Table(title, ["Method", *metrics.values()], rows, notes)


def title_cell(entry: Entry) -> Cell:
    return Cell(entry.full_title, mark=TUNED if entry.tuning else "")


def with_spread(scores: np.ndarray, scale: Scale) -> str:
    """Return the mean of some runs' scores, with their standard deviation if there are several."""
    spread = f" \u00b1 {scale.show(scores.std(ddof=1))}" if len(scores) > 1 else ""
    return scale.show(scores.mean()) + spread


def score_cell(
    entry: Entry, metric: str, standings: Mapping[Entry, Standing], alpha: float
) -> Cell:
    """Return the cell with an entry's mean score, its spread, and its standing in the t-test."""
    if entry not in standings:
        return Cell("-")
    is_best, p_value = standings[entry]
    best = next(other for other, standing in standings.items() if standing.is_best)
    mark = "*" if p_value is not None and p_value >= alpha else ""
    mark = mark if is_best or best.splits_with(metric) & entry.splits_with(metric) else UNPAIRED
    text = with_spread(np.array(entry.scores(metric)), scale_of(metric, entry.runs))
    return Cell(text, bold=is_best, mark=mark)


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
        texts = _tuned_to(entry), entry.changes, entry.shortfall, entry.failure
        remarks = [entry.remark, *(f"{text}." for text in texts if text)]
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


def _tuned_to(entry: Entry) -> str:
    """Name the settings that a search chose, if it chose the same for all of the entry's runs."""
    chosen = [run.result["tuning"]["best"] for run in entry.runs if "tuning" in run.result]
    if not (chosen and chosen[0] and chosen.count(chosen[0]) == len(chosen)):
        return ""
    settings = {key: rounded(value) for key, value in chosen[0].items()}
    return f"tuned on validation to {as_overrides(settings)}"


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
