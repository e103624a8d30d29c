"""This module chooses among a label's names, and names the labels that are only numbers."""

from collections.abc import Iterable, Sequence

from xmtc.data.display import language_code, languages_meant
from xmtc.data.formats.label_names.reading import Names
from xmtc.data.formats.source import Source


def language_order(source: Source, languages: Sequence[str], language: str | None) -> list[str]:
    """Return the file's languages in the order in which a label's name is looked for.

    Those that `dataset.label_language` means come first, and then the others as they are given.
    """
    if language is None:
        return list(languages)
    # YAML reads Norwegian's code, no, as a truth value.
    code = "no" if language is False else language_code(str(language))
    if chosen := languages_meant(code, languages):
        return list(dict.fromkeys([*chosen, *languages]))
    if stated := ", ".join(filter(None, languages)):
        problem = f"has no names in the language {code!r}"
        raise source.error(f"{problem}; set dataset.label_language to one of {stated}")
    raise source.error(
        f"does not say which language its names are in; call their column label_{code}, or leave "
        "dataset.label_language unset"
    )


def numbers_as_names(
    source: Source, names: Names, labels: Iterable[str], order: Sequence[str]
) -> dict[str, str]:
    """Return the name that replaces each label, for a file whose row n names the label n.

    `order` is the order in which the languages are tried.
    """

    def name(label: str) -> str:
        if names.key(label) not in names.by_label:
            held = f"names the labels 0 to {len(names.by_label) - 1:,} by their order"
            raise source.error(
                f"{held if names.by_label else 'names none of the labels'}, but the data has the "
                f"label {label!r}; give a table with a column of the labels and one of their "
                "names, or one name a line for labels that are numbers"
            )
        own = names.of(label)
        return next((own[each] for each in order if each in own), label)

    return {label: name(label) for label in labels}
