"""This module keeps what predictions show beside a label: its name in a language, its notation."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple, Self

from xmtc.data.label_set import Concept
from xmtc.errors import SettingError


class Display(NamedTuple):
    """A `Display` adds to the labels' captions, which are their names in the default language.

    Attributes:
        translations: For each language, the name of each label. It is "" where the caption will do.
        notations: The notation of each label, or "" for one without. It is None if none has one.
    """

    translations: Mapping[str, Sequence[str]] = {}
    notations: Sequence[str] | None = None

    def first(self, n_labels: int) -> Self:
        """Return the display of the labels with the lowest ids."""
        translations = {code: names[:n_labels] for code, names in self.translations.items()}
        return type(self)(translations, self.notations and self.notations[:n_labels])

    def joined(self, n_labels: int, further: "Display", n_further: int) -> Self:
        """Return the display of this one's `n_labels` labels, followed by those of `further`."""

        def both(ours: Sequence[str] | None, theirs: Sequence[str] | None) -> list[str]:
            return [*(ours or [""] * n_labels), *(theirs or [""] * n_further)]

        translations = {
            code: both(self.translations.get(code), further.translations.get(code))
            for code in sorted({*self.translations, *further.translations})
        }
        notations = both(self.notations, further.notations)
        return type(self)(translations, notations if any(notations) else None)

    def names_in(self, language: str, captions: Sequence[str]) -> list[str]:
        """Return each label's name in the language, or its caption if it has none in it."""
        if not (meant := languages_meant(language, self.translations)):
            choice = f"choose one of {', '.join(self.translations)}"
            remedy = "train it with a label set or label names that say their languages"
            raise SettingError(
                f"the model has no names in the language {language!r}; "
                f"{choice if self.translations else remedy}"
            )
        pairs = zip(self.translations[meant[0]], captions, strict=True)
        return [name or caption for name, caption in pairs]

    @classmethod
    def of(cls, concepts: Sequence[Concept], languages: Sequence[str]) -> Self:
        """Return the display of these concepts. A name in en-GB also serves for en, and back."""
        translations = {}
        stated = [code for each in languages if each for code in (each, each.partition("-")[0])]
        for code in sorted(set(stated)):
            order = [code, *languages_meant(code.partition("-")[0], languages)]
            found = ((next(filter(None, map(c.names.get, order)), ""), c.caption) for c in concepts)
            translations[code] = ["" if name == caption else name for name, caption in found]
        notations = [next(iter(concept.notations), "") for concept in concepts]
        return cls(translations, notations if any(notations) else None)


def language_code(language: str) -> str:
    """Return a language as xmtc spells it: pt_BR is pt-br."""
    return language.casefold().replace("_", "-")


def languages_meant(language: str, languages: Iterable[str]) -> list[str]:
    """Return those of `languages` that a user's `language` means: en finds en, and then en-gb."""
    code = language_code(str(language))
    return sorted(each for each in languages if each and code in (each, each.partition("-")[0]))
