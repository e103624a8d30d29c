"""The order and names of a corpus's labels."""

import numpy as np

from xmtc.data.source import Source
from xmtc.data.splits import Split
from xmtc.data.table import Table


def order_labels(table: Table, split: Split) -> tuple[list[int], int]:
    """The table's labels in their final order, and how many of them are known before testing.

    Declared labels keep their numbers. Those of training and validation follow, sorted, and those
    of the test set come last, so that it has no say in any id that a model uses.
    """
    known = np.zeros(len(table.label_names), bool)
    known[table.labels.take(np.concatenate([split.train, split.val])).values] = True
    n_declared = table.n_declared_labels

    def key(label: int) -> tuple[bool, float, str]:
        name = table.label_names[label]
        return not known[label], len(name) if name.isdecimal() else np.inf, name

    order = [*range(n_declared), *sorted(range(n_declared, len(known)), key=key)]
    return order, n_declared + int(known[n_declared:].sum())


def rename_labels(numbers: list[str], source: Source) -> list[str]:
    """Numbered labels under the names in `source`, whose first line names label 0."""
    names = [line.strip() for _, line in source.lines()]
    for number in numbers:
        if not (number.isdecimal() and int(number) < len(names)):
            raise source.error(
                f"names the labels 0 to {len(names) - 1:,}, but the data has the label {number!r}; "
                "give one name a line, for labels that are numbers"
            )
    return [names[int(number)] for number in numbers]
