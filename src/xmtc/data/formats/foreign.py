"""This module recognises formats that xmtc does not read, so that none is taken for plain lines."""

import re
from typing import NamedTuple

from xmtc.data.formats.options import ReadOptions
from xmtc.data.formats.source import Source

_START = 1 << 16  # characters
_PREAMBLE_LINES = 20
_AS_RIS = (
    "export the records as RIS or CSV, or convert them with a reference manager such as Zotero"
)
_AS_TABLE = "export the records as CSV or JSON Lines"


class Foreign(NamedTuple):
    """A `Foreign` format has a name, and a remedy that says what to give instead."""

    name: str
    remedy: str


_AS_LABEL_SET = f"if it is a vocabulary in SKOS, give it as dataset.label_set, and else {_AS_TABLE}"
TURTLE = Foreign("RDF in Turtle or N-Triples", _AS_LABEL_SET)
RDF_XML = Foreign("RDF/XML", _AS_LABEL_SET)

_MARC = re.compile(rb"\d{5}[a-z ][ -~]{4}22\d{5}[ -~]{3}45[ -~]{2}\d{12}")  # leader and directory
# Each pattern is the first two lines of a record, since prose may happen to begin like one.
_RECORDS = {
    Foreign("BibTeX", _AS_RIS): r"@[A-Za-z]+ *[{(]\s*[^\s,]*,\s*[\w-]+\s*=\s*[{\"\w]",
    Foreign("EndNote's tagged format", _AS_RIS): r"%0 [A-Z].*\n%\S ",
    Foreign(
        "RefWorks' tagged format", _AS_RIS
    ): r"RT [A-Z][\w ,/]*\r?\n(SR [A-Z]|ID \d+\r?\n|[AT]1 )",
    Foreign("PubMed's format (MEDLINE, nbib)", _AS_RIS): r"PMID- \d+ *\r?\n[A-Z][A-Z ]{3}- ",
    Foreign("MARCMaker text", _AS_TABLE): r"=(LDR|000)  .*\n=\d{3}  ",
}
_WEB_OF_SCIENCE = re.compile(r"PT(\t[A-Z][A-Z\d]){3}")
_TURTLE = re.compile(
    r"(\s*#.*\n)*\s*(@prefix\s+[\w.-]*:\s*<\S*>\s*\.|@base\s+<\S*>\s*\.|PREFIX\s+[\w.-]*:\s*<\S*>\s*\n"
    r"""|(<\w+:\S+>|_:\w+)\s+<\w+:\S+>\s+(<\S+>|_:\w+|".*"[^\s"]*)\s*[.;,]\s*\n)"""
)
_XML = re.compile(
    r"\s*(?P<declaration><\?xml\s[^>]*>\s*)?((<\?(?!xml\s)[^>]*>|<!--(?>.*?-->)|"
    r"<!DOCTYPE[^>\[]*(\[(?>.*?\])\s*)?>)\s*)*"
    r"<(?P<root>[A-Za-z_][\w.:-]*)(\s[^<>]*)?>\s*(<!--(?>.*?-->)\s*)*(<(?P<child>[\w.:-]+)[\s/>])?",
    re.DOTALL,
)
_HTML = {"html", "body", "div", "p", "span", "ul", "ol", "table", "article", "section", "pre", "a"}


def refuse(source: Source, options: ReadOptions) -> None:
    """Raise an error that names the file's format, if that is one which xmtc does not read."""
    if _WEB_OF_SCIENCE.match(source.first_piece) and not options.layout.text_fields:
        labels = "" if options.ignore_labels else " and dataset.label_fields=[DE]"
        raise source.error(
            "is a table from Web of Science, whose columns have tags for names; for its titles, "
            f"abstracts and keywords, set {options.setting('text_fields', ['TI', 'AB'])}{labels}"
        )
    if found := recognise(source):
        setting = options.setting("format", "text")
        raise source.error(
            f"is {found.name}, which xmtc does not read; {found.remedy}. If each line really is a "
            f"document, set {setting}"
        )


def recognise(source: Source) -> Foreign | None:
    """Return the file's format, if that is one which xmtc does not read."""
    if _MARC.match(source.start):
        return Foreign("binary MARC", _AS_TABLE)
    text = source.first_piece[:_START]
    if _TURTLE.match(text + "\n"):
        return TURTLE
    if _is_xml(text):
        return _kind_of_xml(text[:4096])
    return next((kind for kind, start in _RECORDS.items() if opens_with(source, start)), None)


def opens_with(source: Source, pattern: str) -> bool:
    """Return whether one of the file's first lines begins with `pattern`.

    A short preamble and any comments may come before that line. It must not lie in a quoted cell.
    """
    text = source.first_piece[:_START]
    if not (match := re.search(f"^(?:{pattern})", text, re.MULTILINE)):
        return False
    above = [line for line in text[: match.start()].splitlines() if line.strip()[:1] not in "%"]
    return len(above) <= _PREAMBLE_LINES and "".join(above).count('"') % 2 == 0


def _is_xml(text: str) -> bool:
    """Return whether `text` begins one XML document, and not lines that each have some markup."""
    match = _XML.match(text)
    if not match or match["root"].lower() in _HTML:
        return False
    if match["declaration"]:
        return True
    is_nested = match["child"] and (f"</{match['child']}>" in text or "/>" in text)
    after_root = text.rpartition(f"</{match['root']}>")
    return bool(is_nested) and (
        not after_root[1] or (not after_root[2].strip() and after_root[1] not in after_root[0])
    )


def _kind_of_xml(start: str) -> Foreign:
    if "loc.gov/MARC21" in start or re.search(r"<(\w+:)?leader>", start):
        return Foreign("MARCXML", _AS_TABLE)
    if re.search(r"<(\w+:)?RDF\b", start):
        return RDF_XML
    if re.search(r"<xml>\s*<records>", start):
        return Foreign("EndNote XML", _AS_RIS)
    return Foreign("XML", _AS_TABLE)
