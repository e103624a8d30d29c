"""This module finds the separator that a dataset uses between its labels."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

from xmtc.data.formats.labels.splitting import NAMED, Separator, as_setting, splitter
from xmtc.data.formats.values import excerpt

Cells = Counter[str]  # texts of labels, each with how often it occurs
# Labels hardly ever hold these signs, so one cell that has one decides. Beside the ASCII forms
# stand the full-width and the Arabic ones.
_SEMICOLONS = ("semicolon", "\uff1b", "\u061b")
_BARS = ("bar", "\uff5c")
# Labels may hold these, so they count only if the parts between them occur as labels.
_OCCASIONAL = ("#", "\uff0c", "\u3001", "\u060c", "tab", "\u2022")
DETECTED = (*_SEMICOLONS, *_BARS, *_OCCASIONAL)


class Unclear(ValueError):
    """A file can be read in more than one way. The message names the setting that decides."""


def choose_for_cells(cells: Cells) -> Separator:
    """Return the separator of a table's label cells, or raise `Unclear` if several may be meant."""
    n_broken = sum(n for cell, n in cells.items() if "\n" in cell)
    cells = _lines_of(cells) if n_broken else cells
    if chosen := _certain(cells):
        return chosen
    if chosen := _best_supported(cells, _OCCASIONAL, rivals=("comma", "space")):
        return chosen
    if users := having(cells, "comma"):
        chosen, is_clear = "comma", not _commas_are_in_names(cells)
    elif (users := having(cells, "space")) and not _has_signs_for_words(cells):
        chosen, is_clear = "space", _separates(cells, "space")
        if not is_clear and _share_of_free_parts(cells, "space") < 0.2:
            return "none"
    else:
        return "none"
    if n_broken > users.total() / 2 and not (is_clear and _separates(cells, chosen)):
        return "none"  # Line breaks separate the labels.
    if not is_clear:
        raise _unclear(users, chosen, "none")
    _require_majority(cells, [chosen], ["space"] if chosen == "comma" else [])
    return chosen


def choose_for_lines(cells: Cells) -> Separator:
    """Return the separator of the labels in a format of lines, where spaces are the rule."""
    if all(re.fullmatch(r"[\d,\s]*|[\d,\s]+:[-+\d,\s:.eE]+", cell) for cell in cells):
        return ("comma", "space")  # The labels are numbers.
    for name in ("semicolon", "bar"):
        is_common = 3 * having(cells, name).total() > cells.total()
        if is_common and _count_free_parts(cells, name)[0] >= _count_free_parts(cells, "space")[0]:
            return name
    spaced = having(cells, "space")
    if 2 * sum("_" in cell for cell in spaced) > len(spaced):  # as in "Paris,_Texas Films"
        return "space"
    return _best_supported(cells, (*DETECTED, "comma"), rivals=("space",)) or "space"


def name_with_spaces(cells: Cells) -> str | None:
    """Return an example if the cells seem to be one name each, whose words never occur apart."""
    spaced = having(cells, "space")
    are_repeated = len(spaced) > 1 and spaced.total() >= 2 * len(spaced)
    are_words = _share(spaced, r"[^\W\d_]{2,}( [^\W\d_]{2,})+$") > 0.8
    is_likely = are_repeated and are_words and _share_of_free_parts(cells, "space") < 0.1
    return spaced.most_common(1)[0][0] if is_likely else None


def having(cells: Cells, separator: str) -> Cells:
    """Return the cells that the separator splits, with their counts."""
    sign, split = NAMED.get(separator, separator), splitter(separator)
    if separator == "#":  # Before a word, it marks a hashtag or a number.
        cells = Counter({c: n for c, n in cells.items() if re.search(r"[^\s,]#\S|\s#\s", c)})
    return Counter({c: n for c, n in cells.items() if sign in c and len(split(c)) > 1})


def share_of_free_ends(cells: Cells, separator: str) -> float:
    """Return the share of the split cells in which a later part also occurs alone, or first.

    In a hierarchy, such as "food" and "food#price", none does.
    """
    rows = [(_parts(cell, separator), n) for cell, n in having(cells, separator).items()]
    rows = [(parts, n) for parts, n in rows if len(parts) > 1]
    free = cells.keys() | {parts[0] for parts, _ in rows}
    n_free = sum(n for parts, n in rows if not free.isdisjoint(parts[1:]))
    return n_free / max(sum(n for _, n in rows), 1)


def _lines_of(cells: Cells) -> Cells:
    lines: Cells = Counter()
    for cell, n in cells.items():
        for line in _parts(cell, "none"):
            lines[line] += n
    return lines


def _certain(cells: Cells) -> Separator | None:
    """Return the forms of the semicolon or of the bar that the cells use, if they use any."""
    semicolons, bars = ([s for s in kind if having(cells, s)] for kind in (_SEMICOLONS, _BARS))
    if semicolons and bars:
        raise _unclear(having(cells, bars[0]), semicolons[0], bars[0], (semicolons[0], bars[0]))
    if bars == ["bar"] and 2 * having(cells, "||").total() > having(cells, "bar").total():
        bars = ["||"]
    if not (chosen := semicolons or bars):
        return None
    _require_majority(cells, chosen, ["comma", *_OCCASIONAL, "space"])
    return chosen[0] if len(chosen) == 1 else tuple(chosen)


def _require_majority(cells: Cells, chosen: Sequence[str], rivals: Sequence[str]) -> None:
    """Refuse to let, say, a stray semicolon in a few labels outvote the commas in most cells."""
    users: Cells = Counter()
    for name in chosen:
        users |= having(cells, name)
    others = cells - users
    commas = having(others, "comma") if "comma" in rivals else Counter()
    are_common = min(len(users), len(commas)) >= 10 and 5 * len(commas) > len(others)
    # Were the commas part of some labels' names, the cells with several labels would have some.
    if are_common and 50 * len(having(users, "comma")) < len(users):
        raise _unclear(commas, (chosen[0], "comma"), chosen[0])
    if others.total() > 4 * users.total():
        for rival in rivals:
            if having(others, rival).total() > 4 * users.total() and _separates(others, rival):
                raise _unclear(users, chosen[0], rival, (chosen[0], rival))


def _best_supported(cells: Cells, candidates: Sequence[str], rivals: Sequence[str]) -> str | None:
    """Return the candidate that splits the most cells into what seem to be separate labels."""
    users = {name: having(cells, name) for name in candidates}
    fitting = [name for name in candidates if len(users[name]) > 1]
    proven = [name for name in fitting if share_of_free_ends(cells, name) >= 0.3]
    if not (fitting := proven or [n for n in fitting if _are_combinations(users[n], cells, n)]):
        return None
    best = max(fitting, key=lambda name: users[name].total())
    share = _share_of_free_parts(cells, best)
    for rival in rivals:
        is_open = rival != "space" or not _has_signs_for_words(cells)
        is_wider = having(cells, rival).total() > 2 * users[best].total() or not proven
        if is_open and is_wider and _share_of_free_parts(cells, rival) > max(share / 2, 0.3):
            return None
    return best


def _are_combinations(users: Cells, cells: Cells, separator: str) -> bool:
    """Tell whether many cells have the sign, and differ on both sides of it, as rare labels do."""
    rows = [parts for cell in users if len(parts := _parts(cell, separator)) > 1]
    n_firsts, n_lasts = (len({parts[at] for parts in rows}) for at in (0, -1))
    are_varied = 2 * min(n_firsts, n_lasts) > len(users) and 2 * users.total() < 3 * len(users)
    is_hierarchy = 2 * sum(parts[0] in cells for parts in rows) >= len(rows)
    are_uris = any("://" in cell for cell in users)
    return are_varied and 4 * len(users) > len(cells) and not (is_hierarchy or are_uris)


def _has_signs_for_words(cells: Cells) -> bool:
    """Tell whether splitting at spaces would often make a label of a sign, as in "this + that"."""
    spaced = having(cells, "space")
    return 5 * sum(bool(re.search(r"\s([^\w\s])\1?\s|,\s", cell)) for cell in spaced) > len(spaced)


def _parts(cell: str, separator: str) -> list[str]:
    return [stripped for part in splitter(separator)(cell) if (stripped := part.strip())]


def _share_of_free_parts(cells: Cells, separator: str) -> float:
    """Return the share of the cells' parts that also occur alone, or both first and later.

    Separate labels often do. The words of a single name, such as "cast iron", seldom do.
    """
    n_free, n_parts = _count_free_parts(cells, separator)
    return n_free / max(n_parts, 1)


def _count_free_parts(cells: Cells, separator: str) -> tuple[int, int]:
    """Return how many of the split cells' parts are free, and how many parts there are."""
    rows = [(_parts(cell, separator), n) for cell, n in having(cells, separator).items()]
    if not rows:
        return 0, 0
    leading = {parts[0] for parts, _ in rows if parts}
    free = cells.keys() | (leading & {part for parts, _ in rows for part in parts[1:]})
    n_free = sum(n * sum(part in free for part in parts) for parts, n in rows)
    return n_free, sum(n * len(parts) for parts, n in rows)


def _separates(cells: Cells, separator: str) -> bool:
    """Return whether splitting at `separator` gives parts that are clearly separate labels."""
    joined = having(cells, separator)
    parts = {part for cell in joined for part in _parts(cell, separator)}
    code = r"\d+$|\S*\w[:_/=]\S|[A-Za-z]{1,3}\d|\S+:\d"
    if separator == "space" and _share(parts, code) > 0.9:
        return True
    # Tags that cannot hold a space have hyphens in its place.
    are_tags = _share(parts, r"[a-z]+-[a-z]") > 0.1 and all(map(str.islower, joined))
    are_combined = separator != "space" or len(joined) >= len(parts) or are_tags
    return are_combined and _share_of_free_parts(cells, separator) >= 0.5


def _commas_are_in_names(cells: Cells) -> bool:
    """Return whether the commas seem to be part of the labels' names.

    Examples are "Twain, Mark, 1835-1910" and "Health, safety and environment".
    """
    joined = having(cells, "comma")
    if any(re.search(r"[^\W\d]\.?, \d{4}-(\d{4})?($|[.,\s])", cell) for cell in joined):
        return True
    free = _share_of_free_parts(cells, "comma")
    are_capitalised = _share(joined, r"[^a-z\d][^,]*(, [^a-z,][^,]*)+$") > 0.5
    are_few = 3 * len(joined) < len(cells) and _share(joined, ".*, ") == 1
    return (are_capitalised and free < 0.5) or (are_few and free < 0.1)


def _share(texts: Iterable[str], pattern: str) -> float:
    """Return the share of the texts whose start matches `pattern`."""
    matches = list(map(bool, map(re.compile(pattern).match, texts)))
    return sum(matches) / max(len(matches), 1)


def _unclear(examples: Cells, *choices: Separator) -> Unclear:
    example = excerpt(examples.most_common(1)[0][0], 80)
    settings = " or ".join(map(as_setting, choices))
    return Unclear(f"cannot tell how labels are separated in cells like {example}; set {settings}")
