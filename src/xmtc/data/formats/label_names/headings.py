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
_OF_A_LINK = r"( ?(term|concept|label|name|tag|id|uri|url|code|notation)s?)?( ?\d+)?"
_ENDED = r"(deprecated|obsolete|retired|deleted|withdrawn|archived|inactive|replaced|superseded)"
# These are the other columns of a label set. A heading may begin with a prefix such as skos:.
_ROLES = {
    "synonyms": (
        r"(\w\w )?(synonym[es]?|alias(es)?|variants?|used? for|uf"
        r"|(alt|alternative|alternate|hidden|other) ?(label|name|term)s?)"
        r"( ?\d+)?( literal form)?( [a-z]{2,3}( [a-z]{2,4})?)?( ?\d+)?"
    ),
    "broader": rf"(broader|parents?|bt|oberbegriffe?){_OF_A_LINK}",
    "narrower": rf"(narrower|child|children|nt|unterbegriffe?){_OF_A_LINK}",
    "related": rf"(related|see also|rt|verwandte begriffe){_OF_A_LINK}",
    "notation": r"notations?|(class |classification )?code",
    "deprecated": rf"(is )?{_ENDED}",
    "ended": (
        rf"(is )?((replaced|superseded) by|merged into|use instead){_OF_A_LINK}"
        rf"|{_ENDED} (on|at|since|date)|date {_ENDED}|(deprecation|deletion|retirement) date"
    ),
    "use": r"use",
    "active": r"(is )?active",
    "status": r"((term|concept|label) )?status",
}
RETIRING = ("deprecated", "ended", "use", "active", "status")  # These roles can retire a label.
# A heading later in this list is more surely that of the labels' ids.
_KEYS = (r"notation", r"code|key|no|nr|number", r"u?u?id|identifier", r"uri|iri")
_OF_LABELS = re.compile(r"(tag|keyword|concept|topic)s?|category|categories|class")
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


def role_of(heading: str) -> str | None:
    """Return the key in `_ROLES` of a column of synonyms, links, notations or a status."""
    words = " ".join(_SPELLED_OUT.get(word, word) for word in _words(heading))
    words = re.sub("^(skos|skosxl|owl|dct|dcterms) ", "", words)
    return next((role for role, pattern in _ROLES.items() if re.fullmatch(pattern, words)), None)


def rank_as_key(heading: str) -> int:
    """Return how surely a column holds the labels' ids: 0 for not at all, and 1 for a notation."""
    words = " ".join(_words(heading))
    words = re.sub("^(concept|label|subject|term|class|category|tag|topic|descriptor) ", "", words)
    return next((rank for rank, key in enumerate(_KEYS, 1) if re.fullmatch(key, words)), 0)


def heads_a_list(line: str, or_ids: bool = False) -> bool:
    """Return whether a list's first line is like "name" or "label_en", and not like "Name Day"."""
    language = language_of(line)
    is_name = language == "" or (language is not None and bool(re.search(r"\w[_@]\w\w$", line)))
    return is_name or (or_ids and (rank_as_key(line) > 2 or _heads_labels(line)))


def is_language(heading: str) -> bool:
    """Return whether the column says in which language each row's name is."""
    return " ".join(_words(heading)) in ("lang", "language", "locale", "language code", "xml lang")


def is_known(heading: str) -> bool:
    """Return whether `heading` marks its row as a header. A bare language may be a label too."""
    is_name = len(heading) > 2 and language_of(heading) is not None
    has_role = _heads_labels(heading) or (len(heading) > 2 and role_of(heading) is not None)
    return is_name or has_role or is_id(heading) or is_language(heading)


def _heads_labels(heading: str) -> bool:
    return bool(_OF_LABELS.fullmatch(heading.casefold()))


def _words(heading: str) -> list[str]:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", heading[:80])
    plain = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", spaced))
    return re.findall(r"[^\W_]+", plain.casefold())
