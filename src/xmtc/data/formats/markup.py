"""This module turns HTML into text, and tells which texts are HTML. The parser is lexbor's."""

import re
from collections.abc import Sequence

from xmtc.data.formats.options import ReadOptions

MARKUPS = ("auto", "html", "none")

_TAG = re.compile(r"</[a-z][\w:.-]{0,40}>|<(br|p|li|hr|img)(\s[^<>]*)?/?>", re.IGNORECASE)
_ENTITY = re.compile(r"&#?\w{1,32};")
_UNSEEN = ["script", "style", "template", "noscript"]
_BLOCKS = (
    "address, article, aside, blockquote, br, caption, dd, details, div, dl, dt, figcaption, "
    "figure, footer, form, h1, h2, h3, h4, h5, h6, header, hr, img, li, main, nav, ol, option, p, "
    r"pre, section, summary, table, td, th, title, tr, ul, jats\:p, jats\:title"
)
_BREAK = "\u2029"


def to_text(html: str | bytes) -> str:
    """Return the text that a browser shows, with a line for each paragraph.

    Bytes are decoded as the page declares. A string with neither a tag nor an entity is not HTML,
    and stays as it is, so that "a<b" keeps its end.
    """
    if isinstance(html, str) and not (_TAG.search(html) or _ENTITY.search(html)):
        return html
    from selectolax.lexbor import LexborHTMLParser

    tree = LexborHTMLParser(html, encoding=True)
    tree.strip_tags(_UNSEEN)
    for node in tree.css(_BLOCKS):
        node.insert_before(_BREAK)
        node.insert_after(_BREAK)
    paragraphs = (" ".join(part.split()) for part in tree.text().split(_BREAK))
    return "\n".join(filter(None, paragraphs))


def with_tags(texts: Sequence[str]) -> list[str]:
    """Return the texts that have a closing tag, or a tag that needs none, such as <br>."""
    return [text for text in texts if "<" in text and _TAG.search(text)]


def holds_html(field: str, texts: Sequence[str], options: ReadOptions) -> bool:
    """Return whether to read a field as HTML. `texts` are the first of its texts that have words.

    In training, a field is HTML if most of its texts have tags. In prediction it is read as the
    model's was, and a field that the model does not know is HTML if any of the model's was.
    """
    known = options.known
    if options.markup != "auto":
        return options.markup == "html"
    if known and field in known.html_fields:
        return True
    if options.ignore_labels:
        return bool(known and known.html_fields and field not in known.text_fields)
    return 2 * len(with_tags(texts)) > len(texts)
