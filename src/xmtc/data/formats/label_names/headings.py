"""This module tells from its heading what a column of a vocabulary holds."""

import re
import unicodedata

_NAME = re.compile(
    r"((skos|rdfs|dc|dcterms|pref|preferred|display|full|label|subject|category|class|tag|topic)"
    r" ?){0,3}"
    r"(label|name|title|term|caption|heading|descriptor|subject|bezeichnung|benennung|titel|nom"
    r"|libelle|nombre)s?"
)
_ID = re.compile(
    r"(.* )?(id|uid|uuid|uri|url|iri|identifier|key|code|notation|index|idx|no|nr|number|count)"
)
_LANGUAGE = re.compile(r"[a-z]{2,3}( ([a-z]{2}|[a-z]{4}|\d{3}))?")  # as in en, eng, pt-BR, zh-Hans
_NO_LANGUAGE = {"alt", "old", "new", "raw", "len", "num", "uid", "uri", "url", "iri", "key", "idx"}
_SPELLED_OUT = {
    "english": "en",
    "german": "de",
    "deutsch": "de",
    "french": "fr",
    "francais": "fr",
    "spanish": "es",
    "italian": "it",
    "dutch": "nl",
    "finnish": "fi",
    "swedish": "sv",
}


def language_of(heading: str) -> str | None:
    """Return the language of a column of names, "" if it states none, or None for another column.

    So label_en, name@en, "prefLabel (en)" and a bare "en" all give "en", and "title" gives "".
    """
    words = [_SPELLED_OUT.get(word, word) for word in _words(heading)]
    if _NAME.fullmatch(" ".join(words)):
        return ""
    if len(words) > 6 or not _NO_LANGUAGE.isdisjoint(words):
        return None
    splits = [(words[:at], words[at:]) for at in range(1, len(words))]
    if words and len(words[0]) == 2:  # as in en_label
        splits.append((words[1:], words[:1]))
    for name, language in splits:
        if _NAME.fullmatch(" ".join(name)) and _LANGUAGE.fullmatch(" ".join(language)):
            return "-".join(language)
    is_bare = re.fullmatch(r"[a-z]{2}( [a-z]{2})?", " ".join(words)) and not is_id(heading)
    return "-".join(words) if is_bare else None


def is_id(heading: str) -> bool:
    """Return whether the column holds ids, notations or other codes."""
    return bool(_ID.fullmatch(" ".join(_words(heading))))


def is_language(heading: str) -> bool:
    """Return whether the column says in which language each row's name is."""
    return " ".join(_words(heading)) in ("lang", "language", "locale", "language code", "xml lang")


def is_known(heading: str) -> bool:
    """Return whether `heading` marks its row as a header. A bare language may be a label too."""
    is_name = len(heading) > 2 and language_of(heading) is not None
    return is_name or is_id(heading) or is_language(heading)


def _words(heading: str) -> list[str]:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", heading[:80])
    plain = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", spaced))
    return re.findall(r"[^\W_]+", plain.casefold())
