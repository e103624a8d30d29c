"""This module gives each of the data's labels one name from the file of `dataset.label_names`."""

from typing import NamedTuple

from xmtc.data.formats.label_names.reading import language_code, read_names
from xmtc.data.formats.source import Source


class LabelNames(NamedTuple):
    """`LabelNames` say what the labels are called.

    Attributes:
        labels: The labels, as predictions give them.
        captions: A readable name for each label, if the labels themselves are codes.
    """

    labels: list[str]
    captions: list[str] | None


def name_labels(labels: list[str], source: Source, language: str | None = None) -> LabelNames:
    """Return `labels` with the names that the file gives them.

    If the file holds the labels, the names become captions. If it does not, the labels must be
    numbers, and label n is replaced by name n, counted from 0. A label that has no name in
    `language` takes the first that it has, in the order of the file's languages.
    """
    names = read_names(source, labels)
    order = [*_chosen(source, names.languages, language), *names.languages]

    def name(label: str) -> str:
        key = label.lstrip("0") or "0" if names.is_numbered and label.isdecimal() else label
        if names.is_numbered and key not in names.by_label:
            held = f"names the labels 0 to {len(names.by_label) - 1:,} by their order"
            raise source.error(
                f"{held if names.by_label else 'names none of the labels'}, but the data has the "
                f"label {label!r}; give a table with a column of the labels and one of their "
                "names, or one name a line for labels that are numbers"
            )
        own = names.by_label.get(key, {})
        return next((own[each] for each in order if each in own), label)

    named = list(map(name, labels))
    return LabelNames(named, None) if names.is_numbered else LabelNames(labels, named)


def _chosen(source: Source, languages: list[str], language: str | None) -> list[str]:
    """Return the file's languages that `language` means, so that "en" also finds "en-gb"."""
    if language is None:
        return []
    # YAML reads Norwegian's code, no, as a truth value.
    code = "no" if language is False else language_code(str(language))
    if chosen := sorted(each for each in languages if code in (each, each.partition("-")[0])):
        return chosen
    if stated := ", ".join(filter(None, languages)):
        problem = f"has no names in the language {code!r}"
        raise source.error(f"{problem}; set dataset.label_language to one of {stated}")
    raise source.error(
        f"does not say which language its names are in; call their column label_{code}, or leave "
        "dataset.label_language unset"
    )
