"""This module builds the table of each method's differences from a reference."""

from collections.abc import Mapping

from xmtc.analysis.entries import Entry
from xmtc.analysis.problems import Problem
from xmtc.analysis.standings import Difference, Differences, Level
from xmtc.analysis.tables import notes
from xmtc.analysis.tables.cell import Cell
from xmtc.analysis.tables.render import Table
from xmtc.analysis.tables.scores import title_cell
from xmtc.metrics.definition import Scale


def difference_table(
    problem: Problem,
    reference: Entry,
    metrics: Mapping[str, str],
    differences: Differences,
    level: Level,
) -> Table:
    """Build one problem's table. Its first row has the reference's own scores."""
    scales = {metric: problem.scale(metric) for metric in metrics}
    own = ("-" if (s := reference.score(m)) is None else scales[m].show(s) for m in metrics)
    rows = [[title_cell(reference)._replace(italic=True), *(Cell(t, italic=True) for t in own)]]
    for entry in (entry for entry in problem.scored if entry is not reference):
        cells = (_cell(differences[m].get(entry), scales[m], level.alpha) for m in metrics)
        rows.append([title_cell(entry), *cells])

    has_seeds = any(entry.has_seeds for entry in problem.scored)
    widened = ", widened by the variance between seeds" if has_seeds else ""
    remarks = [
        f"The first row has the reference's scores. Brackets hold the {100 * (1 - level.alpha):g}% "
        f"bootstrap interval over test documents{widened}.",
        f"Bold: {notes.name_of_test(problem.scored)} tells it from the reference "
        f"(p below {level.alpha:g}{notes.correction(level)}).",
    ]
    if any(each.low is None for by_entry in differences.values() for each in by_entry.values()):
        cause = "the metric is no mean over documents, or the methods share no test set"
        remarks.append(f"A difference has no interval where {cause}.")
    splits = reference.splits.keys()
    paired = (entry for entry in problem.scored if splits & entry.splits)
    if uneven := [entry.title for entry in paired if splits != entry.splits.keys()]:
        remarks.append(f"{', '.join(uneven)}: compared on the splits shared with the reference.")
    if lower := [title for metric, title in metrics.items() if scales[metric].sign < 0]:
        remarks.append(f"Lower is better for {', '.join(lower)}.")
    remarks += notes.tuning_legend(problem.scored)
    remarks += notes.too_few_kept(problem.scored, metrics)
    unit = notes.unit_of([problem], metrics).replace("percent", "percentage points")
    title = f"{problem.title}: differences from {reference.title}{unit}"
    return Table(title, ["Method", *metrics.values()], rows, remarks)


def _cell(difference: Difference | None, scale: Scale, alpha: float) -> Cell:
    if difference is None:
        return Cell("-")
    mean, low, high, p_value = difference
    text = scale.show(mean, signed=True)
    if low is None or high is None or p_value is None:
        return Cell(text)
    return Cell(f"{text} [{scale.show(low)}, {scale.show(high)}]", bold=p_value < alpha)
